//===- Image.cpp - Recognizing images of code -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Image.h"
#include "Image/Cubin.h"
#include "Image/Language.h"
#include "Support/Errors.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cstring>
#include <elf.h>

using llvm::StringRef;

namespace streamexecutor {
namespace {

constexpr uint32_t CubinMagic = 0x464C457F;
constexpr uint32_t FatbinMagic = 0xBA55ED50;
constexpr uint32_t FatbinWrapperMagic = 0x466243B1;

/// The first four bytes, or zero if there are fewer.
uint32_t readWord(StringRef Bytes) {
  uint32_t Word = 0;
  if (Bytes.size() >= sizeof(Word))
    std::memcpy(&Word, Bytes.data(), sizeof(Word));
  return Word;
}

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
  /// Such as 90.
  uint32_t Architecture;
};

/// Reads the flags that follow a FatbinEntry in its \p Header, if it has any.
char getArchitectureSuffix(StringRef Header) {
  constexpr size_t FlagsOffset = 40;
  constexpr uint32_t SpecificFlag = 1 << 20, FamilyFlag = 1 << 21;
  const uint32_t Flags = readWord(Header.substr(FlagsOffset));
  return Flags & SpecificFlag ? 'a' : Flags & FamilyFlag ? 'f' : '\0';
}

struct CUDACode {
  bool IsCubin;
  CUDAArchitecture Target;
  StringRef Bytes;

  /// Of those that run, a device takes the highest.
  auto getRank() const {
    return std::tuple(IsCubin, Target.Major, Target.Minor, Target.Suffix == 'a',
                      Target.Suffix == 'f');
  }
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
          {Entry.Kind == FatbinEntry::Cubin,
           {Entry.Architecture / 10, Entry.Architecture % 10,
            getArchitectureSuffix(
                Reader.getImage().slice(Offset - Entry.HeaderBytes, Offset))},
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

/// Ends the complaint about an image that has a NUL.
StringRef guessEncoding(StringRef Bytes) {
  constexpr uint32_t BitcodeMagic = 0xDEC04342, SPIRVMagic = 0x07230203;
  const uint32_t Word = readWord(Bytes);
  if (Word == BitcodeMagic)
    return ", and looks like LLVM bitcode";
  if (Word == SPIRVMagic)
    return ", and looks like SPIR-V";
  // A byte-order mark or a character of ASCII, in either order of bytes.
  auto IsCharacter = [](uint32_t Unit, unsigned Bits) {
    const uint32_t High = Unit >> (Bits - 8);
    const uint32_t Character = High << (Bits - 8) == Unit ? High : Unit;
    return Unit == 0xFEFF || Unit == 0xFFFEU << (Bits - 16) ||
           (Character < 0x80 &&
            (llvm::isPrint(Character) || llvm::isSpace(Character)));
  };
  if (IsCharacter(Word, 32) && IsCharacter(readWord(Bytes.substr(4)), 32))
    return ", and looks like UTF-32";
  if (IsCharacter(Word & 0xFFFF, 16) && IsCharacter(Word >> 16, 16))
    return ", and looks like UTF-16";
  return "";
}

} // namespace

StringRef trimText(StringRef Text) {
  Text.consume_front("\xEF\xBB\xBF");
  return Text.rtrim('\0');
}

bool isCUDABinary(StringRef Bytes) {
  return readWord(Bytes) == CubinMagic || readWord(Bytes) == FatbinMagic;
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
  const bool IsCubin = readWord(Binary) == CubinMagic;
  if (Error E = IsCubin ? Reader.read(0, Header, "the ELF header")
                        : measureFatbin(Reader, &Codes))
    return E;
  if (IsCubin)
    Codes.push_back({true, getCubinArchitecture(Binary), Binary});

  llvm::stable_sort(Codes, [](const CUDACode &A, const CUDACode &B) {
    return A.getRank() > B.getRank();
  });
  llvm::SmallVector<std::string> Others;
  for (const auto &[IsMachineCode, Target, Bytes] : Codes) {
    if (IsMachineCode ? Target.cubinRunsOn(Major, Minor)
                      : Target.ptxRunsOn(Major, Minor))
      return Bytes;
    Others.push_back(llvm::formatv(
        "{0}_{1}{2}{3}", IsMachineCode ? "sm" : "compute", Target.Major,
        Target.Minor, StringRef(&Target.Suffix, Target.Suffix != 0)));
  }
  return unsupported(
      "a binary for [{0}] does not run on compute capability {1}.{2}",
      llvm::join(Others, ", "), Major, Minor);
}

Expected<ImageCode> selectCode(SE_ImageFormat Format, StringRef Bytes,
                               const SE_DeviceProperties &Device) {
  if (Format != SE_IMAGE_CUDA_BINARY)
    return ImageCode{Format, Bytes};
  Expected<StringRef> Part = findCUDACode(Bytes, Device.ComputeCapabilityMajor,
                                          Device.ComputeCapabilityMinor);
  if (!Part)
    return Part.takeError();
  if (Part->empty() || isCUDABinary(*Part))
    return ImageCode{SE_IMAGE_CUDA_BINARY, *Part};
  return ImageCode{SE_IMAGE_PTX, *Part};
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
                           "it has a NUL at offset {0}{1}",
                           Bytes.find('\0'), guessEncoding(Bytes));
  const LanguageGuess Guess = guessLanguage(Text);
  if (Guess.Likeliest == Language::PTX)
    return SE_IMAGE_PTX;
  if (Guess.MayBeOpenCLC)
    return SE_IMAGE_OPENCL_C;
  return unsupported("the image is {0}, which must first be compiled to PTX",
                     describeLanguage(Guess.Likeliest));
}

std::string describeImage(StringRef Bytes, SE_ImageFormat Format) {
  return Format == SE_IMAGE_OPENCL_C
             ? describeLanguage(guessLanguage(trimText(Bytes)).Likeliest).str()
             : describeFormats(Format);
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
