//===- Listing.cpp - NVRTC's account of what it read ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Listing.h"
#include "Support/Words.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

using llvm::StringRef;

namespace streamexecutor::cuda {

namespace {

/// NVRTC includes this after the source.
constexpr llvm::StringLiteral LastHeader = "__nv_name_map";

/// Takes `<name>` or `"name"` from the start of \p Text.
std::optional<HeaderQuery> takeHeaderName(StringRef &Text, StringRef Includer) {
  const bool IsQuoted = Text.consume_front("\"");
  if (!IsQuoted && !Text.consume_front("<"))
    return std::nullopt;
  const size_t End = Text.find_first_of(IsQuoted ? "\"\n" : ">\n");
  if (End == StringRef::npos || Text[End] == '\n')
    return std::nullopt;
  HeaderQuery Query;
  Query.Name = Text.take_front(End).str();
  if (IsQuoted)
    Query.Includer = Includer.str();
  Text = Text.drop_front(End + 1);
  return Query;
}

/// A line of the cross-reference: a symbol, declared or used at some place.
struct Mention {
  StringRef Record, Symbol, Name, Kind, File;
  size_t Line = 0, Column = 0;

  /// Reads the record that has the byte \p At. Line is zero if there is none.
  Mention(StringRef Report, size_t At) {
    if (At >= Report.size())
      return;
    Record = Report.slice(Report.rfind('\n', At) + 1, Report.find('\n', At));
    llvm::SmallVector<StringRef, 6> Fields;
    Record.split(Fields, '\t');
    if (Fields.size() != 6 || Fields[5].getAsInteger(10, Column) ||
        Fields[4].getAsInteger(10, Line))
      return;
    Symbol = Fields[0], Name = Fields[1], Kind = Fields[2], File = Fields[3];
  }

  Mention getPrevious(StringRef Report) const {
    return {Report, size_t(Record.begin() - Report.begin() - 1)};
  }
  Mention getNext(StringRef Report) const {
    return {Report, size_t(Record.end() - Report.begin() + 1)};
  }

  bool isWithin(const Mention &First, size_t Length) const {
    return File == First.File && Line == First.Line && Column >= First.Column &&
           Column < First.Column + Length;
  }
};

class ReportReader {
public:
  ReportReader(StringRef Listing, StringRef CrossReference)
      : Listing(Listing), CrossReference(CrossReference) {}

  std::optional<HeaderUse> run() {
    if (CrossReference.take_back() != "\n" || !readListing())
      return std::nullopt;
    for (const char *Macro : {"__DATE__", "__TIME__", "__TIMESTAMP__"})
      if (!findMentions(Macro, "R").empty())
        return std::nullopt;
    for (const char *Macro : {"__has_include", "__has_include_next"})
      for (const Mention &Test : findMentions(Macro, "R"))
        if (!readTest(Test))
          return std::nullopt;
    return std::move(Use);
  }

private:
  struct FileText {
    /// By line number.
    std::vector<StringRef> Lines;
    /// After #line, a name and a number may stand for more than one line.
    bool IsAmbiguous = false;
  };

  /// Each line starts with a letter: N for one that is read, S for one that is
  /// skipped, X for the expansion of the one before, and L for a change of
  /// position. The rest are diagnostics.
  bool readListing() {
    for (StringRef Rest = Listing; !Rest.empty();) {
      StringRef Line;
      std::tie(Line, Rest) = Rest.split('\n');
      const char Kind = Line.empty() ? '\0' : Line[0];
      Line = Line.substr(1);
      if (Kind == 'L' ? !readPosition(Line) : Stack.empty())
        return false;
      if (Kind == 'N' || Kind == 'S')
        rememberLine(Line);
      if (Kind == 'N' || Kind == 'X')
        readIncludes(Line);
    }
    return Stack.size() == 1 && Use.Entered.erase(LastHeader.str());
  }

  /// A number, a name in quotes, and 1 on entering a file or 2 on leaving one.
  bool readPosition(StringRef Text) {
    if (!Text.consume_front(" ") || Text.consumeInteger(10, NextLine) ||
        !Text.consume_front(" \""))
      return false;
    const auto [Name, Step] = Text.rsplit('"');
    Current = &Files[Name];
    if (Stack.empty()) {
      Stack.push_back(Name);
    } else if (Step == " 1") {
      Stack.push_back(Name);
      Use.Entered.insert(Name.str());
    } else if (Step == " 2") {
      Stack.pop_back();
    } else {
      Current->IsAmbiguous = true;
    }
    return !Stack.empty();
  }

  void rememberLine(StringRef Line) {
    if (Current->IsAmbiguous || NextLine > Listing.size())
      return;
    if (Current->Lines.size() <= NextLine)
      Current->Lines.resize(NextLine + 1);
    StringRef &Known = Current->Lines[NextLine++];
    Current->IsAmbiguous = Known.data() && Known != Line;
    Known = Line;
  }

  /// A directive whose file has been seen before may enter nothing, so the
  /// names come from the lines. The listing repeats a line that has macros or
  /// splices without them, which leaves only comments to pass over.
  void readIncludes(StringRef Line) {
    constexpr llvm::StringLiteral Word = "include";
    for (size_t At = Line.find(Word); At != StringRef::npos;
         At = Line.find(Word, At + 1)) {
      StringRef Rest = Listing.substr(Line.data() - Listing.data() + At);
      Rest.consume_front(Word);
      Rest.consume_front("_next");
      while ((Rest = Rest.ltrim(" \t\f\v")).consume_front("/*"))
        Rest = Rest.split("*/").second;
      if (std::optional<HeaderQuery> Query = takeHeaderName(Rest, Stack.back());
          Query && Query->Name != LastHeader)
        Use.Queries.insert(std::move(*Query));
    }
  }

  std::vector<Mention> findMentions(StringRef Name, StringRef Kind) const {
    const std::string Needle = ("\t" + Name + "\t" + Kind + "\t").str();
    std::vector<Mention> Found;
    for (size_t At = CrossReference.find(Needle); At != StringRef::npos;
         At = CrossReference.find(Needle, At + 1))
      Found.emplace_back(CrossReference, At);
    return Found;
  }

  /// The line's text before a mention, and from there on. Empty if unknown.
  std::pair<StringRef, StringRef> getText(const Mention &M) const {
    const auto File = Files.find(M.File);
    if (File == Files.end() || File->second.IsAmbiguous || !M.Column ||
        M.Line >= File->second.Lines.size())
      return {};
    const StringRef Line = File->second.Lines[M.Line];
    return {Line.take_front(M.Column - 1), Line.substr(M.Column - 1)};
  }

  /// Whether a macro is only ever defined as `MACRO(X) Test(X)`.
  bool isAlias(const Mention &Macro, StringRef Test) {
    const auto [Known, IsNew] = Definitions.try_emplace(Macro.Name);
    if (IsNew)
      Known->second = findMentions(Macro.Name, "D");
    bool IsThisOne = false;
    for (const Mention &Definition : Known->second) {
      StringRef Text = getText(Definition).second;
      if (!Text.consume_front(Macro.Name) || !Text.consume_front("("))
        return false;
      const auto [Parameter, Body] = Text.split(')');
      if (Body.trim() != (Test + "(" + Parameter + ")").str())
        return false;
      IsThisOne |= Definition.Symbol == Macro.Symbol;
    }
    return IsThisOne;
  }

  /// The reports do not give the operand of __has_include once it is expanded.
  /// So it is known only if it is written out, and no macro is used within it.
  /// What a macro expands to is mentioned at the place of that macro.
  bool readTest(const Mention &Test) {
    const auto [Before, Whole] = getText(Test);
    StringRef Text = Whole;
    const StringRef Written = Text.take_while(isNameCharacter);
    Text = Text.drop_front(Written.size()).ltrim();
    Mention First = Test;
    if (Written.empty())
      return false;
    if (Written != Test.Name) {
      First = Test.getPrevious(CrossReference);
      if (First.Name != Written || !First.isWithin(Test, 1) ||
          !isAlias(First, Test.Name))
        return false;
    } else if (StringRef Operator = Before.rtrim(" \t(");
               Operator.consume_back("defined") ||
               Operator.consume_back("ifdef") ||
               Operator.consume_back("ifndef")) {
      if (Operator.empty() || !isNameCharacter(Operator.back()))
        return true;
    }

    if (!Text.consume_front("("))
      return false;
    Text = Text.ltrim();
    std::optional<HeaderQuery> Query = takeHeaderName(Text, Test.File);
    const size_t Length = Whole.size() - Text.size();
    if (!Query || Text.ltrim().take_front() != ")" ||
        (!Query->Includer &&
         Query->Name.find_first_of(" \t*") != StringRef::npos) ||
        First.getPrevious(CrossReference).isWithin(Test, Length) ||
        Test.getNext(CrossReference).isWithin(Test, Length))
      return false;
    Query->IsTest = true;
    Use.Queries.insert(std::move(*Query));
    return true;
  }

  StringRef Listing, CrossReference;
  HeaderUse Use;
  /// The files that are open, by their real names.
  std::vector<StringRef> Stack;
  /// By the names that diagnostics give them.
  llvm::StringMap<FileText> Files;
  FileText *Current = nullptr;
  size_t NextLine = 0;
  llvm::StringMap<std::vector<Mention>> Definitions;
};

std::string getDescriptorPath(int Descriptor) {
  return "/proc/self/fd/" + std::to_string(Descriptor);
}

} // namespace

std::optional<HeaderUse> readReports(StringRef Listing,
                                     StringRef CrossReference) {
  return ReportReader(Listing, CrossReference).run();
}

ReportFiles::ReportFiles()
    : Listing(memfd_create("nvrtc-listing", MFD_CLOEXEC)),
      CrossReference(memfd_create("nvrtc-xref", MFD_CLOEXEC)) {
  // The limit on a file's size holds in memory too, and ends the process.
  rlimit Limit = {};
  if (Listing >= 0 && CrossReference >= 0 &&
      getrlimit(RLIMIT_FSIZE, &Limit) == 0 &&
      Limit.rlim_cur >= rlim_t(1) << 32 &&
      access(getDescriptorPath(Listing).c_str(), W_OK) == 0)
    Flags = {"-Xcudafe=--list=" + getDescriptorPath(Listing),
             "-Xcudafe=--xref=" + getDescriptorPath(CrossReference)};
}

ReportFiles::~ReportFiles() {
  for (const int Descriptor : {Listing, CrossReference})
    if (Descriptor >= 0)
      close(Descriptor);
}

bool ReportFiles::wereWritten() const {
  return lseek(Listing, 0, SEEK_END) > 0;
}

std::optional<HeaderUse> ReportFiles::read() const {
  auto Map = [](int Descriptor) {
    return llvm::MemoryBuffer::getOpenFile(Descriptor, "", /*FileSize=*/-1,
                                           /*RequiresNullTerminator=*/false);
  };
  const auto Lines = Map(Listing), Mentions = Map(CrossReference);
  if (!Lines || !Mentions)
    return std::nullopt;
  return readReports((*Lines)->getBuffer(), (*Mentions)->getBuffer());
}

} // namespace streamexecutor::cuda
