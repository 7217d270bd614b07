//===- SanitizerOptions.cpp - Linked into each sanitized program ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN(bugprone-reserved-identifier)

/// LLVM's headers poison arenas that its uninstrumented libraries then use, and
/// LeakSanitizer can crash on the thread-local storage of a plugin.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:allocator_may_return_null=1:intercept_tls_get_"
         "addr=0";
}

/// The tests ask for more memory than there is.
extern "C" const char *__tsan_default_options() {
  return "allocator_may_return_null=1";
}

/// These are others' leaks.
extern "C" const char *__lsan_default_suppressions() {
  return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\nleak:libnvrtc\n"
         "leak:libnvJitLink\n";
}

// NOLINTEND(bugprone-reserved-identifier)
