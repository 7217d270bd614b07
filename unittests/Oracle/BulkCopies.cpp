//===- BulkCopies.cpp - Bulk copies and reductions with no map ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/CopyRig.h"

namespace streamexecutor::conformance {

static void addBulkCase(std::vector<OracleCase> &Cases, const std::string &Work,
                        unsigned Blocks = 1,
                        CopyData Data = CopyData::Numbered) {
  CopyRig Rig;
  Rig.Setup = "createpolicy.fractional.L2::evict_first.b64 %w, 1.0;";
  Rig.Work = Work + ';';
  Rig.Blocks = Blocks;
  Rig.Data = Data;
  Cases.push_back({Work, 0, Rig});
}

static void addBulkCopyCases(std::vector<OracleCase> &Cases) {
  const std::string Counted = ".mbarrier::complete_tx::bytes",
                    Load = "cp.async.bulk.shared::cluster.global" + Counted,
                    Store = "cp.async.bulk.global.shared::cta.bulk_group";
  for (const std::string &Work :
       {Load + " [%tile+16], [%global+48], 1040, [%bar]",
        Load + ".L2::cache_hint [%tile], [%global], 8192, [%bar], %w",
        "cp.async.bulk.shared::cta.global" + Counted +
            " [%tile], [%global+16], 16, [%bar]",
        Store + " [%global+32], [%tile+64], 2064",
        Store + ".L2::cache_hint [%global], [%tile], 16, %w",
        std::string("cp.async.bulk.prefetch.L2.global [%global], 4096")})
    addBulkCase(Cases, Work);
  for (const std::string &Work :
       {Load + " [%farTile+16], [%global+9600], 80, [%farBar]",
        Load + ".multicast::cluster [%tile+32], [%global+9600], 96, [%bar], 3",
        Load +
            ".multicast::cluster.L2::cache_hint [%tile], [%global+9600], 96, "
            "[%bar], 2, %w",
        "cp.async.bulk.shared::cluster.shared::cta" + Counted +
            " [%farTile+64], [%tile+16], 528, [%farBar]"})
    addBulkCase(Cases, Work, 2);

  for (const char *Operation :
       {"add.u32", "add.s32", "add.u64", "min.u32", "min.s32", "max.u32",
        "max.s32", "inc.u32", "dec.u32", "and.b32", "or.b32", "xor.b32"})
    addBulkCase(Cases,
                "cp.reduce.async.bulk.shared::cluster.shared::cta" + Counted +
                    '.' + Operation + " [%farTile], [%tile], 6144, [%farBar]",
                2, CopyData::Edges);
  for (const char *Operation :
       {"add.u32", "add.s32", "add.u64",  "add.noftz.f16", "add.noftz.bf16",
        "add.f32", "add.f64", "min.u32",  "min.s32",       "min.u64",
        "min.s64", "min.f16", "min.bf16", "max.u32",       "max.s32",
        "max.u64", "max.s64", "max.f16",  "max.bf16",      "inc.u32",
        "dec.u32", "and.b32", "or.b32",   "xor.b32",       "and.b64",
        "or.b64",  "xor.b64"})
    addBulkCase(
        Cases,
        std::string("cp.reduce.async.bulk.global.shared::cta.bulk_group.") +
            Operation + " [%global], [%tile], 6144",
        1, CopyData::Edges);
}

static const OracleFamily BulkCopies("bulk-copies", addBulkCopyCases);

} // namespace streamexecutor::conformance
