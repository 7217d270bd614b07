//===- GraphNode.h - One command of a graph ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPHNODE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPHNODE_H

#include "platforms/cuda/Capture.h"
#include "platforms/cuda/Variants.h"

#include <variant>

namespace streamexecutor::cuda {

/// A launch with its own copy of all that it points to. It never moves.
class LaunchNode {
public:
  explicit LaunchNode(const SE_Launch &First)
      : Chosen(static_cast<Function *>(First.Kernel)) {
    assign(First);
  }
  LaunchNode(const LaunchNode &) = delete;
  LaunchNode &operator=(const LaunchNode &) = delete;

  /// Returns whether the dimensions or the shared bytes have changed.
  bool assign(const SE_Launch &New);

  /// Of its arguments, only Parameters and SharedBytes are set.
  const SE_Launch &get() const { return Launch; }
  Function &getOriginal() const {
    return *static_cast<Function *>(Launch.Kernel);
  }
  /// Copies the parameters into their places in a table.
  void writeTo(char *Table, const ptx::TabledKernel &Layout) const;

  /// The form of the kernel that is launched.
  Function *Chosen;
  /// The form that reads a table, once it has been looked for.
  std::optional<Variants::Tabled> Tabled;
  /// Set if it starts early on the user's word, and may exit without waiting.
  bool IsLoose = false;
  /// Counts the changes that assign() has reported.
  uint32_t ShapeRevision = 0;

private:
  /// Makes room for parameters of these sizes.
  void layOut(const SE_Arguments &Given);
  /// False if the room is for other sizes.
  bool tryCopy(const SE_Arguments &Given);

  SE_Launch Launch = {};
  SE_Arguments Arguments = {};
  SE_LaunchAttributes Attributes = {};
  llvm::SmallVector<uint64_t, 8> Words;
  /// For each parameter: where it lies in Words, and its size.
  llvm::SmallVector<const void *, 8> Parameters;
  llvm::SmallVector<uint32_t, 8> Sizes;
};

struct CaptureNode {
  Capture *Work;
  /// Capture::standsAlone(), as it was when the graph was built.
  bool StandsAlone;
};

struct GraphNode {
  struct Edge {
    uint32_t From;
    bool IsProgrammatic;
  };

  template <typename T> T *getIf() { return std::get_if<T>(&Work); }
  template <typename T> const T *getIf() const { return std::get_if<T>(&Work); }
  uint32_t getBodyCount() const {
    const auto *Condition = getIf<SE_Condition>();
    return Condition ? Condition->BodyCount : 0;
  }

  /// Takes any command but a launch.
  void assign(const SE_Command &Command);

  std::variant<SE_Copy, CUDA_MEMSET_NODE_PARAMS, CUDA_HOST_NODE_PARAMS,
               CaptureNode, SE_Condition, LaunchNode>
      Work;
  llvm::SmallVector<Edge, 2> Edges;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPHNODE_H
