//===- Fatbin.cpp - The PTX inside a fatbin -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Fatbin.h"
#include "Errors.h"

#include <algorithm>
#include <climits>
#include <cstring>
#include <dlfcn.h>

namespace streamexecutor::mgpu {
namespace {

struct FatbinHeader {
  uint32_t Magic;
  uint16_t Version;
  uint16_t HeaderBytes;
  uint64_t BodyBytes;
};

/// The start of an entry's header. The payload follows the whole header.
struct EntryHeader {
  static constexpr uint16_t PTX = 1;
  static constexpr uint64_t LZ4 = 1 << 13, Zstandard = 1 << 15;

  uint16_t Kind;
  uint16_t Version;
  uint32_t HeaderBytes;
  /// With its padding.
  uint64_t PayloadBytes;
  /// Zero unless the payload is compressed.
  uint32_t CompressedBytes;
  uint32_t Unused[2];
  /// Such as 90.
  uint32_t Architecture;
  uint64_t Name;
  uint64_t Flags;
  uint64_t Reserved;
  uint64_t ExpandedBytes;
};

} // namespace

/// Reads a header from the start of \p Bytes. What lies past their end is zero.
template <typename T> static T readHeader(std::string_view Bytes) {
  T Header = {};
  std::copy_n(Bytes.data(), std::min(Bytes.size(), sizeof(T)),
              reinterpret_cast<char *>(&Header));
  return Header;
}

static se_error *reportDamage(const char *Part) {
  return makeError(SE_ERROR_INVALID_ARGUMENT,
                   "the fatbin is truncated or damaged, in %s", Part);
}

/// The library stays loaded.
template <typename F>
static se_error *findDecompressor(const char *Library, const char *Symbol,
                                  F *&Out) {
  void *Handle = dlopen(Library, RTLD_NOW | RTLD_LOCAL);
  Out = Handle ? reinterpret_cast<F *>(dlsym(Handle, Symbol)) : nullptr;
  return Out ? nullptr
             : makeError(SE_ERROR_UNSUPPORTED,
                         "the fatbin's PTX is compressed, and needs %s: %s",
                         Library, dlerror());
}

static se_error *expand(const EntryHeader &Entry, std::string_view Payload,
                        std::string &Out) {
  if (Entry.CompressedBytes > std::min<size_t>(Payload.size(), INT_MAX) ||
      Entry.ExpandedBytes > INT_MAX)
    return reportDamage("the sizes of its PTX");
  Out.resize(Entry.ExpandedBytes);
  size_t Written = 0;
  if (Entry.Flags & EntryHeader::Zstandard) {
    size_t (*Expand)(void *, size_t, const void *, size_t) = nullptr;
    SE_TRY(findDecompressor("libzstd.so.1", "ZSTD_decompress", Expand));
    Written =
        Expand(Out.data(), Out.size(), Payload.data(), Entry.CompressedBytes);
  } else if (Entry.Flags & EntryHeader::LZ4) {
    int (*Expand)(const char *, char *, int, int) = nullptr;
    SE_TRY(findDecompressor("liblz4.so.1", "LZ4_decompress_safe", Expand));
    Written =
        Expand(Payload.data(), Out.data(), Entry.CompressedBytes, Out.size());
  } else {
    return makeError(SE_ERROR_UNSUPPORTED,
                     "the fatbin's PTX is compressed in an unknown way");
  }
  return Written == Out.size() ? nullptr : reportDamage("its compressed PTX");
}

bool isFatbin(std::string_view Image) {
  return readHeader<FatbinHeader>(Image).Magic == 0xBA55ED50;
}

/// Whether PTX for \p Target suits a device of \p Architecture at least as well
/// as PTX for \p Rival does.
static bool suitsAsWell(uint32_t Target, uint32_t Rival,
                        uint32_t Architecture) {
  return std::max(Target, Rival) <= Architecture ? Target >= Rival
                                                 : Target <= Rival;
}

se_error *extractPTX(std::string_view Fatbin, uint32_t Architecture,
                     std::string &Out) {
  const auto Header = readHeader<FatbinHeader>(Fatbin);
  if (Header.HeaderBytes < sizeof(Header) ||
      Header.HeaderBytes > Fatbin.size() ||
      Header.BodyBytes > Fatbin.size() - Header.HeaderBytes)
    return reportDamage("its header");

  EntryHeader Best = {};
  std::string_view Payload;
  for (auto Rest = Fatbin.substr(Header.HeaderBytes, Header.BodyBytes);
       !Rest.empty();) {
    const auto Entry = readHeader<EntryHeader>(Rest);
    if (Entry.HeaderBytes < sizeof(Entry) || Entry.HeaderBytes > Rest.size() ||
        Entry.PayloadBytes > Rest.size() - Entry.HeaderBytes)
      return reportDamage("an entry's header");
    if (Entry.Kind == EntryHeader::PTX &&
        (Best.Kind != EntryHeader::PTX ||
         suitsAsWell(Entry.Architecture, Best.Architecture, Architecture))) {
      Best = Entry;
      Payload = Rest.substr(Entry.HeaderBytes, Entry.PayloadBytes);
    }
    Rest.remove_prefix(Entry.HeaderBytes + Entry.PayloadBytes);
  }
  if (Best.Kind != EntryHeader::PTX)
    return makeError(SE_ERROR_UNSUPPORTED,
                     "the fatbin has no PTX, and the device runs no cubin");
  if (Best.CompressedBytes)
    return expand(Best, Payload, Out);
  Out = Payload;
  return nullptr;
}

} // namespace streamexecutor::mgpu
