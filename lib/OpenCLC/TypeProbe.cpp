//===- TypeProbe.cpp - Asking a compiler what a type is -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "OpenCLC/TypeProbe.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace streamexecutor::openclc {
namespace {

constexpr llvm::StringLiteral ProbePrefix = "se_type_probe_";

/// A type that another may turn out to be.
struct KnownType {
  std::string Name;
  /// What a device needs to have it, or null.
  const char *Extension;
};

std::vector<KnownType> listKnownTypes() {
  std::vector<KnownType> Types = {{"sampler_t", nullptr}};
  for (const StringRef Lane :
       {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
        "half", "float", "double"})
    for (const StringRef Width : {"", "2", "3", "4", "8", "16"})
      Types.push_back({(Lane + Width).str(), Lane == "double" ? "cl_khr_fp64"
                                             : Lane == "half" && !Width.empty()
                                                 ? "cl_khr_fp16"
                                                 : nullptr});
  return Types;
}

/// The parameters that have each type.
using Users = llvm::MapVector<StringRef, llvm::SmallVector<Parameter *>>;

/// The block of probe I is the size of type I, and its place among \p Known,
/// counted from two. Names that the compiler gave are past the preprocessor, so
/// no macro may change them.
std::string writeProbes(const Users &Wanted, llvm::ArrayRef<KnownType> Known,
                        bool UsesClangBuiltins) {
  std::string Text = "\n\n";
  for (const char *Extension : {"cl_khr_fp64", "cl_khr_fp16"})
    Text += llvm::formatv(
        "#ifdef {0}\n#pragma OPENCL EXTENSION {0} : enable\n#endif\n",
        Extension);
  for (const KnownType &Type : Known)
    Text += "#undef " + Type.Name + '\n';

  size_t Index = 0;
  for (const StringRef Name : llvm::make_first_range(Wanted)) {
    Text +=
        llvm::formatv("#undef {0}\n__kernel "
                      "__attribute__((reqd_work_group_size(sizeof({1}), 1\n",
                      Name.substr(Name.rfind(' ') + 1), Name);
    for (size_t I = 0; UsesClangBuiltins && I < Known.size(); ++I)
      Text += llvm::formatv("#if {0}{1}\n+ {2} * "
                            "__builtin_types_compatible_p({3}, {4})\n#endif\n",
                            Known[I].Extension ? "defined " : "1",
                            Known[I].Extension ? Known[I].Extension : "", I + 1,
                            Name, Known[I].Name);
    // NVIDIA's compiler cannot describe a kernel that has no parameters.
    Text += llvm::formatv(", 1))) void {0}{1}(int se_unused) {{}\n",
                          ProbePrefix, Index++);
  }
  return Text;
}

void readProbes(const KernelList &Probes, const Users &Wanted,
                llvm::ArrayRef<KnownType> Known) {
  for (const Kernel &Probe : Probes) {
    StringRef Number = Probe.Name;
    size_t Index = 0;
    if (!Number.consume_front(ProbePrefix) || Number.getAsInteger(10, Index) ||
        Index >= Wanted.size())
      continue;
    const size_t Place = size_t(Probe.RequiredBlock[1]) - 2;
    for (Parameter *P : Wanted.begin()[Index].second)
      if (Place >= Known.size())
        P->Bytes = Probe.RequiredBlock[0];
      else if (Known[Place].Name == "sampler_t")
        P->IsOpaque = true;
      else
        P->Builtin = Known[Place].Name;
  }
}

} // namespace

void measureTypes(KernelList &Kernels, StringRef Source,
                  llvm::function_ref<Expected<KernelList>(StringRef)> Compile) {
  static const auto *Nameable =
      new llvm::Regex("^((struct|union|enum) )?[A-Za-z_][A-Za-z0-9_]*$");
  Users All, Values;
  for (Kernel &K : Kernels)
    for (Parameter &P : K.Parameters)
      if (P.Builtin.empty() && !P.IsOpaque && P.TypeName != "void" &&
          Nameable->match(P.TypeName)) {
        All[P.TypeName].push_back(&P);
        if (P.Space == AddressSpace::Private)
          Values[P.TypeName].push_back(&P);
      }
  if (All.empty())
    return;

  const std::vector<KnownType> Known = listKnownTypes();
  auto Try = [&](const Users &Wanted, bool UsesClangBuiltins) {
    if (Wanted.empty())
      return true;
    const auto Probes = llvm::expectedToOptional(Compile(
        (Source + writeProbes(Wanted, Known, UsesClangBuiltins)).str()));
    if (Probes)
      readProbes(*Probes, Wanted, Known);
    return static_cast<bool>(Probes);
  };
  // A pointer may point to a type that has no size, and a compiler need not be
  // Clang.
  if (!Try(All, true) && (Values.size() == All.size() || !Try(Values, true)))
    Try(Values, false);
}

} // namespace streamexecutor::openclc
