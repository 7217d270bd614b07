//===- Site.cpp - Keeping the names of the user's calls -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/Site.h"
#include "llvm/Support/xxhash.h"

namespace streamexecutor::detail {

/// Threads that race here may add equal nodes, which is harmless.
template <typename NodeT>
static const NodeT &push(std::atomic<const NodeT *> &Bucket, NodeT *Added) {
  Added->Next = Bucket;
  while (!Bucket.compare_exchange_weak(Added->Next, Added))
    ;
  return *Added;
}

const char *keepText(const char *Text) {
  struct Node {
    std::string Text;
    const Node *Next;
  };
  static std::atomic<const Node *> Buckets[1024];
  if (!Text)
    return nullptr;
  const llvm::StringRef Wanted = Text;
  auto &Bucket = Buckets[llvm::xxHash64(Wanted) % std::size(Buckets)];
  for (const Node *Each = Bucket; Each; Each = Each->Next)
    if (Each->Text == Wanted)
      return Each->Text.c_str();
  return push(Bucket, new Node{Wanted.str(), nullptr}).Text.c_str();
}

Operation keepOperation(const char *Name, const se_site *Site) {
  if (!Site)
    return {Name, {}};
  return {Site->operation ? keepText(Site->operation) : Name,
          {keepText(Site->file), Site->line}};
}

const KeptSite &KeptSite::add(const char *Operation, const char *File) {
  return push(getBucket(Operation, File),
              new KeptSite{Operation, File, keepText(Operation), keepText(File),
                           nullptr});
}

} // namespace streamexecutor::detail
