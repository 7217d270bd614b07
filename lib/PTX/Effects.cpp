//===- Effects.cpp - The memory that a kernel may touch -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Effects.h"
#include "PTX/AddressFlow.h"
#include "llvm/ADT/DenseMap.h"
#include <map>

using llvm::SmallBitVector;
using llvm::StringRef;

namespace streamexecutor::ptx {

namespace {

/// The graphs of a kernel and its callees, joined into one. All calls of a
/// function share its nodes.
class OriginSolver {
public:
  using Rule = AddressFlow::Rule;

  struct Value {
    /// The parameters whose buffers it may derive from.
    SmallBitVector Buffers;
    uint8_t Origins = 0;

    bool mayBeAddress() const {
      return Buffers.any() || (Origins & (FromVariable | FromPrivate));
    }
  };

  explicit OriginSolver(size_t ParameterCount)
      : ParameterCount(ParameterCount) {}

  Value &operator[](unsigned Node) { return Values[Node]; }

  /// Returns the number that the first node of \p Flow has here.
  unsigned addFunction(const AddressFlow &Flow) {
    const unsigned Base = Values.size();
    for (uint8_t Start : Flow.Start)
      Values.push_back({SmallBitVector(ParameterCount), Start});
    for (const Rule &R : Flow.Rules)
      Rules.push_back({R.Kind, Base + R.To, Base + R.A, Base + R.B});
    return Base;
  }

  void addCopy(unsigned To, unsigned From) {
    Rules.push_back({Rule::Copy, To, From, From});
  }

  /// Values only grow, so a node is revisited at most once for each of its
  /// bits.
  void solve() {
    std::vector<llvm::SmallVector<const Rule *, 2>> Readers(Values.size());
    std::vector<unsigned> Changed;
    for (const Rule &R : Rules) {
      Readers[R.A].push_back(&R);
      if (R.B != R.A)
        Readers[R.B].push_back(&R);
      if (apply(R))
        Changed.push_back(R.To);
    }
    while (!Changed.empty()) {
      const unsigned Node = Changed.back();
      Changed.pop_back();
      for (const Rule *R : Readers[Node])
        if (apply(*R))
          Changed.push_back(R->To);
    }
  }

private:
  /// Returns whether the rule's result grew.
  bool apply(const Rule &R) {
    const Value &A = Values[R.A], &B = Values[R.B];
    uint8_t Origins = A.Origins | B.Origins;
    if (R.Kind == Rule::Scale) {
      Origins &= ~(FromOpaque | FromDistance);
    } else if (R.Kind == Rule::Add) {
      Origins &= ~FromPlain | (A.Origins & B.Origins);
    } else if (R.Kind == Rule::Subtract) {
      Origins &= ~FromPlain | A.Origins;
      if (B.mayBeAddress())
        Origins |= FromPlain | (A.Origins & FromPlain ? FromDisplaced : 0);
      if (B.Origins & FromOpaque)
        Origins |= FromDistance;
    }
    Value &To = Values[R.To];
    if (!(Origins & ~To.Origins) && !A.Buffers.test(To.Buffers) &&
        !B.Buffers.test(To.Buffers))
      return false;
    To.Origins |= Origins;
    To.Buffers |= A.Buffers;
    To.Buffers |= B.Buffers;
    return true;
  }

  size_t ParameterCount;
  std::vector<Value> Values;
  std::vector<Rule> Rules;
};

/// A function that a kernel may run, and its first node in the solver.
struct ReachedFlow {
  const AddressFlow *Flow;
  unsigned Base;
};

} // namespace

struct EffectFinder::Index {
  explicit Index(const Module &M) : M(M), Symbols(indexSymbols(M)) {}

  /// Null if the function cannot be followed.
  const AddressFlow *getFlow(const Function &F) {
    const auto [Entry, IsNew] = Flows.try_emplace(&F);
    std::optional<AddressFlow> &Flow = Entry->second;
    if (IsNew)
      Flow = traceAddresses(M, F, Symbols);
    return Flow ? &*Flow : nullptr;
  }

  /// Adds \p Kernel, and then its callees, to \p Solver. Gives none if one
  /// cannot be followed. Sets \p CallsOutside if one calls an external
  /// function.
  std::vector<ReachedFlow> link(const Function &Kernel, OriginSolver &Solver,
                                bool &CallsOutside);

  const Module &M;
  const llvm::StringMap<ModuleSymbol> Symbols;
  std::map<const Function *, std::optional<AddressFlow>> Flows;
};

std::vector<ReachedFlow> EffectFinder::Index::link(const Function &Kernel,
                                                   OriginSolver &Solver,
                                                   bool &CallsOutside) {
  std::vector<ReachedFlow> Reached;
  llvm::DenseMap<const Function *, unsigned> Bases;
  auto Reach = [&](const Function &F) {
    const AddressFlow *Flow = getFlow(F);
    if (!Flow || Flow->MayRunAnything)
      return false;
    if (!Bases.count(&F))
      Reached.push_back({Flow, Bases[&F] = Solver.addFunction(*Flow)});
    return true;
  };
  if (!Reach(Kernel))
    return {};
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const auto [Flow, Base] = Reached[Next];
    for (const AddressFlow::Call &C : Flow->Calls) {
      const Function *Callee = Symbols.lookup(C.Callee).Definition;
      // A failed assertion ends the context, so nothing can race with it.
      if (!Callee && C.Callee == "__assertfail")
        continue;
      if (!Callee) {
        CallsOutside = true;
        for (unsigned Argument : C.Arguments)
          Solver.addCopy(Base + AddressFlow::Escaped, Base + Argument);
        continue;
      }
      if (Callee->IsEntry || C.Arguments.size() != Callee->Parameters.size() ||
          C.Results.size() != Callee->Results.size() || !Reach(*Callee))
        return {};
      unsigned Node = Bases[Callee] + AddressFlow::FirstParameter;
      for (unsigned Argument : C.Arguments)
        Solver.addCopy(Node++, Base + Argument);
      for (unsigned Result : C.Results)
        Solver.addCopy(Base + Result, Node++);
    }
  }
  return Reached;
}

static void addEffects(const ReachedFlow &F, OriginSolver &Solver, Effects &E) {
  E.IsUnknown |= F.Flow->HasUnknownInstruction;
  E.NamesVariables |= F.Flow->NamesVariables;
  E.MayChangeVariables |= F.Flow->NamesStoredAddress;

  const OriginSolver::Value &Escaped = Solver[F.Base + AddressFlow::Escaped];
  E.Written |= Escaped.Buffers;
  E.MayChangeVariables |= (Escaped.Origins & FromVariable) != 0;

  for (const AddressFlow::Access &A : F.Flow->Accesses) {
    const OriginSolver::Value &Address = Solver[F.Base + A.Address];
    const unsigned Unproved = FromPlain | FromDisplaced | FromDistance |
                              (A.IsGeneric ? 0 : FromPrivate);
    E.IsUnknown |= !Address.mayBeAddress() || (Address.Origins & Unproved);
    if (!A.IsWrite)
      continue;
    E.Written |= Address.Buffers;
    if (Address.Origins & FromVariable)
      E.IsUnknown = E.MayChangeVariables = true;
  }
}

static void findFloats(llvm::ArrayRef<ReachedFlow> Reached,
                       OriginSolver &Solver, Effects &E) {
  SmallBitVector Seen(E.Written.size());
  E.FloatBytes.resize(Seen.size());
  for (const auto &[Flow, Base] : Reached)
    for (const AddressFlow::Access &A : Flow->Accesses)
      for (const unsigned I : Solver[Base + A.Address].Buffers.set_bits()) {
        const bool Differs = Seen[I] && E.FloatBytes[I] != A.FloatBytes;
        E.FloatBytes[I] = Differs ? 0 : A.FloatBytes;
        Seen.set(I);
      }
}

EffectFinder::EffectFinder(const Module &M)
    : TheIndex(std::make_unique<Index>(M)) {}

EffectFinder::~EffectFinder() = default;

Effects EffectFinder::find(StringRef Kernel, const SmallBitVector &IsBuffer) {
  const Function *F = TheIndex->Symbols.lookup(Kernel).Definition;
  Effects E;
  OriginSolver Solver(IsBuffer.size());
  std::vector<ReachedFlow> Reached;
  if (F && F->IsEntry && F->Parameters.size() == IsBuffer.size())
    Reached = TheIndex->link(*F, Solver, E.IsUnknown);
  if (Reached.empty())
    return {IsBuffer, true, true, true};

  for (unsigned I = 0; I < IsBuffer.size(); ++I) {
    OriginSolver::Value &Parameter = Solver[AddressFlow::FirstParameter + I];
    if (IsBuffer[I])
      Parameter.Buffers.set(I);
    else
      Parameter.Origins |= FromPlain | FromOpaque;
  }
  Solver.solve();

  E.Written.resize(IsBuffer.size());
  for (const ReachedFlow &Each : Reached)
    addEffects(Each, Solver, E);
  findFloats(Reached, Solver, E);
  if (E.IsUnknown)
    E.Written = IsBuffer;
  return E;
}

} // namespace streamexecutor::ptx
