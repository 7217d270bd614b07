//===- LoadRequest.h - An image, and how to compile it --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_LOADREQUEST_H
#define STREAMEXECUTOR_LIB_IMAGE_LOADREQUEST_H

#include "streamexecutor-c/Code.h"
#include "streamexecutor/Error.h"

#include <string>
#include <vector>

namespace streamexecutor {

/// Checks an image and its options, and keeps only the options that bear on
/// its format. It points into the image.
class LoadRequest {
public:
  /// A binary's size may be SIZE_MAX, for unknown.
  static Expected<LoadRequest> make(SE_ImageFormat Format, const char *Data,
                                    size_t Bytes, const se_load_options &Given);

  SE_ImageFormat getFormat() const { return Format; }
  /// OpenCL C begins with its definitions.
  llvm::StringRef getBytes() const {
    return Rewritten.empty() ? Original : Rewritten;
  }
  /// SE_LOAD_* bits, without SE_LOAD_PRIVATE.
  uint32_t getFlags() const { return Options.Flags; }
  bool isPrivate() const { return IsPrivate; }

  /// Two requests with the same format, bytes and key give the same code,
  /// unless they may read files. It is empty if there are no options.
  std::string getOptionsKey() const;
  bool mayReadFiles() const { return MayReadFiles; }

  /// Whether a platform that ignored the options might give other results.
  bool needsOptions() const { return NeedsOptions; }

  /// Null if there are none. It is valid until this is moved.
  const SE_LoadOptions *describeOptions();

private:
  Error takeOpenCLOptions(const se_load_options &Given);

  SE_ImageFormat Format = 0;
  llvm::StringRef Original;
  std::string Rewritten;
  SE_LoadOptions Options = {};
  std::string LanguageVersion;
  std::vector<std::string> IncludePaths;
  std::vector<const char *> ListedPaths;
  bool IsPrivate = false, MayReadFiles = false, NeedsOptions = false;
};

/// False only if no preprocessor could find a directive in \p Source that reads
/// or looks for a file.
bool mayIncludeFiles(llvm::StringRef Source);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_LOADREQUEST_H
