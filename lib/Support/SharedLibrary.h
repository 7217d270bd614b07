//===- SharedLibrary.h - A library opened at run time ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_SHAREDLIBRARY_H
#define STREAMEXECUTOR_LIB_SUPPORT_SHAREDLIBRARY_H

#include "streamexecutor/Error.h"

#include <string>
#include <vector>

namespace streamexecutor {

/// A library that stays loaded until the process ends.
///
/// llvm::sys::DynamicLibrary is of no use here: it binds lazily and globally,
/// so a missing symbol would end the process later, and a driver's own LLVM
/// would be offered to every library loaded after it.
class SharedLibrary {
public:
  /// Fails as DriverUnavailable, with the loader's reason.
  static Expected<SharedLibrary> open(const std::string &Name);

  /// The directories that the loader searches on behalf of the program, and
  /// then of the library that holds this code. Those of its cache are not among
  /// them.
  static std::vector<std::string> getSearchPath();

  /// The paths by which the process's libraries were loaded.
  static std::vector<std::string> listLoaded();

  /// Where the file in memory is now, whatever its path has come to lead to.
  /// Empty if it has been removed or replaced, or if the system does not say.
  std::string getMappedFile() const;

  /// Null if there is no such symbol.
  void *findAddress(const char *Symbol) const;

  /// Sets \p Function, or fails as DriverUnavailable.
  template <typename F> Error bind(F *&Function, const char *Symbol) const {
    Function = reinterpret_cast<F *>(findAddress(Symbol));
    return Function ? Error::success() : reportMissing(Symbol);
  }

private:
  SharedLibrary(std::string Name, void *Handle)
      : Name(std::move(Name)), Handle(Handle) {}
  Error reportMissing(const char *Symbol) const;

  std::string Name;
  void *Handle;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_SHAREDLIBRARY_H
