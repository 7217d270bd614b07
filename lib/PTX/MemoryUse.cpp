//===- MemoryUse.cpp - What an instruction does to memory -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/MemoryUse.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

namespace {
enum class OpcodeRole { Unknown, Computes, Hints, Loads, Stores, Copies };
} // namespace

static constexpr std::pair<OpcodeRole, llvm::StringLiteral> OpcodeRoles[] = {
    {OpcodeRole::Computes,
     "abs activemask add addc alloca and bar barrier bfe bfi bfind bmsk bra "
     "brev brkpt brx clz cnot copysign cos cvt cvta div dp2a dp4a elect ex2 "
     "exit fence fma fns getctarank griddepcontrol isspacep lg2 lop3 mad mad24 "
     "madc mapa match max membar min mma mov movmatrix mul mul24 nanosleep neg "
     "not or pmevent popc prmt rcp redux rem ret rsqrt sad selp set setmaxnreg "
     "setp shf shfl shl shr sin slct sqrt stackrestore stacksave sub subc "
     "szext tanh testp trap vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 "
     "vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 "
     "vset4 vshl vshr vsub vsub2 vsub4 wgmma wmma xor"},
    {OpcodeRole::Hints, "applypriority createpolicy prefetch prefetchu"},
    {OpcodeRole::Loads, "ld ldmatrix ldu"},
    {OpcodeRole::Stores, "atom discard mbarrier multimem red st stmatrix"},
    {OpcodeRole::Copies, "cp"},
};

bool hasModifier(const Instruction &I, StringRef Modifier) {
  return llvm::is_contained(I.Modifiers, Modifier);
}

static OpcodeRole getOpcodeRole(const Instruction &I) {
  static const auto Roles = [] {
    llvm::StringMap<OpcodeRole> Result;
    for (const auto &[Role, Names] : OpcodeRoles)
      for (StringRef Rest = Names; !Rest.empty(); Rest = Rest.split(' ').second)
        Result[Rest.split(' ').first] = Role;
    return Result;
  }();
  auto HasAny = [&](std::initializer_list<StringRef> Modifiers) {
    return llvm::any_of(Modifiers,
                        [&](StringRef M) { return hasModifier(I, M); });
  };
  const OpcodeRole Role = Roles.lookup(I.Opcode);
  if (I.Opcode == "wmma" && !hasModifier(I, ".mma"))
    return hasModifier(I, ".load") ? OpcodeRole::Loads : OpcodeRole::Stores;
  if (Role != OpcodeRole::Stores && Role != OpcodeRole::Copies)
    return Role;
  if (hasModifier(I, ".tensor"))
    return OpcodeRole::Unknown;
  if (hasModifier(I, ".prefetch"))
    return OpcodeRole::Hints;
  if (HasAny({".commit_group", ".wait_group", ".wait_all", ".pending_count"}))
    return OpcodeRole::Computes;
  return hasModifier(I, ".ld_reduce") ? OpcodeRole::Loads : Role;
}

std::optional<llvm::SmallVector<MemoryUse, 2>>
findMemoryUses(const Instruction &I) {
  llvm::SmallVector<MemoryUse, 2> Uses;
  const OpcodeRole Role = getOpcodeRole(I);
  if (Role == OpcodeRole::Unknown)
    return std::nullopt;
  if (Role == OpcodeRole::Hints)
    return Uses;

  llvm::SmallVector<Space, 2> Spaces;
  for (StringRef Modifier : I.Modifiers)
    if (const std::optional<Space> Where = parseSpace(Modifier))
      Spaces.push_back(*Where);
  if (Spaces.empty())
    Spaces.push_back(Space::Generic);

  // A copy has a destination, a source, and then perhaps a barrier, which is in
  // the destination's space.
  for (const Operand &O : I.Operands) {
    if (O.Kind != Operand::Address)
      continue;
    const size_t Index = Uses.size();
    const Space Where = Spaces[Index < Spaces.size() ? Index : 0];
    if (O.Parts.size() != 1 || Where == Space::Texture)
      return std::nullopt;
    const bool IsRead =
        Role == OpcodeRole::Loads || (Role == OpcodeRole::Copies && Index == 1);
    Uses.push_back({&O.Parts.front(), Where, !IsRead});
  }
  if (Uses.empty() != (Role == OpcodeRole::Computes))
    return std::nullopt;
  return Uses;
}

} // namespace streamexecutor::ptx
