//===- Overlap.cpp - Kernels that start before others end -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Overlap.h"
#include "PTX/MemoryUse.h"
#include "PTX/SourceEditor.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

namespace {

/// Who may call whom. Functions are numbered as in the module, and one more
/// node stands for the target of an indirect call, which may be any of them.
class CallerGraph {
public:
  explicit CallerGraph(const Module &M) : Callers(M.Functions.size() + 1) {
    for (unsigned Index = 0; Index < M.Functions.size(); ++Index) {
      const Function &F = M.Functions[Index];
      if (!Nodes.try_emplace(F.Name, Index).second && !F.Body.empty())
        Nodes[F.Name] = Index;
      if (!F.IsEntry)
        Callers[Index].push_back(M.Functions.size());
    }
    for (const auto &[Alias, Name] : M.Aliases) {
      const unsigned Node = getNode(Name);
      Nodes[Alias] = Node;
    }
  }

  unsigned size() const { return Callers.size(); }

  unsigned getNode(StringRef Callee) const {
    const auto Found = Nodes.find(Callee);
    return Found == Nodes.end() ? size() - 1 : Found->second;
  }

  void addCall(unsigned Caller, StringRef Callee) {
    Callers[getNode(Callee)].push_back(Caller);
  }

  /// Also marks each function that may call a marked one.
  void markCallers(llvm::BitVector &Marked) const {
    llvm::SmallVector<unsigned, 8> Pending;
    for (unsigned Node : Marked.set_bits())
      Pending.push_back(Node);
    while (!Pending.empty())
      for (unsigned Caller : Callers[Pending.pop_back_val()])
        if (!Marked[Caller]) {
          Marked.set(Caller);
          Pending.push_back(Caller);
        }
  }

private:
  llvm::StringMap<unsigned> Nodes;
  std::vector<llvm::SmallVector<unsigned, 2>> Callers;
};

} // namespace

/// Reads on from the word `call`, and returns the name that is called.
static StringRef takeCallee(Lexer &Tokens) {
  while (Tokens.is(Token::Directive))
    Tokens.take();
  if (Tokens.consume("(")) {
    while (!Tokens.is(Token::End) && !Tokens.consume(")"))
      Tokens.take();
    Tokens.consume(",");
  }
  return Tokens.take();
}

/// The waits in a function's own body, whose calls are added to \p Graph.
static KernelWaits scanForWaits(StringRef Text, unsigned Node,
                                CallerGraph &Graph) {
  KernelWaits Waits;
  bool IsStraight = true, IsGuarded = false;
  for (Lexer Tokens(Text, Text); !Tokens.is(Token::End);) {
    const StringRef Word = Tokens.take();
    if (Word == "@" || Word == ";") {
      IsGuarded = Word == "@";
    } else if (Word == "griddepcontrol" && Tokens.is(".wait")) {
      Waits.MayWait = true;
      Waits.AlwaysWaits |= IsStraight && !IsGuarded;
    } else if (Word == "call") {
      IsStraight = false;
      Graph.addCall(Node, takeCallee(Tokens));
    } else if (Word == ":" || Word == "bra" || Word == "brx" ||
               Word == "exit" || Word == "ret") {
      IsStraight = false;
    }
  }
  return Waits;
}

llvm::StringMap<KernelWaits> findWaits(const Module &M) {
  llvm::StringMap<KernelWaits> Result;
  if (!M.Source.contains("griddepcontrol"))
    return Result;
  CallerGraph Graph(M);
  llvm::BitVector May(Graph.size()), Always(Graph.size());
  for (unsigned Node = 0; Node < M.Functions.size(); ++Node) {
    const Function &F = M.Functions[Node];
    const KernelWaits Own = scanForWaits(F.Body, Node, Graph);
    May[Node] = Own.MayWait;
    // Syntax that is not known here may lead around the wait.
    Always[Node] =
        Own.AlwaysWaits && !llvm::errorToBool(parseBody(M, F).takeError());
  }
  Graph.markCallers(May);
  for (unsigned Node = 0; Node < M.Functions.size(); ++Node)
    if (May[Node] && M.Functions[Node].IsEntry)
      Result[M.Functions[Node].Name] = {true, Always[Node]};
  return Result;
}

namespace {

/// An instruction that bears on whether a load may follow a store.
struct OrderedStep {
  enum KindTy { Load, Store, Call, Branch } Kind;
  size_t Position;
  /// A callee's node, or the position that is branched to.
  size_t Target = 0;
};

} // namespace

/// Whether a load may follow a store. \p Loads and \p Stores say which callees
/// may do each.
static bool loadsAfterStore(llvm::ArrayRef<OrderedStep> Steps,
                            const llvm::BitVector &Loads,
                            const llvm::BitVector &Stores) {
  auto Does = [](const OrderedStep &S, OrderedStep::KindTy Kind,
                 const llvm::BitVector &Callees) {
    return S.Kind == Kind || (S.Kind == OrderedStep::Call && Callees[S.Target]);
  };
  const auto *First = llvm::find_if(Steps, [&](const OrderedStep &S) {
    return Does(S, OrderedStep::Store, Stores);
  });
  if (First == Steps.end())
    return false;
  // All from here on may follow the store. A backward branch adds to that.
  size_t From = First->Position + 1;
  for (const OrderedStep &S : llvm::reverse(Steps)) {
    if (S.Position < From)
      break;
    if (Does(S, OrderedStep::Load, Loads))
      return true;
    if (S.Kind == OrderedStep::Branch)
      From = std::min(From, S.Target);
  }
  return false;
}

static llvm::StringSet<>
findSlowedKernels(const Module &M, const CallerGraph &Graph,
                  llvm::ArrayRef<std::vector<OrderedStep>> Steps) {
  llvm::BitVector Loads(Graph.size()), Stores(Loads), Slowed(Loads);
  for (unsigned Node = 0; Node < Steps.size(); ++Node)
    for (const OrderedStep &S : Steps[Node])
      if (S.Kind == OrderedStep::Load || S.Kind == OrderedStep::Store)
        (S.Kind == OrderedStep::Load ? Loads : Stores).set(Node);
  Graph.markCallers(Loads);
  Graph.markCallers(Stores);
  for (unsigned Node = 0; Node < Steps.size(); ++Node)
    Slowed[Node] = loadsAfterStore(Steps[Node], Loads, Stores);
  Graph.markCallers(Slowed);

  llvm::StringSet<> Names;
  for (unsigned Node = 0; Node < Steps.size(); ++Node)
    if (Slowed[Node] && M.Functions[Node].IsEntry)
      Names.insert(M.Functions[Node].Name);
  return Names;
}

/// Returns whether \p I was a non-coherent load. An ordinary load takes all the
/// cache operators and hints that such a one does.
static bool makeCoherent(const Instruction &I, SourceEditor &Editor) {
  if (I.Opcode == "ldu") {
    Editor.replace(I.Opcode, "ld");
    return true;
  }
  const auto *Found = llvm::find(I.Modifiers, ".nc");
  if (I.Opcode != "ld" || Found == I.Modifiers.end())
    return false;
  Editor.replace(*Found, "");
  return true;
}

/// Makes the loads of a body coherent, and adds its calls to \p Graph.
static std::vector<OrderedStep> rewriteLoads(const Body &B, unsigned Node,
                                             CallerGraph &Graph,
                                             SourceEditor &Editor) {
  // An indirect branch is taken to go to the start, and a label that several
  // blocks define to be the first of them.
  llvm::StringMap<size_t> Labels;
  for (const Scope &S : B.Scopes)
    for (const Label &L : S.Labels)
      Labels.try_emplace(L.Name, L.Position);
  auto IsStore = [](const MemoryUse &Use) {
    return Use.IsWrite && Use.mayBeGlobal();
  };

  std::vector<OrderedStep> Steps;
  for (size_t Position = 0; Position < B.Instructions.size(); ++Position) {
    const Instruction &I = B.Instructions[Position];
    const auto Named = llvm::find_if(
        I.Operands, [](const Operand &O) { return O.Kind == Operand::Name; });
    const StringRef Name = Named == I.Operands.end() ? "" : Named->Text;
    if (makeCoherent(I, Editor)) {
      Steps.push_back({OrderedStep::Load, Position});
    } else if (I.Opcode == "call") {
      Graph.addCall(Node, Name);
      Steps.push_back({OrderedStep::Call, Position, Graph.getNode(Name)});
    } else if (I.Opcode == "bra" || I.Opcode == "brx") {
      Steps.push_back({OrderedStep::Branch, Position, Labels.lookup(Name)});
    } else if (const auto Uses = findMemoryUses(I);
               Uses && llvm::any_of(*Uses, IsStore)) {
      Steps.push_back({OrderedStep::Store, Position});
    }
  }
  return Steps;
}

/// Whether a thread may tell by \p I how far others have come.
static bool mayMeetOtherThreads(const Instruction &I) {
  static constexpr llvm::StringLiteral Opcodes[] = {
      "activemask", "atom",   "bar",  "barrier",
      "fence",      "membar", "shfl", "vote"};
  return llvm::is_contained(Opcodes, I.Opcode) || hasModifier(I, ".volatile") ||
         hasModifier(I, ".shared") || hasModifier(I, ".shared::cta");
}

static bool forbidsRaising(const Module &M, const Instruction &I) {
  // Code for targets before sm_70 may rely on a warp's running in step.
  if (M.TheTarget.Major < 7 && mayMeetOtherThreads(I))
    return true;
  // Texture caches are not coherent, and no ordinary load can stand in.
  static constexpr llvm::StringLiteral Cached[] = {"tex", "tld4", "suld",
                                                   "sust", "sured"};
  if (llvm::is_contained(Cached, I.Opcode))
    return true;
  // Later versions of the ISA dropped these forms.
  if (I.Opcode == "shfl" || I.Opcode == "vote")
    return !hasModifier(I, ".sync");
  return I.Opcode == "wmma" && M.getISAVersion() < std::pair(6U, 5U);
}

/// Whether the first .target is the one in force, and so the only one.
static bool hasOneTarget(const Module &M) {
  Lexer Tokens(M.Source, M.Source);
  while (!Tokens.is(Token::End) && !Tokens.consume(".target"))
    Tokens.take();
  do {
    if (Tokens.take().data() == M.TheTarget.Name.data())
      return true;
  } while (Tokens.consume(","));
  return false;
}

static std::string makeWaitPrologue(unsigned MaxTriggeringBlocks) {
  std::string Text = " griddepcontrol.wait;";
  if (!MaxTriggeringBlocks)
    return Text;
  // A grid's y and z are below 2^16, so their product fits in 32 bits.
  return Text +
         " { .reg .b32 %se_x, %se_y, %se_z; .reg .b64 %se_blocks;"
         " .reg .pred %se_few; mov.u32 %se_x, %nctaid.x;"
         " mov.u32 %se_y, %nctaid.y; mov.u32 %se_z, %nctaid.z;"
         " mul.lo.u32 %se_y, %se_y, %se_z;"
         " mul.wide.u32 %se_blocks, %se_x, %se_y;"
         " setp.le.u64 %se_few, %se_blocks, " +
         std::to_string(MaxTriggeringBlocks) +
         "; @%se_few griddepcontrol.launch_dependents; }";
}

std::optional<OverlappedModule> insertWaits(const Module &M,
                                            unsigned MaxTriggeringBlocks) {
  // Targets before sm_20 round in other ways.
  if (M.TheTarget.Major < 2 || M.AddressBits != 64 || !hasOneTarget(M))
    return std::nullopt;
  SourceEditor Editor(M.Source);
  if (M.getISAVersion() < std::pair(7U, 8U))
    Editor.replace(M.Version, "7.8");
  if (M.TheTarget.Major < 9)
    Editor.replace(M.TheTarget.Name, "sm_90");

  const std::string Prologue = makeWaitPrologue(MaxTriggeringBlocks);
  CallerGraph Graph(M);
  std::vector<std::vector<OrderedStep>> Steps;
  for (const Function &F : M.Functions) {
    Expected<Body> B = parseBody(M, F);
    if (!B) {
      llvm::consumeError(B.takeError());
      return std::nullopt;
    }
    for (const Instruction &I : B->Instructions)
      if (forbidsRaising(M, I))
        return std::nullopt;
    if (F.IsEntry && !F.Body.empty())
      Editor.replace(F.Body.substr(1, 0), Prologue);
    Steps.push_back(rewriteLoads(*B, Steps.size(), Graph, Editor));
  }
  return OverlappedModule{Editor.finish(), findSlowedKernels(M, Graph, Steps)};
}

} // namespace streamexecutor::ptx
