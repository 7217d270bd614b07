//===- Main.cpp - Tries the checker on planted faults ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// `se-hazards DIRECTORY PLATFORM` tests that the checker finds each fault, and
/// nothing in its twin. With `(fault | twin) CASE...` after that, it only runs
/// those and prints what they gave, and the checker is on only if SE_CHECK says
/// so. `se-hazards --list` gives each case's name, kind and fault.
///
//===----------------------------------------------------------------------===//

#include "Hazards/Case.h"
#include "llvm/ADT/StringExtras.h"

#include <fstream>
#include <gtest/gtest.h>

namespace streamexecutor::hazards {

static void PrintTo(const Case &C, std::ostream *OS) { *OS << C.Name; }

namespace {

std::string DataDirectory, TestedPlatform;

/// Such as "Copies.cu:12", for the first line of a kernel that has \p Code.
std::string findLine(const std::string &File, const std::string &Code) {
  std::ifstream Source(DataDirectory + '/' + File);
  std::string Line;
  for (unsigned Number = 1; std::getline(Source, Line); ++Number)
    if (llvm::StringRef(Line).contains(Code))
      return File + ':' + std::to_string(Number);
  return "a line of " + File + " that has " + Code;
}

/// What the finding must say, besides its kind.
std::vector<std::string> getPhrases(const std::string &Name) {
  if (Name == "onePairOfThreads")
    return {Name, "thread (5, 0, 0)", "thread (41, 0, 0)",
            findLine("SharedRaces.cu", "Mailbox = In[5]"),
            findLine("SharedRaces.cu", "Out[41] = Mailbox")};
  if (Name == "blocksShareOutput")
    return {Name, "block (0, 0, 0)", "block (1, 0, 0)",
            findLine("GlobalRaces.cu", Name)};
  if (Name == "copyNotCommitted")
    return {Name, findLine("Copies.cu", "Out[THREAD] = Tile[THREAD]")};
  if (Name == "unwrittenSummand")
    return {Name, "thread (41, 0, 0)",
            findLine("Unwritten.cu", "In[THREAD] + Fresh[THREAD]")};
  if (Name == "oneBytePastEnd")
    return {Name, "thread (41, 0, 0)",
            findLine("Addresses.cu", "<char *>(Fresh)")};
  if (Name == "consumerDoesNotWait")
    return {"addOne", "CommandCases.cpp:"};
  return {};
}

class Planted : public testing::TestWithParam<Case> {
protected:
  void SetUp() override {
    Expected<Platform *> Found =
        PlatformManager::getPlatformByName(TestedPlatform);
    if (!Found)
      GTEST_SKIP() << consumeAndGetMessage(Found.takeError());
    P = *Found;
    if (TestedPlatform != "cuda")
      return;
    if (P->getDeviceCount() == 0 ||
        must(P->getDevice(0)).getProperties().ComputeCapabilityMajor != 9)
      GTEST_SKIP() << "the kernels are compiled for Hopper";
  }

  Platform *P = nullptr;
};

// A finding is made only once, so all the twins run before any fault.
class Twin : public Planted {};
class Fault : public Planted {};

TEST_P(Twin, IsRightAndGivesNoFinding) {
  const Outcome Result = run(GetParam(), /*HasFault=*/false, *P, DataDirectory);
  EXPECT_EQ(Result.getText(), "");
  EXPECT_TRUE(Result.IsAnswerRight);
}

TEST_P(Fault, IsFound) {
  const Outcome Result = run(GetParam(), /*HasFault=*/true, *P, DataDirectory);
  const std::string Text = Result.getText();
  llvm::SmallVector<llvm::StringRef> Right;
  llvm::StringRef(GetParam().Kind).split(Right, '|');
  ASSERT_TRUE(llvm::any_of(
      Result.getKinds(),
      [&](const std::string &Kind) { return llvm::is_contained(Right, Kind); }))
      << "expected " << GetParam().Kind << ", but got:\n"
      << Text;
  for (const std::string &Phrase : getPhrases(GetParam().Name))
    EXPECT_TRUE(llvm::StringRef(Text).contains(Phrase))
        << "'" << Phrase << "' is not in:\n"
        << Text;
}

std::vector<Case> listTested(bool HasFault) {
  std::vector<Case> Tested;
  for (const Case &C : getCases()) {
    const bool IsSeen = TestedPlatform == "ptx-cpu" ||
                        C.Where == Scope::Commands ||
                        C.Where == Scope::CommandsWithPTX;
    if (canRun(C, HasFault, TestedPlatform) &&
        (!HasFault || (IsSeen && C.Kind != NotChecked)))
      Tested.push_back(C);
  }
  return Tested;
}

INSTANTIATE_TEST_SUITE_P(, Twin, testing::ValuesIn(listTested(false)),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Fault, testing::ValuesIn(listTested(true)),
                         testing::PrintToStringParamName());

/// Prints each case's errors, and then "result NAME" and its kinds.
void runNamed(bool HasFault, llvm::ArrayRef<std::string> Names) {
  Platform &P = *getOrDie(PlatformManager::getPlatformByName(TestedPlatform));
  for (const std::string &Name : Names) {
    const auto C = llvm::find_if(
        getCases(), [&](const Case &Known) { return Known.Name == Name; });
    if (C == getCases().end())
      dieIfError(make_error("there is no case '" + Name + "'"));
    if (!canRun(*C, HasFault, TestedPlatform)) {
      llvm::outs() << "result " << Name << " not-run\n";
      continue;
    }
    const Outcome Result = run(*C, HasFault, P, DataDirectory);
    llvm::outs() << Result.getText() << "result " << Name << ' '
                 << llvm::join(Result.getKinds(), " ")
                 << (Result.IsAnswerRight ? "\n" : " wrong-answer\n");
    llvm::outs().flush();
  }
}

} // namespace
} // namespace streamexecutor::hazards

int main(int Count, char **Arguments) {
  using namespace streamexecutor;
  using namespace streamexecutor::hazards;
  std::vector<std::string> Given;
  std::copy_if(Arguments + 1, Arguments + Count, std::back_inserter(Given),
               [](llvm::StringRef Word) { return !Word.contains("--gtest_"); });
  if (Given.size() == 1 && Given[0] == "--list") {
    for (const Case &C : getCases())
      llvm::outs() << C.Name << '\t' << C.Kind << '\t' << C.Fault << '\n';
    return 0;
  }
  const bool RunsNamed =
      Given.size() > 3 && (Given[2] == "fault" || Given[2] == "twin");
  if (Given.size() != 2 && !RunsNamed)
    dieIfError(make_error("usage: se-hazards (--list | DIRECTORY PLATFORM "
                          "[(fault | twin) CASE...])"));
  DataDirectory = Given[0];
  TestedPlatform = Given[1];
  setenv("SE_HOST_DEVICES", "2", /*Overwrite=*/1);
  if (RunsNamed) {
    runNamed(Given[2] == "fault",
             llvm::ArrayRef<std::string>(Given).drop_front(3));
    return 0;
  }
  setenv("SE_CHECK", "1", /*Overwrite=*/1);
  setenv("SE_CHECK_LIMIT", "100000", /*Overwrite=*/1);
  testing::InitGoogleTest(&Count, Arguments);
  return RUN_ALL_TESTS();
}
