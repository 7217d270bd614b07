//===- CopyShape.h - The shape of a strided copy --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_COPYSHAPE_H
#define STREAMEXECUTOR_COPYSHAPE_H

#include <cstddef>

namespace streamexecutor {

/// The size, in elements, of the box that a strided copy moves.
struct CopyExtent {
  size_t Width = 1;
  size_t Height = 1;
  size_t Depth = 1;
};

/// The size, in elements, of the array that holds such a box. To start inside
/// the array, pass a slice that begins at the box's first element.
struct CopyLayout {
  size_t ElementsPerRow = 0;
  /// Needed only if the box is more than one plane deep.
  size_t RowsPerPlane = 0;
};

/// A 2-D or 3-D copy.
struct CopyShape {
  CopyShape(CopyExtent Extent, CopyLayout Source, CopyLayout Destination)
      : Extent(Extent), Source(Source), Destination(Destination) {}

  CopyExtent Extent;
  CopyLayout Source;
  CopyLayout Destination;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_COPYSHAPE_H
