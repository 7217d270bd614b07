//===- KernelCases.cpp - Faults that one launch holds ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Hazards/Case.h"

namespace streamexecutor::hazards {
namespace {

template <unsigned Mask> unsigned swapped(unsigned I) {
  return input(I ^ Mask);
}
template <unsigned Value> unsigned allAre(unsigned) { return Value; }
template <unsigned Value> unsigned firstIs(unsigned I) { return I ? 0 : Value; }
template <unsigned Count> unsigned summed(unsigned) {
  return 7 * Count * (Count - 1) / 2 + Count;
}
unsigned lowByte(unsigned I) { return input(I) & 0xFF; }
unsigned twoTiles(unsigned I) { return input(63 - I) + input(127 - I); }
unsigned handedOver(unsigned I) { return I == 41 ? input(5) : 0; }

LaunchConfig oneBlock(unsigned Threads) { return {Threads, 1}; }
LaunchConfig warpBlocks(unsigned Blocks) { return {32, Blocks}; }

struct KernelCase {
  const char *Name, *Kind, *Fault;
  Answer Right = input;
  LaunchConfig Config = oneBlock(64);
  Scope Where = Scope::Kernel;
};

void addFile(std::vector<Case> &Cases, const char *File,
             std::initializer_list<KernelCase> Kernels) {
  for (const KernelCase &K : Kernels)
    Cases.push_back({K.Name, K.Kind, K.Fault, K.Where, [File, K](Rig &R) {
                       R.launchAlone(File, K.Name, K.Config, K.Right);
                     }});
}

void addSharedRaces(std::vector<Case> &Cases) {
  addFile(
      Cases, "SharedRaces",
      {{"readAfterWrite", "race", "shared: read after write, no barrier",
        mirrored},
       {"writeAfterRead", "race", "shared: write after read, no barrier",
        twoTiles},
       {"writeAfterWrite", "race", "shared: write after write, no barrier",
        mirrored},
       {"oneWordForAll", "race", "shared: all threads store to one word",
        allAre<1>},
       {"onePairOfThreads", "race", "shared: only two threads race",
        handedOver},
       {"treeSum", "race", "shared: a reduction lacks one barrier", summed<128>,
        oneBlock(128)},
       {"missingSyncwarp", "race", "shared: no `__syncwarp`", swapped<1>,
        oneBlock(32)},
       {"narrowSyncwarp", "race", "shared: `__syncwarp` of half a warp",
        swapped<1>, oneBlock(32)},
       {"voteAsBarrier", "race", "shared: a vote in place of `__syncwarp`",
        swapped<1>, oneBlock(32)},
       {"volatileWarpSum", "race", "shared: volatile warp-synchronous sum",
        summed<32>, oneBlock(32)},
       {"loadDuringAtomics", "race", "shared: a load races with atomics",
        summed<64>},
       {"plainHistogram", "race", "shared: a histogram with no atomics",
        allAre<8>},
       {"otherNamedBarrier", "race", "shared: the writer is at another barrier",
        swapped<32>, oneBlock(128)},
       {"writeAfterArriving", "race", "shared: a write after `bar.arrive`"},
       {"neighboursByte", "race", "shared: a store covers a neighbour's byte",
        lowByte},
       {"relaxedSharedFlag", "race", "shared: a relaxed flag", handedOver},
       {"ldmatrixTooSoon", "race", "shared: `ldmatrix` with no barrier",
        swapped<28>, oneBlock(32)}});
}

void addGlobalRaces(std::vector<Case> &Cases) {
  addFile(
      Cases, "GlobalRaces",
      {{"globalWithinBlock", "race", "global: no barrier within a block",
        mirrored},
       {"blocksShareOutput", "race", "global: two blocks write the same words",
        input, warpBlocks(2)},
       {"barrierAcrossBlocks", "race", "global: `__syncthreads` between blocks",
        swapped<1>, warpBlocks(2)},
       {"plainCounter", "race", "global: a counter with no atomics", firstIs<4>,
        warpBlocks(4)},
       {"resetDuringAtomics", "race", "global: a store races with atomics",
        firstIs<4>, warpBlocks(4)},
       {"blockScopedAtomic", "race", "global: an atomic of block scope",
        firstIs<4>, warpBlocks(4)},
       {"sharedVariable", "race", "global: blocks share a `__device__` word",
        input, warpBlocks(2)},
       {"flagWithoutRelease", "race", "global: a flag with no release",
        handedOver, warpBlocks(2)},
       {"flagWithoutAcquire", "race", "global: a flag with no acquire",
        handedOver, warpBlocks(2)},
       {"blockScopedFence", "race", "global: a fence of block scope",
        handedOver, warpBlocks(2)},
       {"releaseForOthers", "race", "global: a release of another's write",
        handedOver, warpBlocks(2)},
       {"lastBlockSums", "race", "global: the last block sums, no fence",
        firstIs<4>, warpBlocks(4)},
       {"lockWithoutFences", "race", "global: a lock with no fences",
        firstIs<4>, warpBlocks(4)},
       {"missingGridSync", "race", "global: a cooperative grid, no barrier",
        mirrored, warpBlocks(2).setCooperative()},
       {"nonCoherentLoad", "race", "global: `__ldg` of the kernel's own store",
        mirrored}});
}

void addCopies(std::vector<Case> &Cases) {
  addFile(
      Cases, "Copies",
      {{"copyNotAwaited", "race", "`cp.async` with no wait", mirrored},
       {"copyNotCommitted", "race", "`cp.async` with no commit"},
       {"laxWaitGroup", "race", "`cp.async` with too lax a `wait_group`",
        twoTiles},
       {"waitWithoutBarrier", "race", "`cp.async` with a wait but no barrier",
        mirrored},
       {"bulkReadTooSoon", "race", "bulk copy: read before the wait", mirrored},
       {"tooFewBytesExpected", "race|sync",
        "bulk copy: too small an `expect_tx`", mirrored},
       {"staleParity", "race", "bulk copy: a wait for the wrong phase",
        twoTiles},
       {"refillTooSoon", "race", "bulk copy: over a tile still being read",
        twoTiles},
       {"bulkSourceReused", "race", "bulk copy: its source is overwritten"},
       {"missingProxyFence", "race", "bulk copy: no `fence.proxy.async`"},
       {"copyPastBuffer", "bounds", "`cp.async` from past a buffer"},
       {"bulkPastBuffer", "bounds", "bulk copy: past a buffer"},
       {"bulkPastShared", "bounds", "bulk copy: past shared memory"},
       {"misalignedBulk", "misaligned", "bulk copy: a misaligned source"}});
}

void addTeams(std::vector<Case> &Cases) {
  const LaunchConfig Pair = warpBlocks(2).setClusterSize(2);
  const LaunchConfig Warpgroup = oneBlock(128);
  addFile(Cases, "Teams",
          {{"missingClusterSync", "race", "cluster: a remote read, no barrier",
            swapped<32>, Pair},
           {"relaxedClusterSync", "race", "cluster: a relaxed barrier",
            swapped<32>, Pair},
           {"blockNotYetStarted", "race|bounds|sync",
            "cluster: the block may not have started", swapped<32>, Pair},
           {"blockMayHaveExited", "race|bounds|freed|sync",
            "cluster: the block may have exited", swapped<32>, Pair},
           {"rankOutsideCluster", "bounds", "cluster: no such block",
            swapped<32>, Pair},
           {"operandOverwritten", "race", "`wgmma`: its operand is overwritten",
            allAre<64>, Warpgroup},
           {"operandNotFenced", "race", "`wgmma`: no `fence.proxy.async`",
            allAre<64>, Warpgroup},
           {"operandPastShared", "bounds", "`wgmma`: past shared memory",
            allAre<64>, Warpgroup},
           {"warpsDisagreeOnOperand", NotChecked,
            "`wgmma`: warps' descriptors differ", allAre<64>, Warpgroup}});
}

void addBarriers(std::vector<Case> &Cases) {
  addFile(Cases, "Barriers",
          {{"outsideOwnSyncwarp", "sync",
            "a thread is not in its `__syncwarp` mask", input, oneBlock(32)},
           {"outsideOwnShuffle", "sync",
            "a thread is not in its shuffle's mask", input, oneBlock(32)},
           {"membersNeverCome", "sync", "members of a mask never come", input,
            oneBlock(32), Scope::KernelOnCPU},
           {"warpAtTwoBarriers", "sync", "a warp is split across two barriers",
            mirrored},
           {"barrierInBranch", "sync", "half of a warp skips a barrier"},
           {"barrierCountNotWarps", "sync", "a barrier of 48 threads"},
           {"mbarrierNotInitialized", "sync", "`mbarrier`: never initialized"},
           {"mbarrierOfNoThreads", "sync", "`mbarrier`: a count of zero"},
           {"tooManyArrivals", "sync", "`mbarrier`: too many arrivals"},
           {"mbarrierInitUnordered", "race",
            "`mbarrier`: no barrier after its `init`"},
           {"writeAfterMBarrier", "race", "`mbarrier`: a write after arriving",
            mirrored}});
}

void addUnwritten(std::vector<Case> &Cases) {
  addFile(Cases, "Unwritten",
          {{"unwrittenSummand", "unwritten", "unwritten global word in a sum"},
           {"unwrittenCondition", "unwritten",
            "unwritten global word decides a branch"},
           {"unwrittenIndex", "unwritten", "unwritten global word as an index"},
           {"unwrittenAccumulator", "unwritten",
            "atomics add to an unwritten word", summed<64>},
           {"unwrittenByte", "unwritten", "one byte of a word is unwritten"},
           {"unwrittenPadding", "unwritten", "a struct's padding in a sum",
            input, oneBlock(32)},
           {"unwrittenSharedTail", "unwritten",
            "unwritten shared words in a reduction", summed<16>, oneBlock(32)},
           {"unwrittenSelected", "unwritten",
            "a select takes an unwritten shared word"},
           {"otherBlocksShared", "unwritten",
            "only another block wrote its shared tile", input, warpBlocks(2)},
           {"unwrittenThroughCopy", "unwritten",
            "unwritten words come by `cp.async`", input, oneBlock(32)},
           {"unwrittenLocal", "unwritten", "unwritten local word"},
           {"unwrittenHeap", "unwritten", "unwritten word from `malloc`", input,
            oneBlock(1)},
           {"absentLane", "unwritten", "a shuffle from an absent lane", input,
            oneBlock(32)}});
}

void addAddresses(std::vector<Case> &Cases) {
  const LaunchConfig Single = oneBlock(1);
  addFile(
      Cases, "Addresses",
      {{"oneBytePastEnd", "bounds", "a store one byte past a buffer"},
       {"loadPastEnd", "bounds", "a load past a buffer"},
       {"beforeStart", "bounds", "a store before a buffer"},
       {"vectorAcrossEnd", "bounds", "a vector across a buffer's end"},
       {"atomicPastEnd", "bounds", "an atomic past a buffer"},
       {"pastVariable", "bounds", "past a `__device__` array"},
       {"pastShared", "bounds", "past shared memory"},
       {"intoNextSharedArray", "bounds", "from one shared array into the next"},
       {"pastLocal", "bounds", "past a local array"},
       {"nullPointer", "bounds", "a null pointer"},
       {"atomicOnLocal", "bounds", "an atomic on local memory"},
       {"pastHeapBlock", "bounds", "past a block from `malloc`", input, Single},
       {"misalignedGlobal", "misaligned", "a misaligned global word"},
       {"misalignedVector", "misaligned", "a misaligned vector"},
       {"misalignedShared", "misaligned", "a misaligned shared word"},
       {"misalignedLocal", "misaligned", "a misaligned local word"},
       {"useAfterFree", "freed", "a use after `free`", input, Single},
       {"doubleFree", "freed", "a double `free`", input, Single},
       {"invalidFree", "freed|bounds", "`free` of the middle of a block", input,
        Single},
       {"heapLeak", "leak", "a block from `malloc` leaks", input, Single},
       {"writesConst", "const", "a write to a `const` argument"},
       {"failedAssertion", LosesDevice, "a failed assertion", input, Single},
       {"stackOverflow", LosesDevice, "a stack overflow", input, Single},
       {"nullFunction", LosesDevice, "a call of a null pointer", input,
        Single}});
}

} // namespace

void addKernelCases(std::vector<Case> &Cases) {
  addSharedRaces(Cases);
  addGlobalRaces(Cases);
  addCopies(Cases);
  addTeams(Cases);
  addBarriers(Cases);
  addUnwritten(Cases);
  addAddresses(Cases);
}

} // namespace streamexecutor::hazards
