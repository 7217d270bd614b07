//===- Main.cpp - Compares a platform with a GPU's answers ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// `se-oracle DIRECTORY PLATFORM` checks a platform against the answers there.
/// `se-oracle DIRECTORY --record FAMILY` writes a family's from the GPU: a hash
/// of each exact answer, and all of each inexact one. If SE_ORACLE_WHOLE is
/// set, it writes all of every answer, so that a check against that file can
/// show the first word that differs.
///
//===----------------------------------------------------------------------===//

#include "Oracle/Oracle.h"
#include "Support/Environment.h"
#include "Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

namespace streamexecutor::conformance {
namespace {

std::string PlatformName;
std::map<std::string, std::string> Answers;

std::map<std::string, OracleFamily::Adder> &getFamilies() {
  static std::map<std::string, OracleFamily::Adder> Families;
  return Families;
}

std::vector<OracleCase> listCases() {
  std::vector<OracleCase> Cases;
  for (const auto &Family : getFamilies())
    Family.second(Cases);
  return Cases;
}

llvm::StringRef getBytes(const std::vector<uint32_t> &Words) {
  return {reinterpret_cast<const char *>(Words.data()), Words.size() * 4};
}
std::string getHash(const std::vector<uint32_t> &Words) {
  return '#' + llvm::utohexstr(llvm::xxHash64(getBytes(Words)));
}

bool isClose(uint32_t Word, uint32_t Recorded, double Tolerance) {
  const double Ours = llvm::bit_cast<float>(Word),
               Theirs = llvm::bit_cast<float>(Recorded);
  return Word == Recorded ||
         (Tolerance && (std::abs(Ours - Theirs) <=
                            Tolerance * std::max(std::abs(Theirs), 1.0) ||
                        (std::isnan(Ours) && std::isnan(Theirs))));
}

class Oracle : public testing::TestWithParam<OracleCase> {};

TEST_P(Oracle, Matches) {
  Expected<Platform *> Found = PlatformManager::getPlatformByName(PlatformName);
  if (!Found)
    GTEST_SKIP() << consumeAndGetMessage(Found.takeError());
  const std::string &Answer = Answers[GetParam().Name];
  ASSERT_FALSE(Answer.empty()) << "it has not been recorded on a GPU";
  const std::vector<uint32_t> Words =
      GetParam().Run(must((*Found)->getDevice(0)));
  if (Answer[0] == '#') {
    EXPECT_EQ(getHash(Words), Answer);
    return;
  }
  const std::string Bytes = llvm::fromHex(Answer);
  ASSERT_EQ(Bytes.size(), Words.size() * 4);
  for (size_t I = 0; I < Words.size(); ++I) {
    const uint32_t Recorded = llvm::support::endian::read32le(&Bytes[I * 4]);
    ASSERT_TRUE(isClose(Words[I], Recorded, GetParam().Tolerance))
        << "word " << I << " is " << llvm::utohexstr(Words[I]) << ", not "
        << llvm::utohexstr(Recorded);
  }
}

INSTANTIATE_TEST_SUITE_P(, Oracle, testing::ValuesIn(listCases()));

/// Returns how many cases the GPU refused.
int record(const std::string &Path, OracleFamily::Adder AddCases) {
  std::vector<OracleCase> Cases;
  AddCases(Cases);
  const Device GPU =
      must(must(PlatformManager::getPlatformByName("cuda"))->getDevice(0));
  std::string Text = "; Recorded by se-oracle on " + GPU.getName() + ".\n";
  int Refused = 0;
  for (const OracleCase &Case : Cases)
    try {
      const std::vector<uint32_t> Words = Case.Run(GPU);
      Text += Case.Name + ' ' +
              (Case.Tolerance || !getSetting("SE_ORACLE_WHOLE").empty()
                   ? llvm::toHex(getBytes(Words))
                   : getHash(Words)) +
              '\n';
    } catch (const std::runtime_error &Failure) {
      llvm::errs() << Case.Name << ": " << Failure.what() << '\n';
      ++Refused;
    }
  must(writeFile(Path, Text));
  return Refused;
}

} // namespace

OracleFamily::OracleFamily(const char *Name, Adder AddCases) {
  getFamilies()[Name] = AddCases;
}

} // namespace streamexecutor::conformance

int main(int Count, char **Arguments) {
  using namespace streamexecutor;
  using namespace streamexecutor::conformance;
  testing::InitGoogleTest(&Count, Arguments);
  const bool Records = Count == 4 &&
                       Arguments[2] == llvm::StringRef("--record") &&
                       getFamilies().count(Arguments[3]);
  if (Count != 3 && !Records)
    dieIfError(
        make_error("usage: se-oracle DIRECTORY (PLATFORM | --record FAMILY)"));
  auto GetPath = [&](const std::string &Family) {
    return std::string(Arguments[1]) + '/' + Family + ".txt";
  };
  if (Records)
    return record(GetPath(Arguments[3]), getFamilies()[Arguments[3]]) != 0;
  PlatformName = Arguments[2];
  for (const auto &Family : getFamilies()) {
    const auto File = getOrDie(readFile(GetPath(Family.first)));
    for (llvm::line_iterator Line(*File, /*SkipBlanks=*/true, ';');
         !Line.is_at_end(); ++Line)
      Answers.emplace(Line->rsplit(' ').first, Line->rsplit(' ').second);
  }
  return RUN_ALL_TESTS();
}
