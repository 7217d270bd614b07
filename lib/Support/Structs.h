//===- Structs.h - Helpers for the C structs ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_STRUCTS_H
#define STREAMEXECUTOR_LIB_SUPPORT_STRUCTS_H

#include "streamexecutor/PlatformTypes.h"
#include "streamexecutor/detail/Structs.h"
#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <string>

namespace streamexecutor {

using detail::getElement;
using detail::makeStruct;

inline void setName(SE_DeviceProperties &Properties, llvm::StringRef Name) {
  Name = Name.take_front(sizeof(Properties.Name) - 1);
  *std::copy(Name.begin(), Name.end(), Properties.Name) = '\0';
}

inline void setExtents(uint32_t (&Extents)[3], uint32_t X, uint32_t Y,
                       uint32_t Z) {
  Extents[0] = X;
  Extents[1] = Y;
  Extents[2] = Z;
}

/// Such as "32x4x1".
inline std::string formatExtents(const uint32_t (&Extents)[3]) {
  return std::to_string(Extents[0]) + 'x' + std::to_string(Extents[1]) + 'x' +
         std::to_string(Extents[2]);
}

/// The product of three extents, which saturates.
inline uint64_t getVolume(const uint32_t (&Extents)[3]) {
  uint64_t Volume = 0;
  return __builtin_mul_overflow(uint64_t(Extents[0]) * Extents[1], Extents[2],
                                &Volume)
             ? UINT64_MAX
             : Volume;
}

inline bool isStrided(const SE_Copy &Copy) {
  return Copy.Extent[1] > 1 || Copy.Extent[2] > 1;
}

inline size_t getCopiedBytes(const SE_Copy &Copy) {
  return Copy.Extent[0] * Copy.Extent[1] * Copy.Extent[2];
}

inline const char *describeDirection(SE_CopyDirection Direction) {
  return Direction == SE_COPY_HOST_TO_DEVICE   ? "copy to device"
         : Direction == SE_COPY_DEVICE_TO_HOST ? "copy to host"
                                               : "copy on device";
}

/// Calls Row(SourceOffset, DestinationOffset) for each row of \p Copy.
template <typename F> void forEachRow(const SE_Copy &Copy, F Row) {
  for (size_t Z = 0; Z < Copy.Extent[2]; ++Z)
    for (size_t Y = 0; Y < Copy.Extent[1]; ++Y)
      Row(Y * Copy.SourcePitch[0] + Z * Copy.SourcePitch[1],
          Y * Copy.DestinationPitch[0] + Z * Copy.DestinationPitch[1]);
}

/// The alignment that is enough for any type of this size, up to 256.
inline size_t getAlignmentForSize(size_t Size) {
  return std::min<size_t>(Size & -Size, 256);
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_STRUCTS_H
