//===- TensorMap.cpp - Descriptors for tensor copies ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "CAPI/Ranges.h"
#include "Core/Memory/TensorLayout.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

static Error encodeMap(DeviceImpl &Device, const MemoryRange &Given,
                       const SE_TensorLayout &Layout, SE_TensorMap &Out) {
  if (!Device.has(SE_CAPABILITY_TENSOR_MAPS))
    return unsupported("{0} has no tensor maps", Device.describe());
  Expected<MemoryRange> Range = resolveOwned(Given, Device, "the tensor");
  if (!Range)
    return Range.takeError();
  void *Address = Range->View.Handle;
  // A launch finds a buffer only once its address has been asked for.
  if (!Range->isByAddress())
    if (Error E = AddressMap::getAddress(*Range).moveInto(Address))
      return E;
  Expected<SE_TensorLayout> Checked = checkTensorLayout(
      Layout, {Address, 0, Range->View.Bytes}, Device.getProperties());
  if (!Checked)
    return Checked.takeError();
  SE_TensorMap Map = {};
  if (Error E = Device.getBackend().encodeTensorMap(Address, *Checked, Map))
    return E;
  if (Map.Words[0] != reinterpret_cast<uintptr_t>(Address))
    return unsupported(
        "the tensor maps of {0} do not start with their address, "
        "so their buffers could not be tracked",
        Device.describe());
  Out = Map;
  return Error::success();
}

static se_error *encodeMap(Call &C, se_device *Device, const se_memory *Memory,
                           const SE_TensorLayout *Layout, SE_TensorMap *Out) {
  // Even zeroing the result may need its alignment.
  const bool IsAligned =
      reinterpret_cast<uintptr_t>(Out) % alignof(SE_TensorMap) == 0;
  return C
      .require(IsAligned, "the place for the result is not aligned to 64 bytes")
      .result(IsAligned ? Out : nullptr)
      .handle(Device)
      .memory(Memory)
      .input(Layout, "the layout")
      .perform([&] {
        return encodeMap(unwrap(Device), MemoryRange::of(*Memory), *Layout,
                         *Out);
      });
}

se_error *se_tensor_map_create(se_device *Device, void *Address,
                               const SE_TensorLayout *Layout,
                               SE_TensorMap *Out) {
  Call C(__func__);
  const se_memory Memory = MemoryRange::at(Address, SE_UNKNOWN_SIZE).take();
  return encodeMap(C, Device, &Memory, Layout, Out);
}

se_error *se_tensor_map_create_in_range(se_device *Device,
                                        const se_memory *Memory,
                                        const SE_TensorLayout *Layout,
                                        SE_TensorMap *Out) {
  Call C(__func__);
  return encodeMap(C, Device, Memory, Layout, Out);
}
