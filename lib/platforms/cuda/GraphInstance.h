//===- GraphInstance.h - One way to run a graph's nodes ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPHINSTANCE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPHINSTANCE_H

#include "platforms/cuda/ArgumentTable.h"

namespace streamexecutor::cuda {

/// The driver's executable graphs for a list of nodes. They are *stages*, which
/// run one after another, and usually there is one. Calls need the context
/// current, except for markStale().
class GraphInstance {
public:
  /// \p Nodes outlives this, and \p SetCondition may be null if it has no
  /// condition. If \p Table is not null, it is device memory, from which those
  /// launches read their arguments that now have a tabled form.
  GraphInstance(CUcontext Context, llvm::ArrayRef<GraphNode> Nodes,
                CUfunction SetCondition, void *Table = nullptr)
      : Context(Context), Nodes(Nodes), SetCondition(SetCondition),
        Places(Nodes.size()) {
    if (Table)
      Arguments.emplace(Table);
  }

  /// A new stage begins after each \p Cuts nodes, which are in rising order,
  /// and around each capture that stands alone.
  Error build(llvm::ArrayRef<size_t> Cuts = {});

  /// Says that a launch has changed. It is patched just before its stage runs.
  void markStale(size_t Index) {
    if (Place &Changed = Places[Index]; !std::exchange(Changed.IsStale, true))
      Stages[Changed.Stage].Stale.push_back(Index);
  }
  /// Patches any other node.
  Error update(size_t Index);

  bool isTabled(size_t Index) const {
    return Places[Index].TableOffset.has_value();
  }

  Error launch(CUstream On);
  /// The executable, up to date. Fails if there is more than one stage.
  Expected<CUgraphExec> lend();

private:
  struct Stage {
    /// An update names its node in the source graph, which must therefore live.
    OwnedGraph Source;
    OwnedExecutable Executable;
    /// Its nodes. With no source, that is one capture.
    size_t Begin = 0, End = 0;
    unsigned long long Flags = 0;
    std::vector<uint32_t> Stale;
  };

  /// Where a node lies.
  struct Place {
    CUgraphNode Handle = nullptr;
    uint32_t Stage = 0;
    /// \name Of a launch
    /// @{
    bool IsStale = false;
    uint32_t ShapeRevision = 0;
    std::optional<size_t> TableOffset;
    /// @}
    /// \name Of a condition: the kernels that set it first, and after a round
    /// @{
    CUgraphConditionalHandle Condition = 0;
    CUgraphNode Tests[2] = {};
    /// @}
  };

  /// A dependency, as the driver takes it.
  struct Link {
    CUgraphNode From;
    bool IsProgrammatic;
  };
  using LinkList = llvm::SmallVector<Link, 4>;

  Error buildStage(Stage &Built, bool HasStores);
  /// Adds the nodes of one body. Those with no dependency follow \p Root, which
  /// may be null.
  Error addBody(CUgraph To, size_t Begin, size_t End, CUgraphNode Root);
  Error addNode(CUgraph To, size_t Index, const LinkList &Links);
  Error addKernel(CUgraph To, CUgraphNode &Added, const LinkList &Links,
                  const CUDA_KERNEL_NODE_PARAMS &Kernel);
  Error addLaunch(CUgraph To, size_t Index, const LinkList &Links);
  Error addCondition(CUgraph To, size_t Index, const LinkList &Links);

  /// \name These call \p Use with the parameters of a kernel node
  /// @{
  template <typename F> Error describeLaunch(size_t Index, F Use);
  template <typename F> Error describeTest(size_t Index, F Use);
  /// @}

  Error flush(Stage &Patched);

  const CUcontext Context;
  const llvm::ArrayRef<GraphNode> Nodes;
  const CUfunction SetCondition;
  std::vector<Place> Places;
  std::vector<Stage> Stages;
  std::optional<ArgumentTable> Arguments;
  /// The stage that begins with the table's stores.
  size_t StageOfStores = 0;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPHINSTANCE_H
