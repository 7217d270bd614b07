//===- Examination.cpp - The checks of one command ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/Examination.h"

#include "Core/Checker/Arguments.h"
#include "Core/Checker/Uploads.h"
#include "Support/Structs.h"

namespace streamexecutor::detail {

/// The bytes of \p T as addresses, if its history goes by those.
static std::optional<ByteBox> findAddresses(const Touch &T) {
  const BufferShadow *Known = BufferShadow::of(T.Use->Base);
  if (T.Use->Base && !(Known && Known->goesByAddress()))
    return std::nullopt;
  ByteBox Box = T.Bytes;
  Box.Begin += T.Use->Address - T.Use->Offset;
  Box.End += T.Use->Address - T.Use->Offset;
  return Box;
}

void Examination::enterTouch(const Touch &T) {
  BufferShadow *Known = BufferShadow::of(T.Use->Base);
  if (const std::optional<ByteBox> Addresses = findAddresses(T))
    (Known ? Known->Device : Stream->Device)
        .ByAddress.add(Stream->Now, {*Addresses, T.Mode, At, Touched.By},
                       Conflicts);
  else if (Known)
    Known->Accesses.add(Stream->Now, {T.Bytes, T.Mode, At, Touched.By},
                        Conflicts);
  if (LLVM_UNLIKELY(Culprits.size() != Conflicts.size()))
    Culprits.resize(Conflicts.size(), &T);

  if (!Known || Known->Unwritten.isEmpty() || T.Mode == AccessMode::Read ||
      C.Tag == Command::Kind::Copy)
    return;
  if (T.Use->IsBare)
    Known->Unwritten.clear();
  else
    Known->Unwritten.write(T.Bytes);
}

void Examination::trackCopiedBytes() {
  const Touch &From = Touched.List[0], &To = Touched.List[1];
  BufferShadow *Source = BufferShadow::of(From.Use->Base),
               *Destination = BufferShadow::of(To.Use->Base);
  const std::optional<ByteRun> Gap =
      Source && IsSure ? Source->getUnwritten().find(From.Bytes) : std::nullopt;
  if (C.Copy.Direction == SE_COPY_DEVICE_TO_HOST)
    Unwritten = Gap;
  if (!Destination || Destination->Unwritten.isEmpty())
    return;
  if (!Gap)
    return Destination->Unwritten.write(To.Bytes);
  forEachRow(C.Copy, [&](size_t SourceRow, size_t DestinationRow) {
    const uintptr_t Begin = From.Bytes.Begin + SourceRow;
    Destination->Unwritten.copy(Source->Unwritten,
                                {Begin, Begin + C.Copy.Extent[0]},
                                To.Bytes.Begin + DestinationRow);
  });
}

/// Whether only the host could change what this copy reads.
bool Examination::readsWatchableMemory() const {
  return Stream->Now.On->Id && !Stream->IsExposed && !C.Uses[0].Base &&
         (C.Copy.Direction == SE_COPY_HOST_TO_DEVICE ||
          Device.has(SE_CAPABILITY_HOST_ADDRESSABLE)) &&
         !Stream->Device.ByAddress.hasPendingWrite(Touched.List[0].Bytes);
}

void Examination::enter(StreamShadow &On) {
  Stream = &On;
  At = On.Now.At = ++LatestStep;
  if (Device.has(SE_CAPABILITY_CHECKS))
    Tag = On.getTag(Touched.By);

  for (const Touch &T : Touched.List)
    enterTouch(T);
  // A wait for a buffer is for any work that is given it, whatever that does.
  C.forEachResource([&](Resource &Used) {
    if (Object::peekKind(&Used) == HandleKind::Buffer)
      if (BufferShadow *Known = BufferShadow::of(static_cast<Buffer *>(&Used)))
        Known->Accesses.addUse(On.Now);
  });
  if (C.Tag == Command::Kind::Copy) {
    trackCopiedBytes();
    IsUpload = readsWatchableMemory();
  }
  if (Touched.MayWriteMore)
    On.Device.LatestUnknownWrite = std::max(On.Device.LatestUnknownWrite, At);

  // The program's own code may tell the host that the work before it is done.
  HasSettled = C.HasUnknownUses && C.Tag != Command::Kind::Launch;
  if (HasSettled)
    On.Now.mark(HostMarks::Settled);
  else if (On.IsExposed)
    On.Now.On->Own.raise(HostMarks::Settled, At);
}

void Examination::report(const char *Kind, std::string Places,
                         std::string Text) const {
  Findings::get().add({Kind, std::move(Places), std::move(Text), Stream->Now.On,
                       At, std::this_thread::get_id()});
}

static const char *describeMode(AccessMode Mode) {
  return Mode == AccessMode::Read    ? "reads"
         : Mode == AccessMode::Write ? "writes"
                                     : "may write";
}

/// \p Bytes are counted as in the history that has the accesses of \p T.
static std::string describeBytes(const Touch &T, ByteRun Bytes) {
  const BufferShadow *Known = BufferShadow::of(T.Use->Base);
  const uintptr_t Origin = !Known ? T.Use->Address
                           : Known->goesByAddress()
                               ? T.Use->Address - T.Use->Offset
                               : 0;
  return llvm::formatv("bytes {0} to {1} of {2}", Bytes.Begin - Origin,
                       Bytes.End - Origin - 1,
                       Known ? "the buffer " + Known->describeOrigin()
                             : "the memory that it is given by address");
}

void Examination::reportRace(const Conflict &Found, const Touch &Later) const {
  const Place &First = Found.Earlier.By, &Second = Touched.By;
  std::string Names[] = {First.describe(), Second.describe()};
  llvm::sort(Names);
  std::string Places = Names[0] + '\n' + Names[1];
  if (!Findings::get().isWanted("stream-race", Places))
    return;

  const Strand &Mine = *Stream->Now.On;
  std::string Text = llvm::formatv(
      "{0} {1} {2},\n  which {3} {4}, and nothing orders the two\n  missing: ",
      Second.describe(Mine), describeMode(Later.Mode),
      describeBytes(Later, Found.Shared), First.describe(*Found.On),
      describeMode(Found.Earlier.Mode));
  if (!Found.On->Id)
    Text += "a wait for the thread that makes the synchronous copy";
  else if (!Mine.Id)
    Text += llvm::formatv("a wait by the host for stream {0}", Found.On->Id);
  else
    Text += llvm::formatv("a wait by stream {0} for an event that stream {1} "
                          "records in between, or by the host for stream {1}",
                          Mine.Id, Found.On->Id);

  auto IsGuess = [](AccessMode Mode) {
    return Mode != AccessMode::Read && Mode != AccessMode::Write;
  };
  if (IsGuess(Later.Mode) || IsGuess(Found.Earlier.Mode))
    Text += "\n  it is not known what that kernel writes; if it only reads the "
            "buffer, make the elements const or declare its uses";
  report("stream-race", std::move(Places), std::move(Text));
}

void Examination::reportUnwritten(ByteRun Bytes) const {
  report("unwritten-download", Touched.By.describe(),
         Touched.By.describe(*Stream->Now.On) + " reads " +
             describeBytes(Touched.List[0], Bytes) +
             ", which nothing has written");
}

void Examination::watchHostMemory() const {
  Uploads &All = Uploads::get();
  if (All.hasAny()) {
    if (HasSettled)
      All.checkPassed();
    // From here on a change may be the command's own, in its proper order.
    if (C.Tag == Command::Kind::Launch && C.HasUnknownUses &&
        Touched.MayWriteMore && Device.has(SE_CAPABILITY_HOST_ADDRESSABLE))
      All.checkWithin({0, UINTPTR_MAX});
    for (const Touch &T : Touched.List)
      if (const auto Addresses = findAddresses(T);
          Addresses && T.Mode != AccessMode::Read)
        All.checkWithin(*Addresses);
  }
  if (IsUpload)
    All.add(Touched.List[0].Bytes, Touched.By, Stream->Now.On, At);
}

void Examination::conclude() const {
  for (size_t I = 0; I < Conflicts.size(); ++I)
    reportRace(Conflicts[I], *Culprits[I]);
  if (Unwritten)
    reportUnwritten(*Unwritten);
  watchHostMemory();

  findWrongAddresses(Device, C,
                     [&](const std::string &Role, const std::string &Problem) {
                       Findings::get().add(makeWrongDeviceFinding(
                           Touched.By, Stream->Now.On, At, Role, Problem));
                     });
  if (const char *Problem = C.Tag == Command::Kind::Launch
                                ? C.getKernel().WrongElements.load()
                                : nullptr)
    report("element-type", Touched.By.describe(),
           "in " + Touched.By.describe(*Stream->Now.On) + ", " + Problem);
}

} // namespace streamexecutor::detail
