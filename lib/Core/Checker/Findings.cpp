//===- Findings.cpp - Findings, until a wait reports them -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/Findings.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <tuple>

namespace streamexecutor::detail {

std::string Place::describe() const {
  std::string Text = Operation ? Operation : "a command";
  if (Kernel)
    Text.append(" of ").append(Kernel);
  if (File)
    Text.append(" at ").append(File).append(":").append(std::to_string(Line));
  return Text;
}

std::string Place::describe(const Strand &On) const {
  return On.Id ? describe() + " on stream " + std::to_string(On.Id)
               : describe();
}

void Findings::start(CheckSettings Settings) {
  Instance = new Findings(std::move(Settings));
}

bool Findings::isNew(llvm::StringRef Kind, llvm::StringRef Places) const {
  return Published.size() < Settings.getLimit() &&
         !Published.count((Kind + ":" + Places).str());
}

bool Findings::isWanted(llvm::StringRef Kind, llvm::StringRef Places) const {
  std::lock_guard Lock(CheckerMutex);
  return isNew(Kind, Places);
}

void Findings::publish(const Finding &Found, std::string &Text) {
  if (!isNew(Found.Kind, Found.Places))
    return;
  Published.insert(Found.Kind + ":" + Found.Places);
  Text += Found.Kind + ": " + Found.Text + '\n';
  if (Published.size() == Settings.getLimit())
    Text += llvm::formatv("limit: that is finding {0}, and SE_CHECK_LIMIT lets "
                          "no more be reported\n",
                          Published.size());
}

void Findings::keep(Finding Found) {
  auto IsBefore = [](const Finding &A, const Finding &B) {
    return std::tie(A.At, A.Kind, A.Places, A.Text) <
           std::tie(B.At, B.Kind, B.Places, B.Text);
  };
  // Each stream keeps its own first, since it is not known which of them the
  // program will wait for.
  const auto Same = llvm::find_if(Pending, [&](const Finding &Other) {
    return Other.On == Found.On && Other.Kind == Found.Kind &&
           Other.Places == Found.Places;
  });
  if (Same != Pending.end()) {
    if (!IsBefore(Found, *Same))
      return;
    Pending.erase(Same);
  }
  const auto Position = llvm::upper_bound(Pending, Found, IsBefore);
  Pending.insert(Position, std::move(Found));

  constexpr size_t MaxRepeats = 1024;
  if (Pending.size() > Settings.getLimit() + MaxRepeats)
    Pending.pop_back();
}

void Findings::add(Finding Found) {
  if (Settings.isSuppressed(Found.Kind, Found.Text))
    return;
  std::unique_lock Lock(CheckerMutex);
  if (!isNew(Found.Kind, Found.Places))
    return;
  if (!Settings.hasLog())
    return keep(std::move(Found));

  // It is written at once, since the program may never wait, or may crash.
  std::string Text;
  publish(Found, Text);
  Lock.unlock();
  Settings.log(Text);
}

std::string Findings::takeDue() {
  auto IsDue = [](const Finding &Found) {
    return Found.At <= Found.On->get(HostMarks::Waited) ||
           Found.FoundBy == std::this_thread::get_id();
  };
  std::string Text;
  for (const Finding &Found : Pending)
    if (IsDue(Found))
      publish(Found, Text);
  llvm::erase_if(Pending, IsDue);
  return Text;
}

void Findings::retract(Step Command) {
  llvm::erase_if(Pending,
                 [&](const Finding &Found) { return Found.At == Command; });
}

} // namespace streamexecutor::detail
