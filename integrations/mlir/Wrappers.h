//===- Wrappers.h - The functions that MLIR's code calls --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// MLIR's lowering of the gpu dialect fixes these names and signatures, which
/// are the same in MLIR 19 and 22. A handle is this library's own, and not a
/// driver's. A null stream stands for the default device's own stream.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_INTEGRATIONS_MLIR_WRAPPERS_H
#define STREAMEXECUTOR_INTEGRATIONS_MLIR_WRAPPERS_H

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {

/// Is for the calling thread, whose default device is at first number 0.
void mgpuSetDefaultDevice(int32_t Index);

void *mgpuModuleLoad(const void *Image, size_t Bytes);
void *mgpuModuleLoadJIT(const void *Text, int32_t OptimizationLevel);
void mgpuModuleUnload(void *Module);
/// The result lives as long as the module.
void *mgpuModuleGetFunction(void *Module, const char *Name);

void mgpuLaunchKernel(void *Function, intptr_t GridX, intptr_t GridY,
                      intptr_t GridZ, intptr_t BlockX, intptr_t BlockY,
                      intptr_t BlockZ, int32_t SharedBytes, void *Stream,
                      void **Parameters, void **Extra, size_t Count);
/// MLIR's own definition ends with a count too, but its callers pass none.
void mgpuLaunchClusterKernel(void *Function, intptr_t ClusterX,
                             intptr_t ClusterY, intptr_t ClusterZ,
                             intptr_t GridX, intptr_t GridY, intptr_t GridZ,
                             intptr_t BlockX, intptr_t BlockY, intptr_t BlockZ,
                             int32_t SharedBytes, void *Stream,
                             void **Parameters, void **Extra);

void *mgpuStreamCreate();
/// Does not wait. The stream's work still runs.
void mgpuStreamDestroy(void *Stream);
void mgpuStreamSynchronize(void *Stream);

/// \name Events
/// MLIR takes any token that has passed through control flow or `async.yield`
/// for an event, though it may be a stream. So a `Token` may be either.
/// @{
void *mgpuEventCreate();
void mgpuEventRecord(void *Event, void *Stream);
void mgpuStreamWaitEvent(void *Stream, void *Token);
void mgpuEventSynchronize(void *Token);
void mgpuEventDestroy(void *Token);
/// @}

/// The memory is on the stream's device, and any stream may use it at once.
void *mgpuMemAlloc(uint64_t Bytes, void *Stream, bool IsHostShared);
/// Waits for all the work of the memory's device.
void mgpuMemFree(void *Address, void *Stream);
/// Waits for the copy if a side is neither allocated nor registered here.
void mgpuMemcpy(void *To, const void *From, size_t Bytes, void *Stream);
void mgpuMemset16(void *To, uint16_t Value, size_t Count, void *Stream);
void mgpuMemset32(void *To, uint32_t Value, size_t Count, void *Stream);

void mgpuMemHostRegister(void *Address, uint64_t Bytes);
void mgpuMemHostUnregister(void *Address);
void mgpuMemHostRegisterMemRef(int64_t Rank, const void *Descriptor,
                               int64_t ElementBytes);
void mgpuMemHostUnregisterMemRef(int64_t Rank, const void *Descriptor,
                                 int64_t ElementBytes);

/// Takes what cuTensorMapEncodeTiled does.
void mgpuTensorMapEncodeTiled(void *Map, uint32_t Element, uint32_t Rank,
                              void *Address, const uint64_t *Extents,
                              const uint64_t *Strides, const uint32_t *Box,
                              const uint32_t *ElementStrides,
                              uint32_t Interleave, uint32_t Swizzle,
                              uint32_t L2Promotion, uint32_t Fill);
/// Gives a map in device memory, which mgpuMemFree() may be given. The box
/// starts with the outermost dimension, as the memref does.
void *mgpuTensorMapEncodeTiledMemref(int64_t Rank, const void *Descriptor,
                                     uint32_t Element, uint32_t Interleave,
                                     uint32_t Swizzle, uint32_t L2Promotion,
                                     uint32_t Fill, const int64_t *Box);

} // extern "C"
#pragma GCC visibility pop

#endif // STREAMEXECUTOR_INTEGRATIONS_MLIR_WRAPPERS_H
