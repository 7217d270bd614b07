//===- CodeUnit.cpp - Functions that are compiled together ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/CodeUnit.h"
#include "Cache/Cache.h"
#include "Support/LLVMVersions.h"
#include "platforms/ptx-cpu/CodeGen/Host.h"
#include "platforms/ptx-cpu/CodeGen/Optimize.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/IR/Verifier.h"

#include <elf.h>
#include <link.h>

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

/// The notes of the file that this code was loaded from, if they have the hash
/// that the linker made of all of it, LLVM included.
static std::string findBuildNotes() {
  std::string Notes;
  dl_iterate_phdr(
      [](dl_phdr_info *File, size_t, void *Result) {
        const auto Here = reinterpret_cast<uintptr_t>(&findBuildNotes);
        const llvm::ArrayRef<ElfW(Phdr)> Segments(File->dlpi_phdr,
                                                  File->dlpi_phnum);
        if (llvm::none_of(Segments, [&](const ElfW(Phdr) & S) {
              return Here - (File->dlpi_addr + S.p_vaddr) < S.p_memsz;
            }))
          return 0;
        for (const ElfW(Phdr) & S : Segments)
          if (S.p_type == PT_NOTE)
            static_cast<std::string *>(Result)->append(
                reinterpret_cast<const char *>(File->dlpi_addr + S.p_vaddr),
                S.p_memsz);
        return 1;
      },
      &Notes);
  const struct {
    uint32_t Type = NT_GNU_BUILD_ID;
    char Owner[4] = "GNU";
  } Mark;
  return StringRef(Notes).contains(
             {reinterpret_cast<const char *>(&Mark), sizeof(Mark)})
             ? Notes
             : "";
}

/// The cache, which is off if the compiler cannot be identified, and a key.
static std::pair<Cache, FieldList> locateInCache(StringRef Description) {
  static const std::string *const Compiler = new std::string(findBuildNotes());
  FieldList Key;
  Key.add("ptx-cpu").add(*Compiler).add(Host::get().Name);
  Key.add(Host::get().Features).add(Description);
  return {Cache("", Compiler->empty() ? 0 : Cache::DefaultMaxBytes), Key};
}

Error CodeUnit::emit(llvm::Module &M) const {
  if (Error E = Emit(M))
    return E;
  std::string Flaws;
  if (llvm::raw_string_ostream OS(Flaws); llvm::verifyModule(M, &OS))
    return make_error("ptx-cpu made invalid code, which is a bug of its own: " +
                      Flaws);
  for (llvm::Function &F : M) {
    F.setDoesNotThrow();
    if (F.isDeclaration())
      continue;
    F.addFnAttr("prefer-vector-width", "512");
    F.addFnAttr("min-legal-vector-width", "512");
  }
  return Error::success();
}

Expected<std::string> CodeUnit::compile() const {
  auto Machine = Host::get().createMachine();
  if (!Machine)
    return Machine.takeError();
  llvm::LLVMContext Context;
  Context.setDiscardValueNames(true);
  llvm::Module M("", Context);
  setTarget(M, **Machine);
  if (Error E = emit(M))
    return E;
  if (Error E = optimize(M, **Machine))
    return E;
  auto Compiled = llvm::orc::SimpleCompiler(**Machine)(M);
  if (!Compiled)
    return Compiled.takeError();
  return (*Compiled)->getBuffer().str();
}

bool CodeUnit::isCached() {
  if (!Object) {
    const auto [Disk, Key] = locateInCache(Description);
    Object = Disk.find(Key);
  }
  return Object.has_value();
}

Error CodeUnit::check() {
  if (isCached())
    return Error::success();
  llvm::LLVMContext Context;
  llvm::Module M("", Context);
  return emit(M);
}

Expected<LoadedCode> CodeUnit::load() {
  if (!isCached()) {
    if (Error E = compile().moveInto(Object))
      return E;
    const auto [Disk, Key] = locateInCache(Description);
    Disk.store(Key, *Object);
  }
  return LoadedCode::load(*std::exchange(Object, std::nullopt));
}

} // namespace streamexecutor::ptxcpu
