//===- Require.h - Checks that need no library ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_PACKAGE_EXTENSIONS_REQUIRE_H
#define STREAMEXECUTOR_UNITTESTS_PACKAGE_EXTENSIONS_REQUIRE_H

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

static inline void require(bool Holds, const char *File = __builtin_FILE(),
                           int Line = __builtin_LINE()) {
  if (Holds)
    return;
  std::fprintf(stderr, "%s:%d: this does not hold\n", File, Line);
  std::exit(1);
}

static inline void *openLibrary(const char *Path, int Scope) {
  void *Library = dlopen(Path, RTLD_NOW | Scope);
  if (!Library)
    std::fprintf(stderr, "%s\n", dlerror());
  require(Library);
  return Library;
}

#endif // STREAMEXECUTOR_UNITTESTS_PACKAGE_EXTENSIONS_REQUIRE_H
