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
constexpr unsigned MaxProbeBuilds = 24;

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

/// A type's name, and the parameters that have it.
using Question = std::pair<StringRef, llvm::SmallVector<Parameter *>>;

/// The block of probe I is one more than the size of type I, and its place
/// among \p Known, counted from two. Names that the compiler gave are past the
/// preprocessor, so no macro may change them.
std::string writeProbes(llvm::ArrayRef<Question> Asked,
                        llvm::ArrayRef<KnownType> Known) {
  std::string Text = "\n\n";
  for (const char *Extension : {"cl_khr_fp64", "cl_khr_fp16"})
    Text += llvm::formatv(
        "#ifdef {0}\n#pragma OPENCL EXTENSION {0} : enable\n#endif\n",
        Extension);
  for (const KnownType &Type : Known)
    Text += "#undef " + Type.Name + '\n';

  size_t Index = 0;
  for (const StringRef Name : llvm::make_first_range(Asked)) {
    Text += llvm::formatv(
        "#undef {0}\n__kernel __attribute__((reqd_work_group_size("
        "sizeof({1}) + 1, 1\n",
        Name.substr(Name.rfind(' ') + 1), Name);
    for (size_t I = 0; I < Known.size(); ++I)
      Text +=
          llvm::formatv("#if defined __clang__ && defined {0}\n+ {1} * "
                        "__builtin_types_compatible_p({2}, {3})\n#endif\n",
                        Known[I].Extension ? Known[I].Extension : "__clang__",
                        I + 1, Name, Known[I].Name);
    // NVIDIA's compiler cannot describe a kernel that has no parameters.
    Text += llvm::formatv(", 1))) void {0}{1}(int se_unused) {{}\n",
                          ProbePrefix, Index++);
  }
  return Text;
}

void readProbes(const KernelList &Probes, llvm::ArrayRef<Question> Asked,
                llvm::ArrayRef<KnownType> Known) {
  for (const Kernel &Probe : Probes) {
    StringRef Number = Probe.Name;
    size_t Index = 0;
    if (!Number.consume_front(ProbePrefix) || Number.getAsInteger(10, Index) ||
        Index >= Asked.size() || !Probe.RequiredBlock[0])
      continue;
    const size_t Place = size_t(Probe.RequiredBlock[1]) - 2;
    for (Parameter *P : Asked[Index].second)
      if (Place >= Known.size())
        P->Bytes = Probe.RequiredBlock[0] - 1;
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
  llvm::MapVector<StringRef, llvm::SmallVector<Parameter *>> Users;
  for (Kernel &K : Kernels)
    for (Parameter &P : K.Parameters)
      if (P.Builtin.empty() && !P.IsOpaque && P.TypeName != "void" &&
          Nameable->match(P.TypeName))
        Users[P.TypeName].push_back(&P);
  if (Users.empty())
    return;

  // One type that has no size, as what a pointer points to may not, fails the
  // whole build. Halving finds it. Values matter most, and so come first.
  std::vector<Question> All(Users.begin(), Users.end());
  std::stable_partition(All.begin(), All.end(), [](const Question &Q) {
    return llvm::any_of(Q.second, [](const Parameter *P) {
      return P->Space == AddressSpace::Private;
    });
  });
  const std::vector<KnownType> Known = listKnownTypes();
  llvm::SmallVector<llvm::ArrayRef<Question>> Left = {All};
  for (unsigned Builds = 0; !Left.empty() && Builds < MaxProbeBuilds;
       ++Builds) {
    const llvm::ArrayRef<Question> Asked = Left.pop_back_val();
    if (const auto Probes = llvm::expectedToOptional(
            Compile((Source + writeProbes(Asked, Known)).str())))
      readProbes(*Probes, Asked, Known);
    else if (const size_t Half = Asked.size() / 2)
      Left.append({Asked.drop_front(Half), Asked.take_front(Half)});
  }
}

} // namespace streamexecutor::openclc
