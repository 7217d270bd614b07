//===- Processes.h - Tests that need a process of their own -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CPU_PROCESSES_H
#define STREAMEXECUTOR_UNITTESTS_CPU_PROCESSES_H

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace streamexecutor::conformance {

/// Makes this test's death tests run the program anew, since the child of a
/// mere fork cannot use a device.
inline void useFreshProcesses() {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
}

/// Runs \p Body in a new process, which must then exit with no failure.
inline void expectInFreshProcess(const std::function<void()> &Body) {
  auto RunAndExit = [&] {
    Body();
    // GoogleTest prints nothing in such a process, but shows what is printed.
    const testing::TestResult &Result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int I = 0; I < Result.total_part_count(); ++I)
      std::fputs(Result.GetTestPartResult(I).message(), stderr);
    std::exit(Result.Failed());
  };
  useFreshProcesses();
  EXPECT_EXIT(RunAndExit(), testing::ExitedWithCode(0), "");
}

/// Whether a child that runs \p Body exits with a status of zero.
inline bool succeedsInForkedChild(const std::function<void()> &Body) {
  const pid_t Child = fork();
  if (Child == 0) {
    // This turns a deadlock into a failure.
    alarm(20);
    Body();
    _exit(0);
  }
  int Status = -1;
  return waitpid(Child, &Status, 0) == Child && Status == 0;
}

/// Lets this process map only \p SpareBytes more than it has.
inline void limitAddressSpace(size_t SpareBytes) {
  size_t Pages = 0;
  std::ifstream("/proc/self/statm") >> Pages;
  rlimit Limit = {};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &Limit), 0);
  Limit.rlim_cur = Pages * sysconf(_SC_PAGESIZE) + SpareBytes;
  ASSERT_EQ(setrlimit(RLIMIT_AS, &Limit), 0);
}

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CPU_PROCESSES_H
