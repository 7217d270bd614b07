//===- SpecialRegisters.cpp - %tid and its kin ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"

#include <chrono>

namespace streamexecutor::ptxcpu {

namespace {

template <size_t Offset, size_t Index = 0> Value readWord(Emitter &E) {
  return E.spread(E.getField(Offset + 4 * Index, 32));
}
template <uint64_t Number> Value readConstant(Emitter &E) {
  return E.constant(Number, 64);
}

template <size_t Axis> Value readThreadIndex(Emitter &E) {
  const Value At = SE_FIELD(E, ThreadIndices) +
                   (E.FirstThread + Axis * MaxThreadsPerBlock) * 4;
  if (E.IsInRows || E.isScalar())
    return E.spread(E.load(E.B.getInt32Ty(), At), Axis == 0);
  return E.load(E.vectorOf(E.B.getInt32Ty()), At);
}

Value getOwnBit(Emitter &E) { return E.constant(1, 32) << E.getLane(); }

/// A cycle is a nanosecond.
template <unsigned Shift> Value readClock(Emitter &E) {
  return E.callOut(callouts::readTime, {}, 1)[0] >> Shift;
}

/// The bottom of the thread's local memory.
Value readStack(Emitter &E) {
  return E.spread(SE_FIELD(E, Local) + E.FirstThread * E.P.LocalBytes,
                  static_cast<int64_t>(E.P.LocalBytes));
}

/// The kernel's frame.
Value readFrame(Emitter &E) { return readStack(E) + E.P.StackBytes; }

template <size_t Axis> Value readClusterExtent(Emitter &E) {
  return readWord<offsetof(BlockState, ClusterShape), Axis>(E);
}
/// The block's index or the grid's extent, counted in clusters.
template <size_t Offset, size_t Axis> Value readInClusters(Emitter &E) {
  return E.spread(E.asScalar(
      [&] { return readWord<Offset, Axis>(E) / readClusterExtent<Axis>(E); }));
}
template <size_t Axis> Value readPlaceInCluster(Emitter &E) {
  constexpr size_t Index = offsetof(BlockState, Index);
  return readWord<Index, Axis>(E) -
         readInClusters<Index, Axis>(E) * readClusterExtent<Axis>(E);
}
Value readClusterSize(Emitter &E) {
  return readClusterExtent<0>(E) * readClusterExtent<1>(E) *
         readClusterExtent<2>(E);
}

/// The shared address at which the block's own memory begins.
Value readSharedStart(Emitter &E) {
  return E.P.KnowsOfClusters
             ? E.spread(SE_FIELD(E, ClusterRank).resize(64) << SharedOffsetBits)
             : E.constant(0, 64);
}

Value readSharedBytes(Emitter &E) {
  return readWord<offsetof(BlockState, DynamicSharedBytes)>(E) +
         E.P.DynamicSharedOffset;
}

Value readCallerFrame(Emitter &E) {
  return E.spread(E.CallerFrame + E.FirstLane * E.P.LocalBytes,
                  static_cast<int64_t>(E.P.LocalBytes));
}

} // namespace

void callouts::readTime(Lanes &L) {
  std::fill_n(L.Values[0], WarpSize,
              std::chrono::nanoseconds(
                  std::chrono::steady_clock::now().time_since_epoch())
                  .count());
}

const SpecialRegister *findSpecialRegister(llvm::StringRef Name) {
  using R = SpecialRegister;
  constexpr size_t Index = offsetof(BlockState, Index),
                   Grid = offsetof(BlockState, Grid),
                   Shape = offsetof(BlockState, Shape),
                   Workspace = offsetof(BlockState, Workspace),
                   Dynamic = offsetof(BlockState, DynamicSharedBytes);
  static constexpr SpecialRegister Table[] = {
      {"%tid.x", R::ThreadX, readThreadIndex<0>},
      {"%tid.y", R::ThreadYZ, readThreadIndex<1>},
      {"%tid.z", R::ThreadYZ, readThreadIndex<2>},
      {"%ntid.x", R::Uniform, readWord<Shape, 0>},
      {"%ntid.y", R::Uniform, readWord<Shape, 1>},
      {"%ntid.z", R::Uniform, readWord<Shape, 2>},
      {"%ctaid.x", R::Uniform, readWord<Index, 0>},
      {"%ctaid.y", R::Uniform, readWord<Index, 1>},
      {"%ctaid.z", R::Uniform, readWord<Index, 2>},
      {"%nctaid.x", R::Uniform, readWord<Grid, 0>},
      {"%nctaid.y", R::Uniform, readWord<Grid, 1>},
      {"%nctaid.z", R::Uniform, readWord<Grid, 2>},
      {"%clusterid.x", R::Uniform, readInClusters<Index, 0>},
      {"%clusterid.y", R::Uniform, readInClusters<Index, 1>},
      {"%clusterid.z", R::Uniform, readInClusters<Index, 2>},
      {"%nclusterid.x", R::Uniform, readInClusters<Grid, 0>},
      {"%nclusterid.y", R::Uniform, readInClusters<Grid, 1>},
      {"%nclusterid.z", R::Uniform, readInClusters<Grid, 2>},
      {"%cluster_ctaid.x", R::Uniform, readPlaceInCluster<0>},
      {"%cluster_ctaid.y", R::Uniform, readPlaceInCluster<1>},
      {"%cluster_ctaid.z", R::Uniform, readPlaceInCluster<2>},
      {"%cluster_nctaid.x", R::Uniform, readClusterExtent<0>},
      {"%cluster_nctaid.y", R::Uniform, readClusterExtent<1>},
      {"%cluster_nctaid.z", R::Uniform, readClusterExtent<2>},
      {"%cluster_ctarank", R::Uniform,
       readWord<offsetof(BlockState, ClusterRank)>},
      {"%cluster_nctarank", R::Uniform, readClusterSize},
      {"%is_explicit_cluster", R::Uniform,
       readWord<offsetof(BlockState, IsExplicitCluster)>},
      {"%laneid", R::Lane, [](Emitter &E) { return E.getLane(); }},
      {"%warpid", R::Uniform, [](Emitter &E) { return E.spread(E.Warp); }},
      {"%nwarpid", R::Uniform, readConstant<64>},
      {"%lanemask_eq", R::Changing, getOwnBit},
      {"%lanemask_lt", R::Changing,
       [](Emitter &E) { return getOwnBit(E) - 1; }},
      {"%lanemask_le", R::Changing,
       [](Emitter &E) { return getOwnBit(E) * 2 - 1; }},
      {"%lanemask_ge", R::Changing, [](Emitter &E) { return -getOwnBit(E); }},
      {"%lanemask_gt", R::Changing,
       [](Emitter &E) { return -(getOwnBit(E) * 2); }},
      {"%smid", R::Uniform, readWord<offsetof(BlockState, Worker)>},
      {"%nsmid", R::Uniform, readWord<offsetof(BlockState, WorkerCount)>},
      {"%gridid", R::Uniform,
       [](Emitter &E) { return E.spread(SE_FIELD(E, GridId)); }},
      {"%clock", R::Changing, readClock<0>},
      {"%clock64", R::Changing, readClock<0>},
      {"%clock_hi", R::Changing, readClock<32>},
      {"%globaltimer", R::Changing, readClock<0>},
      {"%globaltimer_lo", R::Changing, readClock<0>},
      {"%globaltimer_hi", R::Changing, readClock<32>},
      {"%dynamic_smem_size", R::Uniform, readWord<Dynamic>},
      {"%total_smem_size", R::Uniform, readSharedBytes},
      {"%aggr_smem_size", R::Uniform, readSharedBytes},
      {"%current_graph_exec", R::Uniform, readConstant<0>},
      // The driver leaves the address of a cooperative grid's workspace in
      // these two.
      {"%envreg1", R::Uniform, readWord<Workspace, 1>},
      {"%envreg2", R::Uniform, readWord<Workspace, 0>},
      // These stand for the addresses of variables.
      {"%se_parameters", R::Uniform,
       [](Emitter &E) { return E.spread(SE_FIELD(E, Parameters)); }},
      {"%se_shared", R::Uniform, readSharedStart},
      {"%se_dynamic_shared", R::Uniform,
       [](Emitter &E) { return readSharedStart(E) + E.P.DynamicSharedOffset; }},
      {"%se_stack", R::Frame, readStack},
      {"%se_frame", R::Frame, readFrame},
      {"%se_caller_frame", R::Frame, readCallerFrame},
  };
  static constexpr SpecialRegister Zero = {"%envreg0", R::Uniform,
                                           readConstant<0>};
  const auto *Found = llvm::find_if(
      Table, [&](const SpecialRegister &Known) { return Name == Known.Name; });
  if (Found != std::end(Table))
    return Found;
  Name.consume_back("_64");
  const llvm::StringRef Family = Name.rtrim("0123456789");
  return Family == "%envreg" || Family == "%pm" ? &Zero : nullptr;
}

} // namespace streamexecutor::ptxcpu
