//===- ArgumentTable.cpp - Arguments in device memory ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/ArgumentTable.h"
#include "PTX/LocalDeclarations.h"
#include "PTX/SourceEditor.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"
#include <set>

using llvm::StringRef;

namespace streamexecutor::ptx {

constexpr uint64_t TableAlignment = 16;
/// Hoisted arguments hold registers until their last use, which a long kernel
/// cannot spare.
constexpr size_t MaxTabledInstructions = 1000;

static StringRef getTextBetween(const char *Begin, const char *End) {
  return {Begin, size_t(End - Begin)};
}

/// The text from the start of \p Part up to the token \p Close.
static StringRef getTextBefore(StringRef Close, const Module &M,
                               StringRef Part) {
  Lexer Tokens(M.Source, getTextBetween(Part.begin(), M.Source.end()));
  while (!Tokens.is(Token::End) && !Tokens.is(Close))
    Tokens.take();
  return getTextBetween(Part.begin(), Tokens.getPosition());
}

namespace {

/// The edits that make one kernel read its table.
class TableRewrite {
public:
  TableRewrite(const Module &M, const Function &F) : M(M), F(F) {}

  /// Returns whether the kernel is suitable.
  bool plan(const Body &B, const LocalDeclarations &Locals) {
    return B.Instructions.size() <= MaxTabledInstructions && layOut() &&
           llvm::all_of(B.Instructions, [&](const Instruction &I) {
             return planInstruction(I, Locals);
           });
  }

  TabledKernel apply(SourceEditor &Editor) const {
    Editor.replaceKeepingLines(getTextBefore(")", M, F.Name.take_back(0)),
                               ("(.param .u64 " + TableParameterName).str());
    Editor.replace(F.Body.substr(1, 0), makePrologue());
    for (const auto &[Load, Moves] : Replacements)
      Editor.replaceKeepingLines(Load, Moves);
    return Layout;
  }

private:
  bool layOut() {
    for (const Variable &V : F.Parameters) {
      const uint64_t Offset = llvm::alignTo(Layout.Bytes, V.Alignment);
      if (V.Where != Space::Parameter || V.Element.isOpaque() || V.NameCount ||
          V.Alignment > TableAlignment || !V.getBytes() ||
          Offset + V.getBytes() > MaxTableBytes)
        return false;
      Layout.Offsets.push_back(Offset);
      Layout.Bytes = Offset + V.getBytes();
    }
    return !F.Parameters.empty() && !F.HasParametersInBody;
  }

  bool isParameter(const Variable *V) const {
    return V && V->Name.begin() < F.Body.begin();
  }

  bool namesParameter(const Operand &O, unsigned Scope,
                      const LocalDeclarations &Locals) const {
    return (O.Kind == Operand::Name &&
            isParameter(Locals.find(O.Text, Scope))) ||
           llvm::any_of(O.Parts, [&](const Operand &Part) {
             return namesParameter(Part, Scope, Locals);
           });
  }

  static bool isPlainName(const Operand &O) {
    return O.Kind == Operand::Name && O.Parts.empty() && O.Selector.empty() &&
           !O.IsMinus && !O.IsNegated;
  }

  /// The type that \p I loads, if it is an ld.param with no other qualifier.
  static std::optional<Type> getLoadedType(const Instruction &I) {
    std::optional<Type> Loaded;
    bool IsParameter = false;
    for (const StringRef Modifier : I.Modifiers) {
      if (Modifier == ".param" || Modifier == ".param::entry")
        IsParameter = true;
      else if (const std::optional<Type> Named = parseType(Modifier))
        Loaded = Named;
      else if (Modifier != ".v2" && Modifier != ".v4")
        return std::nullopt;
    }
    return I.Opcode == "ld" && IsParameter ? Loaded : std::nullopt;
  }

  bool planInstruction(const Instruction &I, const LocalDeclarations &Locals) {
    if (llvm::none_of(I.Operands, [&](const Operand &O) {
          return namesParameter(O, I.Scope, Locals);
        }))
      return true;
    const std::optional<Type> Loaded = getLoadedType(I);
    if (!Loaded || I.Operands.size() != 2 ||
        I.Operands[1].Kind != Operand::Address)
      return false;
    const Operand &To = I.Operands[0], &From = I.Operands[1].Parts[0];
    const Variable *Parameter = Locals.find(From.Text, I.Scope);
    const llvm::ArrayRef<Operand> Lanes =
        To.Kind == Operand::Vector ? llvm::ArrayRef<Operand>(To.Parts) : To;
    const uint32_t Bytes = Loaded->getBytes();
    if (!isPlainName(From) || !isParameter(Parameter) ||
        From.Bits > Parameter->getBytes() ||
        From.Bits + Lanes.size() * Bytes > Parameter->getBytes())
      return false;

    const uint32_t Start =
        Layout.Offsets[Parameter - F.Parameters.data()] + From.Bits;
    llvm::SmallVector<std::string, 4> Moves;
    for (uint32_t Lane = 0; Lane < Lanes.size(); ++Lane)
      if (Lanes[Lane].Text != "_")
        Moves.push_back(planMove(Lanes[Lane],
                                 Locals.find(Lanes[Lane].Text, I.Scope),
                                 *Loaded, Start + Lane * Bytes));
    if (Moves.empty() || llvm::is_contained(Moves, ""))
      return false;
    // The load's own guard stays in the text, before the first move.
    std::string Separator = "; ";
    if (!I.Guard.Text.empty())
      Separator += (I.Guard.IsNegated ? "@!" : "@") + I.Guard.Text.str() + ' ';
    Replacements.emplace_back(getTextBefore(";", M, I.Opcode),
                              llvm::join(Moves, Separator));
    return true;
  }

  /// The instruction that gives \p To what a load would. Empty if there is
  /// none.
  std::string planMove(const Operand &To, const Variable *Declared, Type Loaded,
                       uint32_t Offset) {
    if (!isPlainName(To) || !Declared || Declared->Where != Space::Register ||
        Declared->VectorWidth != 1 || Offset % Loaded.getBytes())
      return {};
    const unsigned Bits = Loaded.getBits(), Width = Declared->Element.getBits();
    Hoisted.emplace(Offset, Bits);
    const std::string From = getRegister(Offset, Bits);
    if (Width == Bits && Bits > 8)
      return llvm::formatv("mov.b{0} {1}, {2}", Bits, To.Text, From);
    if (Width < Bits || Width > 64 || !Loaded.isInteger() ||
        !Declared->Element.isInteger())
      return {};
    // Extending here, and not in the load, keeps a stall from before the wait.
    return llvm::formatv("cvt.{0}{1}.{0}{2} {3}, {4}",
                         Loaded.isSigned() ? "s" : "u", Width, Bits, To.Text,
                         From);
  }

  static std::string getRegister(uint32_t Offset, unsigned Bits) {
    return llvm::formatv("%{0}_{1}_b{2}", TableParameterName, Offset, Bits);
  }

  std::string makePrologue() const {
    std::string Text = "/*";
    for (size_t Index = 0; Index < F.Parameters.size(); ++Index)
      Text += llvm::formatv(" {0}:{1}", Layout.Offsets[Index],
                            F.Parameters[Index].getBytes());
    Text += llvm::formatv(" */ .reg .b64 %{0}; ld.param.u64 %{0}, [{0}];",
                          TableParameterName);
    for (const auto &[Offset, Bits] : Hoisted)
      Text += llvm::formatv(" .reg .b{0} {1}; ld.global.b{2} {1}, [%{3}+{4}];",
                            std::max(Bits, 16U), getRegister(Offset, Bits),
                            Bits, TableParameterName, Offset);
    return Text;
  }

  const Module &M;
  const Function &F;
  TabledKernel Layout;
  /// The offset in the table, and the bits, of each value that is read.
  std::set<std::pair<uint32_t, unsigned>> Hoisted;
  std::vector<std::pair<StringRef, std::string>> Replacements;
};

/// A kernel's definition, and what may be done with it.
struct TableCandidate {
  const Function &Code;
  /// From its linkage to its closing brace.
  StringRef Text;
  TableRewrite Rewrite;
  bool IsSuitable;
};

/// The names that a module uses away from their definitions.
class ModuleReferences {
public:
  explicit ModuleReferences(const Module &M)
      : M(M), HasDebugInfo(M.Source.contains(".debug_info")) {}

  /// Adds text that lies between definitions of functions. Returns where its
  /// last `.entry` begins, with any linkage.
  const char *addDeclarations(StringRef Text) {
    const char *Begin = Text.end();
    bool FollowsLinkage = false;
    for (Lexer Tokens(M.Source, Text); !Tokens.is(Token::End);) {
      if (Tokens.is(Token::Identifier))
        Declarations.insert(Tokens.peek().Text);
      const StringRef Word = Tokens.take();
      const bool IsLinkage = Word == ".visible" || Word == ".weak";
      if (IsLinkage || (Word == ".entry" && !FollowsLinkage))
        Begin = Word.begin();
      FollowsLinkage = IsLinkage;
    }
    return Begin;
  }

  void addBody(const Body &B, const LocalDeclarations &Locals) {
    for (const Instruction &I : B.Instructions)
      for (const Operand &O : I.Operands)
        if (O.Kind == Operand::Name && !Locals.find(O.Text, I.Scope))
          Operands.insert(O.Text);
  }

  /// Whether device code may launch the kernel, or debug information names it
  /// or a parameter.
  bool needsSignature(const Function &F) const {
    return Operands.count(F.Name) || Declarations.count(F.Name) ||
           llvm::any_of(F.Parameters, [&](const Variable &V) {
             return Declarations.count(V.Name) && HasDebugInfo;
           });
  }

  /// Debug information may name anything in a body.
  bool needsBodies() const { return HasDebugInfo; }

private:
  const Module &M;
  const bool HasDebugInfo;
  llvm::StringSet<> Declarations, Operands;
};

} // namespace

TabledModule readArgumentsFromTable(const Module &M) {
  // Every name that is added contains this one, and so clashes with nothing.
  if (M.Source.contains(TableParameterName))
    return {M.Source.str(), {}};

  ModuleReferences References(M);
  std::vector<TableCandidate> Candidates;
  const char *Position = M.Source.begin();
  for (const Function &F : M.Functions) {
    if (F.Body.empty())
      continue;
    const auto B = llvm::expectedToOptional(parseBody(M, F));
    if (!B)
      return {M.Source.str(), {}};
    const char *Begin =
        References.addDeclarations(getTextBetween(Position, F.Name.begin()));
    Position = F.Body.end();
    const LocalDeclarations Locals(F, *B);
    References.addBody(*B, Locals);
    if (!F.IsEntry)
      continue;
    TableRewrite Rewrite(M, F);
    const bool IsSuitable = Rewrite.plan(*B, Locals);
    Candidates.push_back(
        {F, getTextBetween(Begin, Position), std::move(Rewrite), IsSuitable});
  }
  References.addDeclarations(getTextBetween(Position, M.Source.end()));

  TabledModule Result;
  SourceEditor Editor(M.Source);
  for (const TableCandidate &C : Candidates) {
    if (References.needsSignature(C.Code))
      continue;
    if (C.IsSuitable)
      Result.Kernels[C.Code.Name] = C.Rewrite.apply(Editor);
    else if (!References.needsBodies())
      Editor.replaceKeepingLines(C.Text, "");
  }
  Result.Text = Editor.finish();
  return Result;
}

} // namespace streamexecutor::ptx
