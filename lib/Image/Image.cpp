//===- Image.cpp - Recognizing images of code -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Image.h"
#include "Support/Errors.h"
#include "llvm/ADT/StringExtras.h"

#include <cstring>
#include <elf.h>

using llvm::StringRef;

namespace streamexecutor {
namespace {

constexpr uint32_t CubinMagic = 0x464C457F;
constexpr uint32_t FatbinMagic = 0xBA55ED50;
constexpr uint32_t FatbinWrapperMagic = 0x466243B1;

struct FatbinHeader {
  uint32_t Magic;
  uint16_t Version;
  uint16_t HeaderBytes;
  uint64_t EntryBytes;
};

struct FatbinEntry {
  enum : uint16_t { PTX = 1, Cubin = 2 } Kind;
  uint16_t Version;
  uint32_t HeaderBytes;
  uint64_t PayloadBytes;
  /// Zero unless the payload is compressed.
  uint32_t CompressedBytes;
  uint32_t Unused[2];
  uint32_t Architecture;
};

struct CUDACode {
  bool IsCubin;
  /// Such as 90.
  unsigned Architecture;
  StringRef Bytes;
};

/// What a compiler registers with the CUDA runtime.
struct FatbinWrapper {
  uint32_t Magic;
  uint32_t Version;
  const void *Fatbin;
};

/// Reads within a limit, and remembers the furthest byte that was needed.
class BoundedReader {
public:
  BoundedReader(const void *Data, size_t Limit)
      : Data(static_cast<const char *>(Data)),
        Limit(std::min(Limit, MaxImageBytes)) {}

  Error require(uint64_t Offset, uint64_t Bytes, const char *What) {
    if (Offset > Limit || Bytes > Limit - Offset)
      return invalidArgument(
          "the image is truncated or damaged: {0} needs {1} bytes at "
          "offset {2}, but the image ends at {3}",
          What, Bytes, Offset, Limit);
    End = std::max<size_t>(End, Offset + Bytes);
    return Error::success();
  }

  template <typename T>
  Error read(uint64_t Offset, T &Value, const char *What) {
    if (Error E = require(Offset, sizeof(T), What))
      return E;
    std::memcpy(&Value, Data + Offset, sizeof(T));
    return Error::success();
  }

  StringRef getImage() const { return {Data, End}; }

private:
  const char *Data;
  size_t Limit;
  size_t End = 0;
};

Error measureFatbin(BoundedReader &Reader,
                    llvm::SmallVectorImpl<CUDACode> *Codes = nullptr) {
  FatbinHeader Header{};
  if (Error E = Reader.read(0, Header, "the fatbin's header"))
    return E;
  if (Error E = Reader.require(Header.HeaderBytes, Header.EntryBytes,
                               "the fatbin's body"))
    return E;
  const uint64_t End = Header.HeaderBytes + Header.EntryBytes;
  for (uint64_t Offset = Header.HeaderBytes; Offset < End;) {
    FatbinEntry Entry{};
    if (Error E = Reader.read(Offset, Entry, "an entry's header"))
      return E;
    if (Entry.HeaderBytes < sizeof(Entry))
      return invalidArgument("the fatbin is damaged at offset {0}", Offset);
    Offset += Entry.HeaderBytes;
    if (Error E = Reader.require(Offset, Entry.PayloadBytes, "an entry"))
      return E;
    if (Codes &&
        (Entry.Kind == FatbinEntry::PTX || Entry.Kind == FatbinEntry::Cubin))
      Codes->push_back(
          {Entry.Kind == FatbinEntry::Cubin, Entry.Architecture,
           Reader.getImage().substr(
               Offset, Entry.CompressedBytes ? 0 : Entry.PayloadBytes)});
    Offset += Entry.PayloadBytes;
  }
  return Error::success();
}

Error measureCubin(BoundedReader &Reader) {
  Elf64_Ehdr Header{};
  if (Error E = Reader.read(0, Header, "the ELF header"))
    return E;
  if (Header.e_ident[EI_CLASS] != ELFCLASS64 || Header.e_machine != EM_CUDA)
    return invalidArgument(
        "the image is an ELF file for machine {0}, not a 64-bit cubin",
        Header.e_machine);
  if (Error E = Reader.require(Header.e_phoff,
                               uint64_t(Header.e_phnum) * Header.e_phentsize,
                               "the table of segments"))
    return E;
  if (Error E = Reader.require(Header.e_shoff,
                               uint64_t(Header.e_shnum) * Header.e_shentsize,
                               "the table of sections"))
    return E;
  for (uint64_t I = 0; I < Header.e_shnum; ++I) {
    Elf64_Shdr Section{};
    if (Error E = Reader.read(Header.e_shoff + I * Header.e_shentsize, Section,
                              "a section's header"))
      return E;
    // Some of NVIDIA's own types have a size and no contents, as NOBITS has.
    if (Section.sh_type == SHT_NOBITS ||
        (Section.sh_type >= SHT_LOPROC && (Section.sh_flags & SHF_WRITE)))
      continue;
    if (Error E =
            Reader.require(Section.sh_offset, Section.sh_size, "a section"))
      return E;
  }
  return Error::success();
}

uint32_t getMagic(StringRef Bytes) {
  uint32_t Magic = 0;
  if (Bytes.size() >= sizeof(Magic))
    std::memcpy(&Magic, Bytes.data(), sizeof(Magic));
  return Magic;
}

/// Drops the space and comments that PTX and C have in common.
StringRef dropLeadingTrivia(StringRef Text) {
  for (;;) {
    Text = Text.ltrim();
    if (Text.consume_front("//"))
      Text = Text.split('\n').second;
    else if (Text.consume_front("/*"))
      Text = Text.split("*/").second;
    else
      return Text;
  }
}

} // namespace

StringRef trimText(StringRef Text) {
  Text.consume_front("\xEF\xBB\xBF");
  return Text.rtrim('\0');
}

bool isCUDABinary(StringRef Bytes) {
  return getMagic(Bytes) == CubinMagic || getMagic(Bytes) == FatbinMagic;
}

Expected<StringRef> measureCUDABinary(const void *Data, size_t Limit) {
  if (!Data || !Limit)
    return invalidArgument("the image is empty");
  BoundedReader Reader(Data, Limit);
  uint32_t Magic = 0;
  if (Error E = Reader.read(0, Magic, "the magic number"))
    return E;
  // Only bytes that the program vouches for may hold a pointer.
  if (Magic == FatbinWrapperMagic && Limit == SIZE_MAX)
    return measureCUDABinary(static_cast<const FatbinWrapper *>(Data)->Fatbin,
                             MaxImageBytes);
  if (Magic != CubinMagic && Magic != FatbinMagic)
    return invalidArgument(
        "the image is neither a cubin nor a fatbin: it starts with {0:x8}",
        Magic);
  if (Error E =
          Magic == CubinMagic ? measureCubin(Reader) : measureFatbin(Reader))
    return E;
  return Reader.getImage();
}

Expected<StringRef> findCUDACode(StringRef Binary, unsigned Major,
                                 unsigned Minor) {
  llvm::SmallVector<CUDACode> Codes;
  BoundedReader Reader(Binary.data(), Binary.size());
  Elf64_Ehdr Header{};
  const bool IsCubin = getMagic(Binary) == CubinMagic;
  if (Error E = IsCubin ? Reader.read(0, Header, "the ELF header")
                        : measureFatbin(Reader, &Codes))
    return E;
  // The architecture moved up a byte in version 8 of the ABI.
  if (const unsigned Shift = Header.e_ident[EI_ABIVERSION] < 8 ? 0 : 8; IsCubin)
    Codes.push_back({true, Header.e_flags >> Shift & 0xFF, Binary});

  llvm::stable_sort(Codes, [](const CUDACode &A, const CUDACode &B) {
    return std::tie(A.IsCubin, A.Architecture) >
           std::tie(B.IsCubin, B.Architecture);
  });
  llvm::SmallVector<std::string> Others;
  for (const CUDACode &Code : Codes) {
    if (Code.Architecture <= Major * 10 + Minor &&
        (!Code.IsCubin || Code.Architecture / 10 == Major))
      return Code.Bytes;
    Others.push_back((Code.IsCubin ? "sm_" : "compute_") +
                     std::to_string(Code.Architecture));
  }
  return unsupported(
      "a binary for [{0}] does not run on compute capability {1}.{2}",
      llvm::join(Others, ", "), Major, Minor);
}

Expected<SE_ImageFormat> identifyImage(StringRef Bytes) {
  if (Bytes.take_front(OpenCLBinaryMagic.size()) == OpenCLBinaryMagic)
    return SE_IMAGE_OPENCL_BINARY;
  if (isCUDABinary(Bytes))
    return SE_IMAGE_CUDA_BINARY;
  StringRef Text = trimText(Bytes);
  if (Text.trim().empty())
    return invalidArgument("the image is empty");
  if (Text.contains('\0'))
    return invalidArgument("the image is not a cubin, a fatbin or UTF-8 text: "
                           "it has a NUL at offset {0}",
                           Bytes.find('\0'));
  // PTX starts with a directive, and no C program starts with a dot.
  return dropLeadingTrivia(Text).take_front() == "." ? SE_IMAGE_PTX
                                                     : SE_IMAGE_OPENCL_C;
}

Expected<StringRef> delimitImage(SE_ImageFormat Format, const char *Data,
                                 size_t Bytes) {
  if (Format == SE_IMAGE_CUDA_BINARY)
    return measureCUDABinary(Data, Bytes);
  if (Bytes > MaxImageBytes)
    return invalidArgument("the image has {0} bytes, above the limit of {1}",
                           Bytes, MaxImageBytes);
  StringRef Image(Data, Bytes);
  if (Format != SE_IMAGE_OPENCL_BINARY)
    Image = trimText(Image);
  if (Image.trim().empty())
    return invalidArgument("the image is empty");
  return Image;
}

std::string describeFormats(uint32_t Formats) {
  static constexpr std::pair<uint32_t, const char *> Names[] = {
      {SE_IMAGE_PTX, "PTX"},
      {SE_IMAGE_CUDA_BINARY, "CUDA binary"},
      {SE_IMAGE_OPENCL_C, "OpenCL C"},
      {SE_IMAGE_OPENCL_BINARY, "OpenCL binary"},
      {SE_IMAGE_HOST_KERNEL, "host kernel"},
      {SE_IMAGE_HOST_FUNCTION, "host function"},
      {SE_IMAGE_NATIVE_KERNEL, "borrowed kernel"}};
  llvm::SmallVector<StringRef> Present;
  for (const auto &[Format, Name] : Names)
    if (Formats & Format)
      Present.push_back(Name);
  return Present.empty() ? "no code" : llvm::join(Present, ", ");
}

} // namespace streamexecutor
