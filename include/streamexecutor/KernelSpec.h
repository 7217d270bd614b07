//===- KernelSpec.h - One kernel, in many forms ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A spec points at the text and bytes that it is given. They must live until
/// the kernel has been created, and no longer.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_KERNELSPEC_H
#define STREAMEXECUTOR_KERNELSPEC_H

#include "streamexecutor/HostKernel.h"
#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>

namespace streamexecutor {

class KernelLoaderSpec {
public:
  const std::string &getKernelName() const { return KernelName; }

protected:
  KernelLoaderSpec() = default;
  explicit KernelLoaderSpec(llvm::StringRef KernelName)
      : KernelName(KernelName) {}

private:
  std::string KernelName;
};

/// PTX texts, each for a compute capability and those above it.
class CUDAPTXInMemorySpec : public KernelLoaderSpec {
public:
  struct ComputeCapability {
    int Major;
    int Minor;
  };

  struct PTXSpec {
    ComputeCapability TheComputeCapability;
    const char *PTXCode;
  };

  CUDAPTXInMemorySpec() = default;
  CUDAPTXInMemorySpec(llvm::StringRef KernelName,
                      llvm::ArrayRef<PTXSpec> SpecList)
      : KernelLoaderSpec(KernelName) {
    for (const PTXSpec &Spec : SpecList)
      NewestFirst.insert(std::find_if(NewestFirst.begin(), NewestFirst.end(),
                                      [&](const PTXSpec &Other) {
                                        return isAbove(
                                            Spec, Other.TheComputeCapability);
                                      }),
                         Spec);
  }

  /// The newest text that is not above this capability, or null.
  const char *getCode(int Major, int Minor) const {
    const llvm::ArrayRef<PTXSpec> Candidates = getCandidates(Major, Minor);
    return Candidates.empty() ? nullptr : Candidates.front().PTXCode;
  }

  /// The texts that are not above this capability, newest first.
  llvm::ArrayRef<PTXSpec> getCandidates(int Major, int Minor) const {
    return llvm::ArrayRef<PTXSpec>(NewestFirst)
        .drop_while([&](const PTXSpec &Spec) {
          return isAbove(Spec, {Major, Minor});
        });
  }

private:
  friend class MultiKernelLoaderSpec;

  static bool isAbove(const PTXSpec &Spec, ComputeCapability Other) {
    const ComputeCapability &Own = Spec.TheComputeCapability;
    return std::pair(Own.Major, Own.Minor) >
           std::pair(Other.Major, Other.Minor);
  }

  std::vector<PTXSpec> NewestFirst;
};

/// A fatbin or a cubin.
class CUDAFatbinInMemorySpec : public KernelLoaderSpec {
public:
  /// The size of an image that is trusted to be as long as its headers say.
  static constexpr size_t UnknownSize = SIZE_MAX;

  CUDAFatbinInMemorySpec() = default;
  CUDAFatbinInMemorySpec(llvm::StringRef KernelName, const void *Bytes,
                         size_t ByteCount = UnknownSize)
      : KernelLoaderSpec(KernelName), Bytes(Bytes), ByteCount(ByteCount) {}

  const void *getBytes() const { return Bytes; }
  size_t getByteCount() const { return ByteCount; }

private:
  const void *Bytes = nullptr;
  size_t ByteCount = 0;
};

class OpenCLTextInMemorySpec : public KernelLoaderSpec {
public:
  OpenCLTextInMemorySpec() = default;
  OpenCLTextInMemorySpec(llvm::StringRef KernelName, const char *Text)
      : KernelLoaderSpec(KernelName), Text(Text) {}

  const char *getText() const { return Text; }

private:
  const char *Text = nullptr;
};

/// Takes the array of argument addresses, and runs once for a 1x1x1 launch.
using HostFunctionTy = std::function<void(const void *const *)>;

class HostFunctionSpec : public KernelLoaderSpec {
public:
  HostFunctionSpec() = default;
  HostFunctionSpec(llvm::StringRef KernelName, HostFunctionTy Function)
      : KernelLoaderSpec(KernelName), Function(std::move(Function)) {}

  const HostFunctionTy &getFunction() const { return Function; }

private:
  HostFunctionTy Function;
};

/// A device takes the first of these forms that it can run: a binary, PTX from
/// the newest down, OpenCL C, a host kernel, a host function. Each form may
/// name the kernel in its own way. Adding a form again replaces it, and getting
/// one that is absent gives an empty spec.
class MultiKernelLoaderSpec {
public:
  /// The name in the first form that was added.
  std::string getKernelName() const { return FirstName; }

  bool hasCUDAPTXInMemory() const { return Forms & SE_IMAGE_PTX; }
  bool hasCUDAFatbinInMemory() const { return Forms & SE_IMAGE_CUDA_BINARY; }
  bool hasOpenCLTextInMemory() const { return Forms & SE_IMAGE_OPENCL_C; }
  bool hasHostFunction() const { return Forms & SE_IMAGE_HOST_FUNCTION; }
  bool hasHostKernel() const { return Forms & SE_IMAGE_HOST_KERNEL; }

  const CUDAPTXInMemorySpec &getCUDAPTXInMemory() const { return PTX; }
  const CUDAFatbinInMemorySpec &getCUDAFatbinInMemory() const { return Fatbin; }
  const OpenCLTextInMemorySpec &getOpenCLTextInMemory() const { return OpenCL; }
  const HostFunctionSpec &getHostFunction() const { return HostFunction; }

  MultiKernelLoaderSpec &
  addCUDAPTXInMemory(llvm::StringRef KernelName,
                     llvm::ArrayRef<CUDAPTXInMemorySpec::PTXSpec> SpecList) {
    PTX = {KernelName, SpecList};
    return noteForm(SE_IMAGE_PTX, PTX.getKernelName());
  }

  /// Give the size if the bytes may be damaged: none past it is then read.
  MultiKernelLoaderSpec &addCUDAFatbinInMemory(
      llvm::StringRef KernelName, const void *Bytes,
      size_t ByteCount = CUDAFatbinInMemorySpec::UnknownSize) {
    Fatbin = {KernelName, Bytes, ByteCount};
    return noteForm(SE_IMAGE_CUDA_BINARY, Fatbin.getKernelName());
  }

  MultiKernelLoaderSpec &addOpenCLTextInMemory(llvm::StringRef KernelName,
                                               const char *Text) {
    OpenCL = {KernelName, Text};
    return noteForm(SE_IMAGE_OPENCL_C, OpenCL.getKernelName());
  }

  MultiKernelLoaderSpec &addHostFunction(llvm::StringRef KernelName,
                                         HostFunctionTy Function) {
    HostFunction = {KernelName, std::move(Function)};
    return noteForm(SE_IMAGE_HOST_FUNCTION, HostFunction.getKernelName());
  }

  /// Adds a callable `void(const HostBlock &, Parameters...)`, which runs once
  /// for each block, on many threads at once. It takes a value as its own type,
  /// and global or shared memory as a pointer, an llvm::ArrayRef or an
  /// llvm::MutableArrayRef. Shared memory is the block's own scratch.
  template <typename F>
  MultiKernelLoaderSpec &addHostKernel(llvm::StringRef KernelName, F Body) {
    using Signature = decltype(std::function(Body));
    HostKernel = detail::makeHostCallable(std::move(Body),
                                          static_cast<Signature *>(nullptr));
    HostKernelName = KernelName.str();
    return noteForm(SE_IMAGE_HOST_KERNEL, HostKernelName);
  }

private:
  friend class Device;

  MultiKernelLoaderSpec &noteForm(SE_ImageFormat Form,
                                  const std::string &KernelName) {
    if (!(Forms & ~Form))
      FirstName = KernelName;
    Forms |= Form;
    return *this;
  }

  /// Has the device load the best form.
  static se_error *load(se_device *Dev, const MultiKernelLoaderSpec *Spec,
                        const se_load_options *Options, se_kernel **Out) {
    std::vector<se_kernel_form> List = Spec->listForms();
    for (se_kernel_form &Form : List)
      Form.options = Options;
    return se_kernel_create(Dev, List.data(), List.size(), Out);
  }

  /// Best first. The forms of host code each own a copy of it.
  std::vector<se_kernel_form> listForms() const {
    std::vector<se_kernel_form> List;
    auto Add = [&](SE_ImageFormat Format, const std::string &Name,
                   const void *Data, size_t Bytes) -> se_kernel_form & {
      se_kernel_form &Form = List.emplace_back();
      Form.struct_size = sizeof(Form);
      Form.format = Format;
      Form.name = Name.c_str();
      Form.data = Data;
      Form.bytes = Bytes;
      return Form;
    };
    auto Measure = [](const char *Text) {
      return Text ? std::strlen(Text) : 0;
    };

    if (hasCUDAFatbinInMemory())
      Add(SE_IMAGE_CUDA_BINARY, Fatbin.getKernelName(), Fatbin.getBytes(),
          Fatbin.getByteCount());
    for (const auto &[Capability, Text] : PTX.NewestFirst) {
      se_kernel_form &Form =
          Add(SE_IMAGE_PTX, PTX.getKernelName(), Text, Measure(Text));
      Form.major = Capability.Major;
      Form.minor = Capability.Minor;
    }
    // An empty list suits no device.
    if (hasCUDAPTXInMemory() && PTX.NewestFirst.empty())
      Add(SE_IMAGE_PTX, PTX.getKernelName(), nullptr, 0).major = INT32_MAX;
    if (hasOpenCLTextInMemory())
      Add(SE_IMAGE_OPENCL_C, OpenCL.getKernelName(), OpenCL.getText(),
          Measure(OpenCL.getText()));
    if (hasHostKernel())
      detail::setHostKernel(
          Add(SE_IMAGE_HOST_KERNEL, HostKernelName, nullptr, 0), HostKernel);
    if (hasHostFunction())
      detail::setHostFunction(
          Add(SE_IMAGE_HOST_FUNCTION, HostFunction.getKernelName(), nullptr, 0),
          HostFunction.getFunction());
    return List;
  }

  uint32_t Forms = 0;
  std::string FirstName;
  CUDAPTXInMemorySpec PTX;
  CUDAFatbinInMemorySpec Fatbin;
  OpenCLTextInMemorySpec OpenCL;
  HostFunctionSpec HostFunction;
  std::string HostKernelName;
  detail::HostCallable HostKernel;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_KERNELSPEC_H
