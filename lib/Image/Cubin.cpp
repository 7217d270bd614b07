//===- Cubin.cpp - The kernels in a CUDA binary ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Cubin.h"
#include "Image/Image.h"
#include "Support/Structs.h"
#include <cstring>
#include <elf.h>

using llvm::StringRef;

namespace streamexecutor {
namespace {

enum InfoAttribute : uint8_t {
  MaxThreads = 0x05,
  RequiredThreads = 0x10,
  ParameterInfo = 0x17,
  LargeParameterInfo = 0x45,
};

/// What lies past the end reads as zeros.
template <typename T> T readAt(StringRef Bytes, uint64_t Offset) {
  T Value = {};
  llvm::copy(Bytes.substr(Offset, sizeof(T)), reinterpret_cast<char *>(&Value));
  return Value;
}

/// Each record is a format, an attribute, and two bytes of value or size.
void readKernelInfo(StringRef Records, KernelTable &Table,
                    SE_KernelInfo &Kernel) {
  constexpr uint8_t SizedFormat = 4;
  llvm::SmallVector<std::pair<uint16_t, uint32_t>> Sizes;
  while (!Records.empty()) {
    const auto Attribute = readAt<uint8_t>(Records, 1);
    const StringRef Value = Records.substr(
        4, Records[0] == SizedFormat ? readAt<uint16_t>(Records, 2) : 0);
    Records = Records.substr(4 + Value.size());
    const uint32_t Words[3] = {readAt<uint32_t>(Value, 0),
                               readAt<uint32_t>(Value, 4),
                               readAt<uint32_t>(Value, 8)};
    if (Attribute == RequiredThreads)
      std::copy_n(Words, 3, Kernel.RequiredBlock);
    else if (Attribute == MaxThreads)
      Kernel.MaxThreadsPerBlock = getVolume(Words);
    else if (Attribute == ParameterInfo)
      Sizes.emplace_back(Words[1], Words[2] >> 18);
    else if (Attribute == LargeParameterInfo)
      Sizes.emplace_back(Words[1], Words[2] & 0xFFFF);
  }
  llvm::sort(Sizes);
  llvm::SmallVector<SE_Parameter> Parameters;
  for (const uint32_t Bytes : llvm::make_second_range(Sizes))
    Parameters.push_back(Table.makeParameter(getUntypedKinds(Bytes), Bytes,
                                             Twine(Bytes) + " bytes"));
  Table.setSignature(Kernel, Parameters);
}

} // namespace

bool describeCubin(StringRef Cubin, KernelTable &Table) {
  if (!isCUDABinary(Cubin))
    return false;
  const auto Header = readAt<Elf64_Ehdr>(Cubin, 0);
  auto GetSection = [&](uint64_t Index) {
    return readAt<Elf64_Shdr>(Cubin,
                              Header.e_shoff + Index * sizeof(Elf64_Shdr));
  };
  const StringRef Names = Cubin.substr(GetSection(Header.e_shstrndx).sh_offset);
  llvm::StringMap<Elf64_Shdr> Sections;
  llvm::SmallVector<StringRef> Kernels;
  for (unsigned I = 0; I < Header.e_shnum; ++I) {
    const Elf64_Shdr Section = GetSection(I);
    StringRef Name = Names.substr(Section.sh_name).split('\0').first;
    // Only a kernel has a bank of constants for its parameters.
    if (Sections.try_emplace(Name, Section).second &&
        Name.consume_front(".nv.constant0."))
      Kernels.push_back(Name);
  }

  // From Hopper on, each size includes a kibibyte that the system keeps.
  const uint64_t Reserved = Sections.count(".nv.shared.reserved.0") ? 1024 : 0;
  for (const StringRef Name : Kernels) {
    SE_KernelInfo &Kernel = Table.add(Name);
    const Elf64_Shdr Info = Sections.lookup((".nv.info." + Name).str());
    readKernelInfo(Cubin.substr(Info.sh_offset, Info.sh_size), Table, Kernel);
    const uint64_t Shared =
        Sections.lookup((".nv.shared." + Name).str()).sh_size;
    Kernel.StaticSharedBytes = Shared - std::min(Shared, Reserved);
  }
  return !Kernels.empty();
}

} // namespace streamexecutor
