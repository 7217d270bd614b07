//===- Arguments.cpp - Converting a launch's arguments --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Arguments.h"
#include "TensorMap.h"

#include <cstring>

namespace streamexecutor::python {

std::string Arguments::describeCurrent() const {
  return "argument " + std::to_string(Types.size()) + " of " + K.describe();
}

void Arguments::refuseCurrent(const std::string &Problem) const {
  refuse(describeCurrent() + " " + Problem);
}

void Arguments::append(uint8_t Type, se_argument_type Stated,
                       const void *Address, size_t Bytes) {
  Types.add() = Type;
  Signature.add() = Stated;
  Addresses.add() = Address;
  Sizes.add() = Bytes;
  if (Address)
    Passed.add() = Address;
  else
    SharedBytes += Bytes;
}

void Arguments::addValue(const Parameter &P, uint32_t Kind) {
  HasPointers |= Kind & (SE_KIND_POINTER | SE_KIND_BYTES);
  append(SE_ARGUMENT_VALUE, {Kind, P.Bytes, false}, getValue(P), P.Bytes);
}

void Arguments::addMemory(const Parameter &P, const se_memory &Memory) {
  Ranges.add() = &Memory;
  append(SE_ARGUMENT_GLOBAL_MEMORY,
         {SE_KIND_GLOBAL_MEMORY, sizeof(void *), P.IsReadOnly}, &Memory,
         sizeof(void *));
}

void Arguments::addShared(size_t Bytes) {
  append(SE_ARGUMENT_SHARED_MEMORY, {SE_KIND_SHARED_MEMORY, 0, false}, nullptr,
         Bytes);
}

void Arguments::saturateOrRefuse(const Parameter &P, nb::handle Object,
                                 ElementType Type) {
  // Triton's own launcher makes an infinity of a float that is too large.
  if (!IsFromTriton || !Type.isFloat() || !PyFloat_Check(Object.ptr()))
    refuseCurrent(Type.explainRefusal(Object));
  Type.convert(nb::float_(PyFloat_AS_DOUBLE(Object.ptr()) * HUGE_VAL),
               *getValue(P));
}

void Arguments::addNumber(const Parameter &P, nb::handle Object,
                          ElementType Type, uint32_t Kind) {
  if (!Type.convert(Object, *getValue(P)))
    saturateOrRefuse(P, Object, Type);
  // Only the bits of some floats reach the code.
  addValue(P, P.Bytes == 2 ? uint32_t{SE_KIND_INTEGER | SE_KIND_FLOAT} : Kind);
}

/// Whether \p Object is a plain run of bytes, such as a NumPy scalar or a
/// ctypes struct, although it has the buffer protocol as arrays do.
static bool isValue(const Array &A) {
  return A.From->Way == Producer::BufferProtocol && !A.From->IsNeverValue &&
         (PyBytes_Check(A.Source.ptr()) ||
          PyMemoryView_GET_BUFFER(A.Export.ptr())->ndim == 0);
}

void Arguments::refuseArray(const Parameter &P, const Array &A) const {
  if (!K.getDevice()->reaches(A))
    K.getDevice()->refuseUnreached(A, describeCurrent());
  if (!A.Type.canBeViewOf(P.Elements))
    refuseCurrent("holds " + A.Type.getName() + ", but the kernel takes " +
                  P.Elements.getName());
  refuseCurrent(
      !A.IsContiguous
          ? "is not contiguous in row-major order"
          : "is read-only, but the kernel may write it; if it does not, "
            "give Module.kernel a signature with `const`");
}

bool Arguments::tryAddArray(const Parameter &P, nb::handle Object) {
  UsedArray &A = Arrays.add();
  if (!A.tryImport(Object) || isValue(A)) {
    Arrays.removeLast();
    return false;
  }
  A.IsWritten = !P.IsReadOnly;
  A.IsArgument = true;
  const bool IsAsNeeded = A.IsContiguous && !(A.IsReadOnly && A.IsWritten);
  if (!K.getDevice()->reaches(A) || !A.Type.canBeViewOf(P.Elements) ||
      !(IsAsNeeded || IsFromTriton))
    refuseArray(P, A);
  addMemory(P, A.Memory);
  return true;
}

bool Arguments::tryAddBytes(const Parameter &P, nb::handle Object) {
  Array Given;
  if (Producer::of(Object).Way != Producer::BufferProtocol ||
      !Given.tryImport(Object) || !Given.IsContiguous || Given.Bytes != P.Bytes)
    return false;
  // A number that the code is known not to take must not pass as its bits.
  if (!Given.Type.isInteger() && Given.Type.Code != dlpack::Opaque &&
      !(P.Accepts & SE_KIND_FLOAT))
    return false;
  std::memcpy(getValue(P), Given.Address, P.Bytes);
  addValue(P, P.Accepts & SE_KIND_ANY_VALUE);
  return true;
}

void Arguments::addTensorMap(const Parameter &P, nb::handle Object) {
  const TensorMap &Map = *nb::inst_ptr<TensorMap>(Object);
  if (P.Bytes != sizeof(Map.Words))
    refuseCurrent("is a tensor map, but the kernel takes " + P.describe());
  if (Map.Dev != K.getDevice()->get())
    refuse(describeCurrent() + " is a tensor map of another device",
           SE_ERROR_DEVICE_MISMATCH);
  UsedArray &Tensor = Arrays.add();
  static_cast<Array &>(Tensor) = Map.Tensor;
  Tensor.IsArgument = true;
  std::memcpy(getValue(P), Map.Words, P.Bytes);
  addValue(P, SE_KIND_BYTES);
}

/// Triton's wrappers of a tensor keep it as their `base`.
void Arguments::addPointerLike(const Parameter &P, nb::handle Object) {
  const nb::object Address = Object.attr("data_ptr")();
  if (const nb::object Base = nb::getattr(Object, "base", nb::none());
      nb::hasattr(Base, "data_ptr") && Base.attr("data_ptr")().equal(Address))
    return add(Base);
  addNumber(P, Address, {dlpack::UInt, 8}, SE_KIND_POINTER);
  // No more is known of its memory, but a replay must keep it alive.
  UsedArray &Owner = Arrays.add();
  Owner.Source = nb::borrow(Object);
  std::memcpy(&Owner.Address, getValue(P), sizeof(void *));
}

/// With no type to convert to, a number keeps its kind and takes the size.
void Arguments::addUntyped(const Parameter &P, nb::handle Object) {
  const bool IsPlain =
      PyLong_Check(Object.ptr()) || PyFloat_Check(Object.ptr());
  if (!IsPlain) {
    if (nb::isinstance<TensorMap>(Object))
      return addTensorMap(P, Object);
    if (IsFromTriton && P.takesArrays() && nb::hasattr(Object, "data_ptr"))
      return addPointerLike(P, Object);
    if ((P.Accepts & SE_KIND_BYTES) && !P.Elements.Bytes &&
        tryAddBytes(P, Object))
      return;
  }
  // A count in a pointer's place would end the process on the CPU.
  constexpr uint64_t LowestAddress = 1 << 16;
  if (uint64_t Address = 0;
      P.Elements.Bytes &&
      ElementType{dlpack::UInt, 8}.convert(Object, Address) && Address &&
      Address < LowestAddress)
    refuseCurrent("is " + std::to_string(Address) + ", but the kernel takes " +
                  P.describe());
  const bool IsWord =
      P.Bytes == 1 || P.Bytes == 2 || P.Bytes == 4 || P.Bytes == 8;
  if (IsWord && !Producer::of(Object).IsNeverValue) {
    if (PyIndex_Check(Object.ptr())) {
      if (const uint32_t Kind = P.Accepts & (SE_KIND_INTEGER | SE_KIND_POINTER))
        return addNumber(P, Object, {dlpack::Int, P.Bytes, true}, Kind);
    } else if (PyNumber_Check(Object.ptr()) && (P.Accepts & SE_KIND_FLOAT) &&
               P.Bytes > 1) {
      return addNumber(P, Object, {dlpack::Float, P.Bytes}, SE_KIND_FLOAT);
    }
  }
  refuseCurrent("is of type " + describeTypeOf(Object) +
                ", but the kernel takes " + P.describe());
}

void Arguments::addUncommon(const Parameter &P, nb::handle Object) {
  if (P.Number.Bytes) {
    // An array of one element would convert too, and might wait to do so.
    if (Producer::of(Object).IsNeverValue)
      refuseCurrent("is an array, but the kernel takes " + P.describe());
    return addNumber(P, Object, P.Number, P.getKindOfNumber());
  }
  if (P.Accepts == SE_KIND_SHARED_MEMORY)
    return addShared(readCount(Object, "a size of local memory"));
  addUntyped(P, Object);
}

void Arguments::add(nb::handle Object) {
  static constexpr se_memory Null = {
      {nullptr, 0, SE_UNKNOWN_SIZE}, SE_BY_ADDRESS, nullptr};
  const Parameter &P = Parameters[Types.size()];
  const bool IsInteger = PyLong_CheckExact(Object.ptr());
  if (P.Number.Bytes && (IsInteger || PyFloat_CheckExact(Object.ptr())))
    addNumber(P, Object, P.Number, P.getKindOfNumber());
  else if (P.takesArrays() && Object.is_none())
    addMemory(P, Null);
  else if (!P.takesArrays() || IsInteger || !tryAddArray(P, Object))
    addUncommon(P, Object);
}

void Arguments::launch(Stream &On, se_launch_config &Config,
                       const Producer *Ordered) {
  if (Config.shared_bytes) {
    if (SharedBytes)
      refuse(K.describe() + " takes its shared memory as arguments");
    addShared(Config.shared_bytes);
  }
  const se_arguments Packed = {{sizeof(SE_Arguments), Types.size(),
                                Addresses.begin(), Sizes.begin(), Types.begin(),
                                Passed.begin(), SharedBytes},
                               Signature.begin(),
                               Ranges.begin(),
                               Ranges.size(),
                               HasPointers};
  Config.site = findSite("launch");
  submit(
      On, Config.site.operation, Arrays,
      [&] { return se_launch_prechecked(On.get(), K.get(), &Config, &Packed); },
      Ordered);
}

void Arguments::launchImplicitly(se_launch_config &Config,
                                 std::optional<void *> Native) {
  Device &Dev = *K.getDevice();
  if (Replay *Open = Replay::getOpen();
      Open && &*Open->getStream()->getDevice() == &Dev) {
    Open->noteImplicitLaunch();
    return launch(*Open->getStream(), Config);
  }
  if (!Dev.isCUDA()) {
    const ObjectRef<Stream> On = Dev.getCurrentStream(nullptr);
    launch(*On, Config);
    On->wait({});
    return;
  }
  if (Native) {
    for (UsedArray &A : Arrays)
      A.IsManaged = false;
    return launch(*ObjectRef<Stream>(Dev.borrowStream(*Native)), Config);
  }
  const auto First =
      std::find_if(Arrays.begin(), Arrays.end(), [](const Array &A) {
        return A.isOnGPU() && A.From->hasCurrentStream();
      });
  const Producer *From = First == Arrays.end() ? nullptr : First->From;
  const ObjectRef<Stream> On = Dev.getCurrentStream(From);
  launch(*On, Config, From);
  for (const UsedArray &A : Arrays)
    if (A.From != From && A.IsWritten && A.isOnGPU())
      ObjectRef<Stream>(Dev.getCurrentStream(A.From))->follow(*On);
}

} // namespace streamexecutor::python
