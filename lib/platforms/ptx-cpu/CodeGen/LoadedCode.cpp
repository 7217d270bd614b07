//===- LoadedCode.cpp - Machine code that can be called -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/LoadedCode.h"
#include "platforms/ptx-cpu/CodeGen/Callouts.h"
#include "llvm/ExecutionEngine/RuntimeDyld.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Alignment.h"

#include <dlfcn.h>

using llvm::StringRef;
using llvm::sys::Memory;

namespace streamexecutor::ptxcpu {

namespace {

/// Generated code has no writable data, and throws nothing.
class SectionPacker final : public llvm::RuntimeDyld::MemoryManager {
public:
  explicit SectionPacker(llvm::sys::MemoryBlock Block)
      : Next(static_cast<uint8_t *>(Block.base())),
        End(Next + Block.allocatedSize()) {}

  uint8_t *allocateCodeSection(uintptr_t Bytes, unsigned Alignment, unsigned,
                               StringRef) override {
    uint8_t *Start = Next + llvm::offsetToAlignedAddr(
                                Next, llvm::Align(std::max(Alignment, 64U)));
    Next = Start + Bytes;
    return Next <= End ? Start : nullptr;
  }
  uint8_t *allocateDataSection(uintptr_t Bytes, unsigned Alignment,
                               unsigned Number, StringRef Name, bool) override {
    return allocateCodeSection(Bytes, Alignment, Number, Name);
  }
  void registerEHFrames(uint8_t *, uint64_t, size_t) override {}
  void deregisterEHFrames() override {}
  bool finalizeMemory(std::string *) override { return false; }

private:
  uint8_t *Next, *End;
};

class CalloutResolver final : public llvm::LegacyJITSymbolResolver {
public:
  llvm::JITSymbol findSymbolInLogicalDylib(const std::string &) override {
    return nullptr;
  }

  llvm::JITSymbol findSymbol(const std::string &Name) override {
    // Code may call the C library for what the processor lacks.
    static void *const Library = dlopen("libm.so.6", RTLD_LAZY);
    const auto *Known = llvm::find_if(CalloutSymbols, [&](const auto &Symbol) {
      return Symbol.first == Name;
    });
    const uint64_t Address =
        Known != std::end(CalloutSymbols)
            ? reinterpret_cast<uintptr_t>(Known->second)
            : reinterpret_cast<uintptr_t>(dlsym(Library, Name.c_str()));
    if (!Address)
      return nullptr;
    return {Address, llvm::JITSymbolFlags::Exported};
  }
};

} // namespace

Expected<LoadedCode> LoadedCode::load(StringRef Object) {
  auto File = llvm::object::ObjectFile::createObjectFile({Object, "kernel"});
  if (!File)
    return File.takeError();
  auto Refuse = [](std::error_code Cause) {
    return make_error(ErrorKind::OutOfMemory,
                      "cannot map a kernel's code: " + Cause.message());
  };
  // A relocation takes more room in the file than its stub does in memory, and
  // a section's header as much as its padding.
  LoadedCode Code;
  std::error_code Cause;
  const llvm::sys::MemoryBlock Block = Memory::allocateMappedMemory(
      2 * Object.size(), nullptr, Memory::MF_READ | Memory::MF_WRITE, Cause);
  if (Cause)
    return Refuse(Cause);
  Code.Memory = llvm::sys::OwningMemoryBlock(Block);

  SectionPacker Packer(Block);
  CalloutResolver Resolver;
  llvm::RuntimeDyld Linker(Packer, Resolver);
  Linker.loadObject(**File);
  if (!Linker.hasError())
    Linker.resolveRelocations();
  if (Linker.hasError())
    return make_error("cannot link a kernel's code: " +
                      Linker.getErrorString());
  if ((Cause = Memory::protectMappedMemory(Block,
                                           Memory::MF_READ | Memory::MF_EXEC)))
    return Refuse(Cause);
  while (
      const uint64_t Address =
          Linker.getSymbol(getFunctionName(Code.Functions.size())).getAddress())
    Code.Functions.push_back(Address);
  return Code;
}

} // namespace streamexecutor::ptxcpu
