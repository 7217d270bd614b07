//===- Constants.cpp - What a built plugin relies on ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A plugin holds these numbers in its code, so none of them may change.
///
//===----------------------------------------------------------------------===//

#include "streamexecutor/PlatformTypes.h"
#include "streamexecutor/PluginABI.h"

#include <initializer_list>
#include <type_traits>

/// Whether the values are 0, 1, 2 and so on.
static constexpr bool countsUp(std::initializer_list<uint32_t> Values) {
  uint32_t Expected = 0;
  for (const uint32_t Value : Values)
    if (Value != Expected++)
      return false;
  return true;
}

/// Whether the values are 1, 2, 4 and so on.
static constexpr bool areLowestBits(std::initializer_list<uint64_t> Values) {
  unsigned Shift = 0;
  for (const uint64_t Value : Values)
    if (Value != uint64_t{1} << Shift++)
      return false;
  return true;
}

static_assert(SE_ABI_MAJOR == 1);

static_assert(countsUp({SE_ERROR_UNKNOWN, SE_ERROR_INVALID_ARGUMENT,
                        SE_ERROR_UNSUPPORTED, SE_ERROR_OUT_OF_MEMORY,
                        SE_ERROR_COMPILE_FAILURE, SE_ERROR_DEVICE_MISMATCH,
                        SE_ERROR_DEVICE_LOST, SE_ERROR_DRIVER_UNAVAILABLE}));
static_assert(countsUp({SE_OBJECT_DEVICE_MEMORY, SE_OBJECT_HOST_MEMORY,
                        SE_OBJECT_REGISTRATION, SE_OBJECT_STREAM,
                        SE_OBJECT_EVENT, SE_OBJECT_MODULE, SE_OBJECT_GRAPH,
                        SE_OBJECT_BORROWED_MEMORY, SE_OBJECT_KERNEL,
                        SE_OBJECT_CONTEXT, SE_OBJECT_NATIVE_DEVICE}));
static_assert(countsUp({SE_ARGUMENT_VALUE, SE_ARGUMENT_GLOBAL_MEMORY,
                        SE_ARGUMENT_SHARED_MEMORY}));
static_assert(countsUp({SE_COPY_HOST_TO_DEVICE, SE_COPY_DEVICE_TO_HOST,
                        SE_COPY_DEVICE_TO_DEVICE}));

static_assert(areLowestBits(
    {SE_CAPABILITY_FLAT_ADDRESSES, SE_CAPABILITY_COOPERATIVE_LAUNCH,
     SE_CAPABILITY_CLUSTERS, SE_CAPABILITY_CARVEOUT,
     SE_CAPABILITY_PROGRAMMATIC_LAUNCH, SE_CAPABILITY_PRIORITY,
     SE_CAPABILITY_STRIDED_COPIES, SE_CAPABILITY_PEER_COPIES,
     SE_CAPABILITY_GRAPHS, SE_CAPABILITY_STAGED_COPIES,
     SE_CAPABILITY_HOST_ADDRESSABLE}));
// The lowest bit is that of a capability with no attribute.
static_assert(areLowestBits({1, SE_LAUNCH_COOPERATIVE, SE_LAUNCH_CLUSTER,
                             SE_LAUNCH_CARVEOUT, SE_LAUNCH_PROGRAMMATIC,
                             SE_LAUNCH_PRIORITY}));
static_assert(areLowestBits({SE_IMAGE_PTX, SE_IMAGE_CUDA_BINARY,
                             SE_IMAGE_OPENCL_C, SE_IMAGE_HOST_KERNEL,
                             SE_IMAGE_HOST_FUNCTION, SE_IMAGE_OPENCL_BINARY,
                             SE_IMAGE_NATIVE_KERNEL}));
static_assert(areLowestBits({SE_EVENT_TIMING, SE_EVENT_FENCE}));
static_assert(areLowestBits({SE_KIND_INTEGER, SE_KIND_FLOAT, SE_KIND_POINTER,
                             SE_KIND_BYTES, SE_KIND_GLOBAL_MEMORY,
                             SE_KIND_SHARED_MEMORY}));
static_assert(areLowestBits({SE_KERNEL_HAS_SIGNATURE, SE_KERNEL_SHARED_IN_PLACE,
                             SE_KERNEL_SINGLE_BLOCK}));

template <typename T, typename... Ts>
constexpr bool AreAll = (std::is_same_v<T, Ts> && ...);

static_assert(AreAll<uint32_t, SE_ErrorKind, SE_ImageFormat, SE_ObjectKind,
                     SE_CopyDirection>);

// The fields that Plugins/Eager.c has no use for.
static_assert(
    AreAll<uint32_t, decltype(SE_Parameter::Accepts),
           decltype(SE_Parameter::Bytes), decltype(SE_Native::Variant),
           decltype(SE_Place::Ordinal)>);
static_assert(AreAll<const char *, decltype(SE_Parameter::TypeName)>);
static_assert(AreAll<void *, decltype(SE_Place::Context)>);
static_assert(AreAll<uint64_t, decltype(SE_Place::ContextId)>);
