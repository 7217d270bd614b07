//===- Image.h - Recognizing images of code -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_IMAGE_H
#define STREAMEXECUTOR_LIB_IMAGE_IMAGE_H

#include "streamexecutor/Error.h"

namespace streamexecutor {

/// The largest image that is loaded.
constexpr size_t MaxImageBytes = size_t(1) << 31;

/// Drops a byte-order mark and trailing NULs.
llvm::StringRef trimText(llvm::StringRef Text);

/// Whether \p Bytes starts as a cubin or a fatbin does.
bool isCUDABinary(llvm::StringRef Bytes);

/// Returns the cubin or fatbin at \p Data, having checked that all which its
/// headers point to lies within \p Limit bytes. A driver is given no size, and
/// would read past the end. SIZE_MAX stands for an unknown limit.
Expected<llvm::StringRef> measureCUDABinary(const void *Data, size_t Limit);

/// The cubin, or else the PTX, in \p Binary that a device would take. It is
/// empty if that is compressed. \p Binary has been measured.
Expected<llvm::StringRef> findCUDACode(llvm::StringRef Binary, unsigned Major,
                                       unsigned Minor);

struct ImageCode {
  SE_ImageFormat Format;
  llvm::StringRef Bytes;
};

/// The code that \p Device would run of an image. That is the image itself,
/// unless it is a CUDA binary, of which findCUDACode() chooses a part. A part
/// that is compressed is given as a CUDA binary with no bytes.
Expected<ImageCode> selectCode(SE_ImageFormat Format, llvm::StringRef Bytes,
                               const SE_DeviceProperties &Device);

/// An OpenCL driver's binary has no mark of its own, so it is exported after
/// these bytes.
constexpr llvm::StringLiteral OpenCLBinaryMagic = "\x7FSECLB0";

/// Tells PTX, OpenCL C and the binary formats apart by their contents. Any text
/// that an OpenCL compiler might accept counts as OpenCL C.
Expected<SE_ImageFormat> identifyImage(llvm::StringRef Bytes);

/// What an error should call an image that was identified as \p Format. It says
/// "OpenCL C" only of text that shows signs of that.
std::string describeImage(llvm::StringRef Bytes, SE_ImageFormat Format);

/// Returns the bytes that make up an image, without what does not matter, such
/// as a byte-order mark. A binary's size may be SIZE_MAX, for unknown.
Expected<llvm::StringRef> delimitImage(SE_ImageFormat Format, const char *Data,
                                       size_t Bytes);

/// Names a set of formats, such as "PTX, OpenCL C".
std::string describeFormats(uint32_t Formats);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_IMAGE_H
