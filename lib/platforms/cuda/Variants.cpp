//===- Variants.cpp - Other forms of a module's kernels -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Variants.h"
#include "PTX/Effects.h"
#include "PTX/Interface.h"

namespace streamexecutor::cuda {

static_assert(Variants::TableStoreBytes == 4064, "the text below says so");
constexpr llvm::StringLiteral TableStorePTX = R"(
.visible .entry se_store_table(.param .align 16 .b8 bytes[4064],
                               .param .u64 to, .param .u32 count) {
  .reg .pred %past;
  .reg .b32 %offset, %count;
  .reg .b64 %wide, %from, %to, %low, %high;
  mov.u32 %offset, %tid.x;
  shl.b32 %offset, %offset, 4;
  ld.param.u32 %count, [count];
  setp.ge.u32 %past, %offset, %count;
  @%past ret;
  cvt.u64.u32 %wide, %offset;
  mov.u64 %from, bytes;
  add.u64 %from, %from, %wide;
  ld.param.v2.b64 {%low, %high}, [%from];
  ld.param.u64 %to, [to];
  add.u64 %to, %to, %wide;
  st.global.v2.b64 [%to], {%low, %high};
  ret;
}
)";

void Variants::read() {
  if (std::exchange(IsRead, true))
    return;
  const std::string Text = ptx::toASCII(Source);
  const auto Parsed = llvm::expectedToOptional(ptx::parseModule(Text));
  if (!Parsed)
    return;
  Rewritten = ptx::insertWaits(*Parsed, MaxTriggeringBlocks);
  if (!Rewritten)
    return;
  WithWaits.Text = Rewritten->Text;

  ptx::EffectFinder Finder(*Parsed);
  for (const ptx::Function &F : Parsed->Functions) {
    if (!F.IsEntry || F.Body.empty())
      continue;
    const ptx::Effects Found =
        Finder.find(F.Name, llvm::SmallBitVector(F.Parameters.size()));
    KernelsChangeVariables |= Found.MayChangeVariables;
    if (Found.NamesVariables)
      NameVariables.insert(F.Name);
  }
}

/// Whether the compiler has kept \p Other within the limits of \p Original.
static bool canStandIn(CUfunction Other, CUfunction Original) {
  auto IsAtMost = [](CUfunction_attribute Attribute, CUfunction A,
                     CUfunction B) {
    int OfA = 0, OfB = 0;
    return Driver.cuFuncGetAttribute.Raw(&OfA, Attribute, A) == CUDA_SUCCESS &&
           Driver.cuFuncGetAttribute.Raw(&OfB, Attribute, B) == CUDA_SUCCESS &&
           OfA <= OfB;
  };
  return IsAtMost(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, Original, Other) &&
         IsAtMost(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, Other, Original) &&
         IsAtMost(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, Other, Original);
}

Function *Variants::find(Form &In, const Function &Original,
                         MayWaitTy MayWait) {
  const std::string &Name = Original.getName();
  if ((KernelsChangeVariables || IsExposed) && NameVariables.contains(Name))
    return nullptr;
  if (const auto Known = In.Kernels.find(Name); Known != In.Kernels.end())
    return Known->second.get();
  if ((In.Text.empty() && !In.Loaded) || !MayWait())
    return nullptr;

  if (!In.Text.empty())
    consumeError(
        loadWith(Compiling, std::exchange(In.Text, {}).c_str(), In.Loaded));
  std::unique_ptr<Function> &Made = In.Kernels[Name];
  if (CUfunction Handle = nullptr;
      In.Loaded &&
      Driver.cuModuleGetFunction.Raw(&Handle, In.Loaded.get(), Name.c_str()) ==
          CUDA_SUCCESS &&
      canStandIn(Handle, Original.get()))
    Made = std::make_unique<Function>(Context, Handle, Waiting::Inserted);
  return Made.get();
}

Variants::Overlapping Variants::findOverlapping(const Function &Original,
                                                MayWaitTy MayWait) {
  std::lock_guard Lock(Mutex);
  read();
  return {find(WithWaits, Original, MayWait),
          Rewritten && Rewritten->SlowedKernels.contains(Original.getName())};
}

Variants::Tabled Variants::findTabled(const Function &Original,
                                      MayWaitTy MayWait) {
  std::lock_guard Lock(Mutex);
  read();
  if (!Layouts) {
    Layouts.emplace();
    if (!Rewritten)
      return {};
    if (const auto Parsed =
            llvm::expectedToOptional(ptx::parseModule(Rewritten->Text))) {
      ptx::TabledModule Made = ptx::readArgumentsFromTable(*Parsed);
      WithTables.Text = Made.Text + TableStorePTX.str();
      Layouts = std::move(Made.Kernels);
    }
  }
  const auto Layout = Layouts->find(Original.getName());
  Function *Kernel =
      Layout == Layouts->end() ? nullptr : find(WithTables, Original, MayWait);
  if (!Kernel || (!TableStore && Driver.cuModuleGetFunction.Raw(
                                     &TableStore, WithTables.Loaded.get(),
                                     TableStoreName) != CUDA_SUCCESS))
    return {};
  return {Kernel, &Layout->second, TableStore};
}

void Variants::unload(Unloader &To, bool MayHaveVariables) {
  for (Form *Each : {&WithWaits, &WithTables})
    if (Each->Loaded)
      To.unload(std::move(Each->Loaded), MayHaveVariables);
}

} // namespace streamexecutor::cuda
