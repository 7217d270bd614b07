//===- Clock.cpp - What has happened before a thread ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Clock.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace streamexecutor::ptxcpu {

Clock::NodeRef Clock::makeNode(uint64_t First, unsigned Bits, Tick Floor,
                               NodeRef Low, NodeRef High) {
  auto FillsItsHalf = [&](const NodeRef &N) {
    return N && N->Bits + 1 == Bits;
  };
  if (FillsItsHalf(Low) && FillsItsHalf(High))
    Floor = std::max(Floor, std::min(Low->Floor, High->Floor));

  auto *Made = new Node(First, Bits, Floor);
  for (NodeRef *Half : {&Low, &High})
    if (*Half && (*Half)->Ceiling > Floor) {
      Made->Ceiling = std::max(Made->Ceiling, (*Half)->Ceiling);
      Made->Halves[Half == &High] = std::move(*Half);
    }
  return Made;
}

Clock Clock::ofRange(uint64_t First, unsigned Bits, Tick Before) {
  Clock Made;
  Made.Root = makeNode(First, Bits, Before, nullptr, nullptr);
  return Made;
}

Clock Clock::ofLanes(uint64_t First, uint32_t Lanes, Tick Before) {
  Clock Made;
  for (uint64_t Rest = Lanes; Rest;) {
    const unsigned Lane = __builtin_ctzll(Rest),
                   Length = __builtin_ctzll(~(Rest >> Lane)),
                   Bits = std::min<unsigned>(llvm::Log2_32(Length),
                                             __builtin_ctz(Lane | 32));
    Made.join(ofRange(First + Lane, Bits, Before));
    Rest &= UINT64_MAX << (Lane + (1U << Bits));
  }
  return Made;
}

Clock::NodeRef Clock::join(const NodeRef &A, const NodeRef &B) {
  if (!A || !B || A == B)
    return A ? A : B;
  if (A->Bits < B->Bits)
    return join(B, A);
  if (!A->covers(B->First)) {
    const unsigned Bits = llvm::Log2_64(A->First ^ B->First) + 1;
    const bool IsAFirst = A->First < B->First;
    return makeNode(A->First >> Bits << Bits, Bits, 0, IsAFirst ? A : B,
                    IsAFirst ? B : A);
  }
  if (A->Floor >= B->Ceiling)
    return A;

  NodeRef Halves[] = {A->Halves[0], A->Halves[1]};
  Tick Floor = A->Floor;
  auto IsSameAs = [&](const NodeRef &N) {
    return Floor == N->Floor && Halves[0] == N->Halves[0] &&
           Halves[1] == N->Halves[1];
  };
  if (A->Bits > B->Bits) {
    NodeRef &Half = Halves[A->getHalf(B->First)];
    Half = join(Half, B);
  } else {
    if (B->Floor >= A->Ceiling)
      return B;
    Floor = std::max(Floor, B->Floor);
    for (int I = 0; I < 2; ++I)
      Halves[I] = join(Halves[I], B->Halves[I]);
    if (IsSameAs(B))
      return B;
  }
  return IsSameAs(A) ? A
                     : makeNode(A->First, A->Bits, Floor, std::move(Halves[0]),
                                std::move(Halves[1]));
}

} // namespace streamexecutor::ptxcpu
