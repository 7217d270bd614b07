//===- Products.cpp - Triton's products of matrices -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// products/make.py makes these kernels. A file's name begins with those of its
/// kernel and of its factors' type.
///
//===----------------------------------------------------------------------===//

#include "Oracle/MatrixKernel.h"
#include "Oracle/StoredKernels.h"

namespace streamexecutor::conformance {

static std::vector<uint32_t> runProduct(const Device &Dev,
                                        const std::filesystem::path &File,
                                        bool IsAttention) {
  constexpr int Size = 128;
  const std::string Stem = File.stem().string();
  const auto [Name, Rest] = llvm::StringRef(Stem).split('-');
  const ptx::Type T = getElementType(Rest.split('-').first);
  const DynamicKernel K =
      must(must(Dev.loadModuleFromFile(File.string())).getKernel(Name));

  std::mt19937 Random(1);
  auto Draw = [&](char Role) {
    std::vector<uint32_t> Words;
    drawElements(T, Role, IsAttention ? Elements::Inexact : Elements::Whole,
                 Size * Size * T.LaneBits / 32, Random, Words);
    return upload(Dev, Words);
  };
  const auto A = Draw('a'), B = Draw('b'),
             C = upload(Dev, std::vector<uint32_t>(IsAttention ? 64 * 16
                                                               : Size * Size));
  KernelArgumentList Arguments;
  Arguments.add(A).add(B).add(C).add(Size);
  finishArguments(Arguments, K, 48 << 10);
  const GridDimensions Grid =
      IsAttention ? GridDimensions(1) : GridDimensions(Size / 64, Size / 32);
  must(must(Dev.createStream())
           .thenLaunch(LaunchConfig(128, Grid), K, Arguments)
           .blockHostUntilDone());
  return download(Dev, C);
}

static void addProductCases(std::vector<OracleCase> &Cases) {
  for (const std::filesystem::path &File :
       listPTX(getDataFolder() / "products")) {
    const std::string Stem = File.stem().string();
    const bool IsAttention = llvm::StringRef(Stem).contains("attention");
    Cases.push_back({"products/" + Stem, IsAttention ? 1e-3 : 0,
                     [File, IsAttention](const Device &Dev) {
                       return runProduct(Dev, File, IsAttention);
                     }});
  }
}

static const OracleFamily ProductsFamily("products", addProductCases);

} // namespace streamexecutor::conformance
