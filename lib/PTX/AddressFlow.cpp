//===- AddressFlow.cpp - How addresses move through a function ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/AddressFlow.h"
#include "PTX/MemoryUse.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

static bool isDeviceVariable(const Variable &V) {
  return V.Where == Space::Global || V.Where == Space::Constant ||
         V.Where == Space::Texture;
}

llvm::StringMap<ModuleSymbol> indexSymbols(const Module &M) {
  llvm::StringMap<ModuleSymbol> Symbols;
  for (const Variable &V : M.Variables) {
    Symbols[V.Name].Declaration = &V;
    Symbols[V.Name].HoldsAddress |= V.HoldsAddress;
  }
  for (const Function &F : M.Functions)
    if (ModuleSymbol &Symbol = Symbols[F.Name]; !F.Body.empty())
      Symbol.Definition = &F;
  for (const auto &[Alias, Name] : M.Aliases) {
    const Function *Definition = Symbols.lookup(Name).Definition;
    Symbols[Alias].Definition = Definition;
  }
  return Symbols;
}

static bool isWhole(StringRef Type) {
  return Type == ".u64" || Type == ".s64" || Type == ".b64";
}

/// The node that stands for what \p I finds in memory.
static unsigned getLoaded(const Instruction &I) {
  return llvm::any_of(I.Modifiers, isWhole) || hasModifier(I, ".b128")
             ? AddressFlow::Opaque
             : AddressFlow::Plain;
}

static uint8_t getFloatBytes(const Instruction &I) {
  return hasModifier(I, ".f32") ? 4 : hasModifier(I, ".f64") ? 8 : 0;
}

/// Whether \p I works on whole addresses, and so can pass one on unharmed.
static bool keepsAddresses(const Instruction &I) {
  for (StringRef M : I.Modifiers)
    if (M == ".cc" || M == ".hi" || M == ".sat" || M == ".v2" || M == ".v4")
      return false;
  if (I.Opcode == "cvt")
    return llvm::all_of(I.Modifiers, isWhole);
  return llvm::any_of(I.Modifiers, isWhole) || hasModifier(I, ".wide");
}

namespace {

class AddressTracer {
public:
  AddressTracer(const Body &B, const llvm::StringMap<ModuleSymbol> &Symbols)
      : B(B), Symbols(Symbols) {}

  std::optional<AddressFlow> trace(const Function &F) {
    for (const std::vector<Variable> *List : {&F.Parameters, &F.Results})
      for (const Variable &V : *List) {
        Nodes[{&V, 0}] = addNode(0);
        if (V.NameCount || !declare(V, 0))
          return std::nullopt;
      }
    for (unsigned Index = 0; Index < B.Scopes.size(); ++Index)
      for (const Variable &V : B.Scopes[Index].Variables)
        if (!declare(V, Index))
          return std::nullopt;
    for (const Instruction &I : B.Instructions) {
      CurrentScope = I.Scope;
      traceInstruction(I);
    }
    markUnassigned(F.Parameters.size());
    return std::move(Flow);
  }

private:
  using Rule = AddressFlow::Rule;

  /// A name that the function declares, if Declaration is not null.
  struct Local {
    const Variable *Declaration = nullptr;
    unsigned Node = AddressFlow::Plain;

    bool isIn(Space Where) const {
      return Declaration && Declaration->Where == Where;
    }
  };

  bool declare(const Variable &V, unsigned In) {
    // With %r1<5>, it is unclear where the number of %r12 begins.
    if (V.NameCount && llvm::isDigit(V.Name.back()))
      return false;
    return (V.NameCount ? Ranges : Names).try_emplace({In, V.Name}, &V).second;
  }

  unsigned addNode(uint8_t Start) {
    Flow.Start.push_back(Start);
    return Flow.Start.size() - 1;
  }

  void copy(unsigned To, unsigned From) {
    Flow.Rules.push_back({Rule::Copy, To, From, From});
  }

  void markUnassigned(size_t ParameterCount) {
    std::vector<bool> IsAssigned(Flow.Start.size());
    for (const Rule &R : Flow.Rules)
      IsAssigned[R.To] = true;
    for (const AddressFlow::Call &C : Flow.Calls)
      for (unsigned Result : C.Results)
        IsAssigned[Result] = true;
    for (size_t Node = AddressFlow::FirstParameter + ParameterCount;
         Node < Flow.Start.size(); ++Node)
      if (!IsAssigned[Node] && !Flow.Start[Node])
        Flow.Start[Node] = FromPlain;
  }

  Local findLocal(const Operand &O) {
    if (O.Kind != Operand::Name || O.IsMinus)
      return {};
    const StringRef Stem = O.Text.rtrim("0123456789");
    uint64_t Number = 0;
    const bool HasNumber = !O.Text.substr(Stem.size()).getAsInteger(10, Number);
    // A declaration hides another only from where it stands.
    auto IsVisible = [&](const Variable *V) {
      return V && V->Name.data() < O.Text.data();
    };
    auto Find = [&](const Variable *V, uint64_t Index) {
      unsigned &Node = Nodes[{V, Index}];
      if (!Node)
        Node = addNode(0);
      return Local{V, Node};
    };
    for (unsigned In = CurrentScope;; In = B.Scopes[In].Parent) {
      if (const Variable *V = Names.lookup({In, O.Text}); IsVisible(V))
        return Find(V, 0);
      if (const Variable *V = Ranges.lookup({In, Stem});
          HasNumber && IsVisible(V) && Number < V->NameCount.value_or(0))
        return Find(V, Number);
      if (In == 0)
        return {};
    }
  }

  unsigned readAddressOf(const Variable &V, bool HoldsAddress) {
    if (!isDeviceVariable(V))
      return AddressFlow::Plain;
    Flow.NamesVariables = true;
    Flow.NamesStoredAddress |= HoldsAddress;
    return addNode(FromVariable);
  }

  unsigned readName(const Operand &O) {
    const Local L = findLocal(O);
    if (L.isIn(Space::Register))
      return L.Node;
    if (L.isIn(Space::Parameter)) {
      // Through its address, a parameter may be read or replaced unseen.
      copy(AddressFlow::Escaped, L.Node);
      copy(L.Node, AddressFlow::Plain);
      return AddressFlow::Plain;
    }
    if (L.Declaration)
      return readAddressOf(*L.Declaration, L.Declaration->HoldsAddress);
    auto Found = Symbols.find(O.Text);
    if (Found == Symbols.end())
      Found = Symbols.find(O.Text.rtrim("0123456789"));
    if (Found == Symbols.end())
      return AddressFlow::Plain;
    if (const Variable *V = Found->second.Declaration;
        V && (V->NameCount || V->Name == O.Text))
      return readAddressOf(*V, Found->second.HoldsAddress);
    Flow.MayRunAnything |= Found->first() == O.Text;
    return AddressFlow::Plain;
  }

  unsigned read(const Operand &O) {
    if (O.Kind == Operand::Name && O.IsMinus) {
      Operand Positive = O;
      Positive.IsMinus = false;
      return combine(Rule::Subtract, AddressFlow::Plain, read(Positive));
    }
    const unsigned Whole =
        O.Kind == Operand::Name ? readName(O) : AddressFlow::Plain;
    if (O.Parts.empty())
      return Whole;
    const unsigned Mixed = mix(O.Parts);
    copy(Mixed, Whole);
    copy(Mixed, AddressFlow::Opaque);
    return Mixed;
  }

  /// A plain value that derives from all of \p Operands.
  unsigned mix(llvm::ArrayRef<Operand> Operands) {
    const unsigned Node = addNode(FromPlain);
    for (const Operand &O : Operands) {
      const unsigned From = read(O);
      Flow.Rules.push_back({Rule::Scale, Node, From, From});
    }
    return Node;
  }

  unsigned combine(Rule::KindTy Kind, unsigned Left, unsigned Right) {
    const unsigned Node = addNode(0);
    Flow.Rules.push_back({Kind, Node, Left, Right});
    return Node;
  }

  void assign(const Operand &O, unsigned Value) {
    if (const Local L = findLocal(O); L.isIn(Space::Register)) {
      if (L.Declaration->Element.Kind != Type::Predicate)
        copy(L.Node, Value);
    } else if (O.Kind == Operand::Name && O.Text != "_") {
      copy(AddressFlow::Escaped, Value);
    }
    for (const Operand &Part : O.Parts) {
      assign(Part, Value);
      assign(Part, AddressFlow::Plain);
    }
  }

  /// The result of an instruction that touches no memory.
  unsigned compute(const Instruction &I) {
    const StringRef Op = I.Opcode;
    const auto In = llvm::ArrayRef<Operand>(I.Operands).drop_front();
    const bool HasMask = In.size() == 2 && In[1].Kind == Operand::Integer;
    constexpr uint64_t LowBits = 0xffff;
    // The low bits of an address say only how it is aligned.
    if (Op == "and" && HasMask && In[1].Bits <= LowBits) {
      read(In[0]);
      return AddressFlow::Plain;
    }
    if ((Op == "neg" || Op == "not") && In.size() == 1)
      return combine(Rule::Subtract, AddressFlow::Plain, read(In[0]));
    if ((Op == "sub" || Op == "subc") && In.size() == 2)
      return combine(Rule::Subtract,
                     Op == "sub" && keepsAddresses(I) ? read(In[0])
                                                      : mix(In[0]),
                     read(In[1]));
    if (In.empty() || !keepsAddresses(I))
      return mix(In);

    if (Op == "cvta" && !hasModifier(I, ".global") &&
        !hasModifier(I, ".const")) {
      const std::optional<Space> From = parseSpace(I.Modifiers[0]);
      if (From != Space::Local && From != Space::Shared)
        return mix(In);
      return combine(Rule::Add, addNode(FromPrivate), mix(In));
    }
    if (Op == "mov" || Op == "cvt" || Op == "cvta" ||
        (Op == "and" && HasMask && ~In[1].Bits <= LowBits) ||
        (Op == "or" && HasMask && In[1].Bits <= LowBits))
      return read(In[0]);
    if ((Op == "selp" || Op == "slct") && In.size() == 3) {
      const unsigned First = read(In[0]);
      return combine(Rule::Copy, First, read(In[1]));
    }
    if ((Op == "add" && In.size() == 2) || (Op == "mad" && In.size() == 3)) {
      const unsigned First = Op == "add" ? read(In[0]) : mix(In.drop_back());
      return combine(Rule::Add, First, read(In.back()));
    }
    return mix(In);
  }

  /// Follows a value through a named parameter. False if \p I does not do that.
  bool traceParameter(const Instruction &I, const MemoryUse &Use) {
    const Local L = findLocal(*Use.Address);
    if (Use.Where != Space::Parameter || !L.isIn(Space::Parameter) ||
        I.Operands.size() != 2 || (I.Opcode != "ld" && I.Opcode != "st"))
      return false;
    unsigned Value = Use.IsWrite ? read(I.Operands[1]) : L.Node;
    if (!keepsAddresses(I) || Use.Address->Bits || !Use.Address->Parts.empty())
      Value =
          combine(Rule::Copy, combine(Rule::Scale, Value, Value), getLoaded(I));
    if (Use.IsWrite)
      copy(L.Node, Value);
    else
      assign(I.Operands[0], Value);
    return true;
  }

  void traceMemory(const Instruction &I, llvm::ArrayRef<MemoryUse> Uses) {
    if (traceParameter(I, Uses[0]))
      return;
    for (const MemoryUse &Use : Uses)
      if (const unsigned Address = read(*Use.Address); Use.mayBeGlobal())
        Flow.Accesses.push_back({Address, Use.IsWrite,
                                 Use.Where == Space::Generic,
                                 getFloatBytes(I)});
    if (I.Operands[0].Kind != Operand::Address)
      assign(I.Operands[0], getLoaded(I));
    for (const Operand &O : llvm::drop_begin(I.Operands))
      if (O.Kind != Operand::Address)
        copy(AddressFlow::Escaped, read(O));
  }

  void traceCall(const Instruction &I) {
    AddressFlow::Call C;
    for (const Operand &O : I.Operands) {
      if (O.Kind != Operand::List) {
        // Only an indirect call has a second name, that of its prototype.
        Flow.MayRunAnything |= !C.Callee.empty() || findLocal(O).Declaration;
        C.Callee = O.Text;
        continue;
      }
      for (const Operand &Part : O.Parts) {
        const Local L = findLocal(Part);
        unsigned Node = L.Node;
        if (!L.isIn(Space::Parameter) && C.Callee.empty())
          assign(Part, Node = addNode(0));
        else if (!L.isIn(Space::Parameter))
          Node = read(Part);
        (C.Callee.empty() ? C.Results : C.Arguments).push_back(Node);
      }
    }
    Flow.Calls.push_back(std::move(C));
  }

  void traceInstruction(const Instruction &I) {
    if (I.Opcode == "call")
      return traceCall(I);
    const auto Uses = findMemoryUses(I);
    if (!Uses) {
      Flow.HasUnknownInstruction = true;
      copy(AddressFlow::Escaped, mix(I.Operands));
    } else if (!Uses->empty()) {
      traceMemory(I, *Uses);
    } else if (!I.Operands.empty() && I.Opcode != "brx") {
      if (I.Operands[0].Kind == Operand::Address)
        read(I.Operands[0]);
      else
        assign(I.Operands[0], compute(I));
    }
  }

  const Body &B;
  const llvm::StringMap<ModuleSymbol> &Symbols;
  /// By scope and name. Ranges are declarations such as %r<8>.
  llvm::DenseMap<std::pair<unsigned, StringRef>, const Variable *> Names,
      Ranges;
  /// By declaration and number within it.
  llvm::DenseMap<std::pair<const Variable *, uint64_t>, unsigned> Nodes;
  unsigned CurrentScope = 0;
  AddressFlow Flow;
};

} // namespace

std::optional<AddressFlow>
traceAddresses(const Module &M, const Function &F,
               const llvm::StringMap<ModuleSymbol> &Symbols) {
  if (F.HasParametersInBody)
    return std::nullopt;
  Expected<Body> B = parseBody(M, F);
  if (B)
    return AddressTracer(*B, Symbols).trace(F);
  llvm::consumeError(B.takeError());
  return std::nullopt;
}

} // namespace streamexecutor::ptx
