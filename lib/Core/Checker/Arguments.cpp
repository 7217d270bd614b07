//===- Arguments.cpp - Memory of the wrong device or type -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/Arguments.h"

#include "Core/Checker/Shadows.h"
#include "Core/Code/ParameterRoles.h"
#include "Core/Memory/AddressMap.h"
#include "Image/SourceTypes.h"

namespace streamexecutor::detail {

static bool hasPeers(DeviceImpl &Device) {
  const auto &Known = Device.get<DeviceShadow>();
  std::lock_guard Lock(CheckerMutex);
  return Known.HasPeers;
}

void notePeerAccess(DeviceImpl &Device) {
  auto &Known = Device.get<DeviceShadow>();
  std::lock_guard Lock(CheckerMutex);
  Known.HasPeers = true;
}

static bool isRegistered(const DeviceShadow &Known, const void *Address) {
  const auto Number = reinterpret_cast<uintptr_t>(Address);
  std::lock_guard Lock(CheckerMutex);
  return llvm::any_of(Known.Registered, [&](const auto &Range) {
    return Range.first <= Number && Number < Range.second;
  });
}

/// Says why \p Device cannot use a foreign address, or nothing.
static std::string askAboutAddress(DeviceImpl &Device, const void *Address) {
  Expected<bool> IsOnDevice = Device.getBackend().isDeviceAddress(Address, 1);
  if (!IsOnDevice) {
    const ErrorDetails Details = consumeAndGetDetails(IsOnDevice.takeError());
    if (Details.Kind != ErrorKind::DeviceMismatch || hasPeers(Device))
      return {};
    return "memory of another device than " + Device.describe();
  }
  if (*IsOnDevice || Device.getBackend().isPinned(Address) ||
      isRegistered(Device.get<DeviceShadow>(), Address))
    return {};
  return "ordinary host memory, or to none, which " + Device.describe() +
         " cannot use";
}

/// The same, with no call to the platform for an address that has passed. With
/// \p MayBeEnd, it may lie just past its memory.
static std::string findProblem(DeviceImpl &Device, const void *Address,
                               bool MayBeEnd = false) {
  if (!Address || !Device.has(SE_CAPABILITY_FLAT_ADDRESSES) ||
      Device.has(SE_CAPABILITY_HOST_ADDRESSABLE))
    return {};
  auto &Good = Device.get<DeviceShadow>().GoodAddresses;
  const auto Number = reinterpret_cast<uintptr_t>(Address);
  auto &Slot = Good[(Number * 0x9E3779B97F4A7C15 >> 32) % std::size(Good)];
  if (Slot.load(std::memory_order_relaxed) == Address)
    return {};
  std::string Problem = askAboutAddress(Device, Address);
  if (!Problem.empty() &&
      !(MayBeEnd &&
        askAboutAddress(Device, reinterpret_cast<void *>(Number - 1)).empty()))
    return Problem;
  Slot.store(Address, std::memory_order_relaxed);
  return {};
}

/// Use \p Index of \p C, as the program knows it.
static std::string describeUse(const Command &C, size_t Index) {
  if (C.Tag != Command::Kind::Launch)
    return C.Uses[Index].Mode == BufferUse::Read ? "the source"
                                                 : "the destination";
  for (size_t I = 0;; ++I)
    if (C.Launch.Arguments->Types[I] == SE_ARGUMENT_GLOBAL_MEMORY && !Index--)
      return "argument " + std::to_string(I);
}

void findWrongAddresses(
    DeviceImpl &Device, const Command &C,
    llvm::function_ref<void(const std::string &, const std::string &)> Found) {
  // A native call may list host memory.
  if (!C.isBasic())
    return;
  for (size_t I = 0; I < C.Uses.size(); ++I) {
    const BufferUse &Use = C.Uses[I];
    if (Use.Base || !Use.Bytes ||
        (C.Tag == Command::Kind::Copy &&
         C.Copy.Direction ==
             (I ? SE_COPY_DEVICE_TO_HOST : SE_COPY_HOST_TO_DEVICE)))
      continue;
    if (const std::string Problem =
            findProblem(Device, reinterpret_cast<void *>(Use.Address),
                        Use.Bytes == SE_UNKNOWN_SIZE);
        !Problem.empty())
      Found(describeUse(C, I), Problem);
  }
}

void checkRawPointers(Timeline &On, const Operation &Op, KernelImpl &Kernel,
                      const se_arguments &Arguments) {
  DeviceImpl &Device = On.getDevice();
  for (size_t I = 0; I < Arguments.packed.Count; ++I) {
    const void *Address = getRawPointer(Arguments, I);
    if (!Address)
      continue;
    std::string Problem;
    if (const MemoryRange Target = AddressMap::find(Address); Target.Base) {
      if (const DeviceImpl &Owner = Target.Base->getDevice();
          &Owner != &Device && !Target.Base->isOnHost() && !hasPeers(Device))
        Problem =
            "memory of " + Owner.describe() + ", not of " + Device.describe();
    } else if (Arguments.types[I].kind == SE_KIND_POINTER) {
      // A value of any other kind may be an integer.
      Problem = findProblem(Device, Address, /*MayBeEnd=*/true);
    }
    if (Problem.empty())
      continue;

    std::unique_lock Lock(CheckerMutex);
    Moment &Now = StreamShadow::of(On).Now;
    const Step At = Now.At = ++LatestStep;
    Lock.unlock();
    const Place By = {Op.Name, Kernel.getKeptName(), Op.Where.File,
                      Op.Where.Line};
    Findings::get().add(makeWrongDeviceFinding(
        By, Now.On, At, "argument " + std::to_string(I), Problem));
  }
}

Finding makeWrongDeviceFinding(const Place &By, std::shared_ptr<Strand> On,
                               Step At, const std::string &Role,
                               const std::string &Problem) {
  std::string Text = Role + " of " + By.describe(*On) + " points to " + Problem;
  return {"wrong-device",
          Role + " of " + By.describe(),
          std::move(Text),
          std::move(On),
          At,
          std::this_thread::get_id()};
}

void checkElements(KernelImpl &Kernel,
                   llvm::ArrayRef<se_argument_type> Signature,
                   llvm::ArrayRef<SE_ElementType> Elements) {
  const std::vector<se_parameter_role> Roles = findRoles(Kernel);
  const bool HasSharedInPlace = Kernel.getParameters().hasSharedInPlace();
  for (size_t I = 0, Next = 0; I < Signature.size() && Next < Roles.size();
       ++I) {
    if (Signature[I].kind == SE_KIND_SHARED_MEMORY && !HasSharedInPlace)
      continue;
    const SE_ElementType Stated = Roles[Next++].elements;
    if (streamexecutor::isValid(Elements[I]) &&
        !canBeViewOf(Elements[I], Stated)) {
      const std::string Text = llvm::formatv(
          "argument {0} holds {1}, but the code takes {2}", I,
          describeElements(Elements[I]), describeElements(Stated));
      Kernel.WrongElements = keepText(Text.c_str());
      return;
    }
  }
}

} // namespace streamexecutor::detail
