//===- Cubin.cpp - The kernels in a CUDA binary ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Cubin.h"
#include "Support/Structs.h"
#include "llvm/ADT/StringSwitch.h"
#include <cstring>
#include <elf.h>

using llvm::StringRef;

namespace streamexecutor {
namespace {

enum InfoAttribute : uint8_t {
  MaxThreads = 0x05,
  RequiredThreads = 0x10,
  ParameterInfo = 0x17,
  RequiredClusterBlocks = 0x3D,
  LargeParameterInfo = 0x45,
};

/// What lies past the end reads as zeros.
template <typename T> T readAt(StringRef Bytes, uint64_t Offset) {
  T Value = {};
  llvm::copy(Bytes.substr(Offset, sizeof(T)), reinterpret_cast<char *>(&Value));
  return Value;
}

/// The sections of a cubin, by name.
class SectionTable {
public:
  explicit SectionTable(StringRef Cubin) : Cubin(Cubin) {
    const auto Header = readAt<Elf64_Ehdr>(Cubin, 0);
    auto GetSection = [&](uint64_t Index) {
      return readAt<Elf64_Shdr>(Cubin,
                                Header.e_shoff + Index * sizeof(Elf64_Shdr));
    };
    const StringRef Strings =
        Cubin.substr(GetSection(Header.e_shstrndx).sh_offset);
    for (unsigned I = 0; I < Header.e_shnum; ++I) {
      const Elf64_Shdr Section = GetSection(I);
      const StringRef Name = Strings.substr(Section.sh_name).split('\0').first;
      Names.push_back(Sections.try_emplace(Name, Section).second ? Name : "");
    }
  }

  /// By index. A name that is repeated is empty from its second time on.
  llvm::ArrayRef<StringRef> getNames() const { return Names; }
  bool has(StringRef Name) const { return Sections.count(Name); }
  /// A section that is missing has no size and no contents.
  uint64_t getSize(const Twine &Name) const {
    return Sections.lookup(Name.str()).sh_size;
  }
  StringRef getContents(const Twine &Name) const {
    const Elf64_Shdr Section = Sections.lookup(Name.str());
    return Cubin.substr(Section.sh_offset, Section.sh_size);
  }

private:
  StringRef Cubin;
  llvm::StringMap<Elf64_Shdr> Sections;
  llvm::SmallVector<StringRef> Names;
};

/// A record is a format, an attribute, and two bytes of value or size. Returns
/// the attribute and the value.
std::pair<uint8_t, StringRef> takeRecord(StringRef &Records) {
  constexpr uint8_t SizedFormat = 4;
  const StringRef Record = Records;
  const bool IsSized = Record[0] == SizedFormat;
  const StringRef Value = IsSized
                              ? Record.substr(4, readAt<uint16_t>(Record, 2))
                              : Record.substr(2, 2);
  Records = Record.substr(4 + (IsSized ? Value.size() : 0));
  return {readAt<uint8_t>(Record, 1), Value};
}

void readKernelInfo(StringRef Records, KernelTable &Table,
                    SE_KernelInfo &Kernel) {
  llvm::SmallVector<std::pair<uint16_t, uint32_t>> Sizes;
  while (!Records.empty()) {
    const auto [Attribute, Value] = takeRecord(Records);
    const uint32_t Words[3] = {readAt<uint32_t>(Value, 0),
                               readAt<uint32_t>(Value, 4),
                               readAt<uint32_t>(Value, 8)};
    if (Attribute == RequiredThreads)
      std::copy_n(Words, 3, Kernel.RequiredBlock);
    else if (Attribute == RequiredClusterBlocks &&
             !llvm::is_contained(Words, 0U))
      std::copy_n(Words, 3, Kernel.RequiredCluster);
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

CUDAArchitecture getCubinArchitecture(StringRef Cubin) {
  const auto Header = readAt<Elf64_Ehdr>(Cubin, 0);
  // The architecture moved up a byte in version 8 of the ABI, and its mark of
  // an 'a' moved down. CUDA 13 moved that mark again, into a record.
  const bool IsOld = Header.e_ident[EI_ABIVERSION] < 8;
  const unsigned Number = Header.e_flags >> (IsOld ? 0 : 8) & 0xFF;
  bool IsSpecific = Header.e_flags & (IsOld ? 0x800 : 0x8);
  constexpr uint8_t SpecificTarget = 0x09;
  for (StringRef Records = SectionTable(Cubin).getContents(".nv.compat");
       !Records.empty();) {
    const auto [Attribute, Value] = takeRecord(Records);
    IsSpecific |= Attribute == SpecificTarget && readAt<uint8_t>(Value, 0);
  }
  return {Number / 10, Number % 10, IsSpecific ? 'a' : '\0'};
}

bool describeCubin(StringRef Cubin, KernelTable &Table) {
  if (Cubin.take_front(SELFMAG) != ELFMAG)
    return false;
  const SectionTable Sections(Cubin);
  // From Hopper on, each size includes a kibibyte that the system keeps.
  const uint64_t Reserved = Sections.has(".nv.shared.reserved.0") ? 1024 : 0;
  bool HasKernels = false;
  for (StringRef Name : Sections.getNames()) {
    // Only a kernel has a bank of constants for its parameters.
    if (!Name.consume_front(".nv.constant0."))
      continue;
    HasKernels = true;
    SE_KernelInfo &Kernel = Table.add(Name);
    readKernelInfo(Sections.getContents(".nv.info." + Name), Table, Kernel);
    const uint64_t Shared = Sections.getSize(".nv.shared." + Name);
    Kernel.StaticSharedBytes = Shared - std::min(Shared, Reserved);
  }
  return HasKernels;
}

std::optional<std::vector<CubinSymbol>> listCubinSymbols(StringRef Cubin) {
  const SectionTable Sections(Cubin);
  if (!Sections.has(".symtab"))
    return std::nullopt;
  const StringRef Strings = Sections.getContents(".strtab");
  std::vector<CubinSymbol> Symbols;
  for (StringRef Rest = Sections.getContents(".symtab"); !Rest.empty();
       Rest = Rest.substr(sizeof(Elf64_Sym))) {
    const auto Symbol = readAt<Elf64_Sym>(Rest, 0);
    const bool HasContents = ELF64_ST_TYPE(Symbol.st_info) != STT_SECTION &&
                             Symbol.st_size &&
                             Symbol.st_shndx < Sections.getNames().size();
    const StringRef Section =
        HasContents ? Sections.getNames()[Symbol.st_shndx] : "";
    Symbols.push_back({Strings.substr(Symbol.st_name).split('\0').first,
                       llvm::StringSwitch<CubinSymbol::KindTy>(Section)
                           .Case(".nv.global", CubinSymbol::GlobalVariable)
                           .Case(".nv.global.init", CubinSymbol::GlobalVariable)
                           .Case(".nv.constant3", CubinSymbol::ConstantVariable)
                           .Default(CubinSymbol::Other),
                       ELF64_ST_BIND(Symbol.st_info) == STB_GLOBAL &&
                           Symbol.st_shndx != SHN_UNDEF &&
                           Symbol.st_shndx != SHN_COMMON});
  }
  return Symbols;
}

} // namespace streamexecutor
