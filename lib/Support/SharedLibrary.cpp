//===- SharedLibrary.cpp - A library opened at run time -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/SharedLibrary.h"
#include "Support/Errors.h"

#include <dlfcn.h>

namespace streamexecutor {

Expected<SharedLibrary> SharedLibrary::open(const std::string &Name) {
  if (void *Handle = dlopen(Name.c_str(), RTLD_NOW | RTLD_LOCAL))
    return SharedLibrary(Name, Handle);
  return formatError(ErrorKind::DriverUnavailable, "cannot load {0}: {1}", Name,
                     llvm::StringRef(dlerror()));
}

void *SharedLibrary::findAddress(const char *Symbol) const {
  return dlsym(Handle, Symbol);
}

Error SharedLibrary::reportMissing(const char *Symbol) const {
  return formatError(ErrorKind::DriverUnavailable, "{0} does not export {1}",
                     Name, Symbol);
}

} // namespace streamexecutor
