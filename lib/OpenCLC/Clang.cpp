//===- Clang.cpp - OpenCL C, read by Clang --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "OpenCLC/Clang.h"
#include "OpenCLC/TypeProbe.h"
#include "Support/Environment.h"
#include "Support/Errors.h"
#include "Support/Process.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"

using llvm::StringRef;

namespace streamexecutor::openclc {
namespace {

Expected<std::string> findClang() {
  const StringRef Setting = getSetting("SE_CLANG");
  std::vector<std::string> Names = {Setting.empty() ? "clang" : Setting.str()};
  // Debian's packages of one version have no plain name.
  for (int Version = 30; Setting.empty() && Version >= 13; --Version)
    Names.push_back("clang-" + std::to_string(Version));
  for (const std::string &Name : Names)
    if (const auto Path = llvm::sys::findProgramByName(Name))
      return *Path;
  return formatError(ErrorKind::DriverUnavailable,
                     "reading OpenCL C with no driver needs Clang, but '{0}' "
                     "is not on the PATH; install it, or name it in SE_CLANG",
                     Names[0]);
}

/// Reads the metadata from which every Clang-based driver answers
/// clGetKernelArgInfo. As text, it is the same in all versions of LLVM.
class KernelReader {
public:
  KernelList read(StringRef IR) {
    llvm::SmallVector<StringRef> Definitions;
    for (StringRef Line : llvm::split(IR, '\n'))
      if (Line.take_front() == "!")
        Nodes[Line.split(' ').first] =
            Line.split("!{").second.rsplit('}').first;
      else if (Line.consume_front("define ") && Line.contains("spir_kernel "))
        Definitions.push_back(Line);
    KernelList Kernels;
    for (const StringRef Line : Definitions)
      Kernels.push_back(readKernel(Line));
    return Kernels;
  }

private:
  /// The operands of the node that \p Line attaches as \p Key, each a string
  /// without its quotes or a number without its type.
  llvm::SmallVector<StringRef> getList(StringRef Line, StringRef Key) const {
    StringRef Rest = Nodes.lookup(
        Line.split((" !" + Key + " ").str()).second.split(' ').first);
    llvm::SmallVector<StringRef> Operands;
    while (!(Rest = Rest.ltrim(", ")).empty()) {
      const char End = Rest.consume_front("!\"") ? '"' : ',';
      if (End == ',')
        Rest = Rest.split(' ').second;
      std::tie(Operands.emplace_back(), Rest) = Rest.split(End);
    }
    return Operands;
  }

  static uint32_t toNumber(StringRef Text) {
    uint32_t Number = 0;
    return Text.getAsInteger(10, Number) ? 0 : Number;
  }

  /// A name beyond ASCII is quoted, and each such byte is in hexadecimal.
  static std::string unquote(StringRef Name) {
    std::string Plain;
    for (Name = Name.trim('"'); !Name.empty(); Name = Name.substr(2)) {
      const auto [Before, After] = Name.split('\\');
      Plain += Before.str() + llvm::fromHex(After.take_front(2));
      Name = After;
    }
    return Plain;
  }

  Kernel readKernel(StringRef Line) const {
    Kernel K;
    K.Name = unquote(Line.split('@').second.split('(').first);
    for (const auto &[Space, Type, Qualifiers, Access] :
         llvm::zip(getList(Line, "kernel_arg_addr_space"),
                   getList(Line, "kernel_arg_type"),
                   getList(Line, "kernel_arg_type_qual"),
                   getList(Line, "kernel_arg_access_qual")))
      K.Parameters.push_back(
          makeParameter(static_cast<AddressSpace>(toNumber(Space)), Type,
                        Qualifiers.contains("const"), Access != "none"));
    for (auto [Extent, Text] :
         llvm::zip(K.RequiredBlock, getList(Line, "reqd_work_group_size")))
      Extent = toNumber(Text);
    return K;
  }

  llvm::StringMap<StringRef> Nodes;
};

Expected<ClangResult> compile(StringRef Clang, StringRef Source,
                              llvm::ArrayRef<std::string> Flags) {
  Expected<ProcessResult> Ran = runProgram(Clang, Flags, Source);
  if (!Ran)
    return Ran.takeError();
  if (!Ran->HasSucceeded)
    return formatError(ErrorKind::CompileFailure, "Clang refuses it:\n{0}",
                       Ran->Errors);
  return ClangResult{KernelReader().read(Ran->Output), Ran->Errors};
}

} // namespace

Expected<ClangResult> readWithClang(StringRef Source,
                                    const SE_LoadOptions *Options,
                                    llvm::ArrayRef<std::string> MoreFlags) {
  Expected<std::string> Clang = findClang();
  if (!Clang)
    return Clang.takeError();
  std::vector<std::string> Flags = {
      "-xcl", "--target=spir64", "-O0", "-S", "-emit-llvm", "-o-", ClangInput};
  // Clang leaves this one to a driver.
  Flags.emplace_back("-D__OPENCL_VERSION__=300");
  for (size_t I = 0; Options && I < Options->IncludePathCount; ++I)
    Flags.push_back(std::string("-I") + Options->IncludePaths[I]);
  Flags.emplace_back("-I.");
  llvm::append_range(Flags, MoreFlags);
  const char *Version = Options ? Options->LanguageVersion : nullptr;
  Flags.push_back(std::string("-cl-std=") + (Version ? Version : "CL1.2"));

  Expected<ClangResult> Result = compile(*Clang, Source, Flags);
  // Some drivers take a later version unasked.
  if (!Result && !Version) {
    Flags.back() = "-cl-std=CL2.0";
    if (auto Later = llvm::expectedToOptional(compile(*Clang, Source, Flags))) {
      consumeError(Result.takeError());
      Result = std::move(*Later);
    }
  }
  if (Result)
    measureTypes(Result->Kernels, Source,
                 [&](StringRef Probes) -> Expected<KernelList> {
                   Expected<ClangResult> Read = compile(*Clang, Probes, Flags);
                   if (!Read)
                     return Read.takeError();
                   return std::move(Read->Kernels);
                 });
  return Result;
}

} // namespace streamexecutor::openclc
