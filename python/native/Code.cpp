//===- Code.cpp - Modules, kernels and the CUDA compiler ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Code.h"
#include "Buffer.h"
#include "Kernel.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace streamexecutor::python {

using namespace nb::literals;
using Strings = std::vector<std::string>;

namespace {

struct Module {
  nb::object getKernel(const std::string &Name, nb::handle Signature) const {
    return makeObject<Kernel>(
        *Dev,
        Handle<se_kernel>(ask<se_kernel *>(
            "Module.kernel", se_module_get_kernel, Self.get(), Name.c_str())),
        Signature);
  }

  Strings getKernelNames() const {
    const char *const *Names = nullptr;
    const auto Count = ask<size_t>(
        "Module.kernel_names", se_module_get_kernel_names, Self.get(), &Names);
    return {Names, Names + Count};
  }

  nb::object getVariable(const std::string &Name, nb::handle TypeName) const {
    const ElementType Type = ElementType::parse(TypeName);
    const auto Memory =
        ask<se_memory>("Module.variable", se_module_get_variable, Self.get(),
                       Name.c_str(), Type.Bytes);
    return makeObject<Buffer>(
        *Dev, Memory, SE_OBJECT_DEVICE_MEMORY, Type,
        Buffer::ShapeTy(1, Memory.view.Bytes / Type.Bytes));
  }

  ObjectRef<Device> Dev;
  Handle<se_module> Self;
  /// The kernels that were asked for by subscript, which reads their code.
  nb::dict Kernels = {};
};

struct CompiledCode {
  std::string Code, Log;
  Strings Symbols;
  bool IsFromCache = false;
};

} // namespace

static std::vector<const char *> toPointers(const Strings &All) {
  std::vector<const char *> Pointers;
  Pointers.reserve(All.size());
  for (const std::string &Each : All)
    Pointers.push_back(Each.c_str());
  return Pointers;
}

/// No code is one line without a brace, and a path seldom is anything else.
static bool isPath(nb::handle Image) {
  if (!nb::isinstance<nb::str>(Image))
    return nb::hasattr(Image, "__fspath__");
  auto Has = [&](const char *Part) {
    return PyUnicode_Contains(Image.ptr(), nb::str(Part).ptr()) == 1;
  };
  return nb::len(Image) && !Has("\n") && !Has("{");
}

static Module load(Device &Dev, nb::handle Image,
                   const std::optional<std::string> &Name, bool Overlaps,
                   bool KeepsLines, bool IsPrivate, uint32_t MaxRegisters,
                   const std::vector<nb::handle> &IncludePaths,
                   const Strings &Definitions) {
  constexpr const char *Operation = "Device.load";
  Strings Paths(IncludePaths.size());
  std::transform(IncludePaths.begin(), IncludePaths.end(), Paths.begin(),
                 toPath);
  const auto PathList = toPointers(Paths),
             DefinitionList = toPointers(Definitions);
  se_load_options Options = {};
  Options.struct_size = sizeof(Options);
  Options.name = Name ? Name->c_str() : nullptr;
  Options.flags = (Overlaps ? SE_LOAD_OVERLAP : 0) |
                  (KeepsLines ? SE_LOAD_LINE_INFO : 0) |
                  (IsPrivate ? SE_LOAD_PRIVATE : 0);
  Options.max_registers = MaxRegisters;
  Options.include_paths = PathList.data();
  Options.include_path_count = PathList.size();
  Options.definitions = DefinitionList.data();
  Options.definition_count = DefinitionList.size();

  if (isPath(Image))
    return {Dev, Handle<se_module>(ask<se_module *>(
                     Operation, se_module_load_file_with_options, Dev.get(),
                     toPath(Image).c_str(), &Options))};
  const Array Bytes =
      Array::import(nb::isinstance<nb::str>(Image)
                        ? Image.attr("encode")("utf-8", "surrogateescape")
                        : nb::borrow(Image),
                    "the code");
  if (Bytes.Own || Bytes.isOnGPU() || !Bytes.IsContiguous)
    refuse("the code must be text, a path, or contiguous bytes on the host");
  return {Dev, Handle<se_module>(ask<se_module *>(Operation, se_module_load,
                                                  Dev.get(), Bytes.Address,
                                                  Bytes.Bytes, &Options))};
}

static uint32_t readCodeFormat(const std::string &Name) {
  if (Name != "ptx" && Name != "cubin" && Name != "lto-ir")
    refuse("the format '" + Name + "' is not ptx, cubin or lto-ir");
  return Name == "ptx"     ? SE_CODE_PTX
         : Name == "cubin" ? SE_CODE_CUBIN
                           : SE_CODE_LTO_IR;
}

/// Calls `Run(se_cuda_options &, se_cuda_results *)`.
template <typename F>
static CompiledCode runCompiler(const char *Operation,
                                const std::string &Architecture,
                                const Strings &Flags, F Run) {
  const auto FlagList = toPointers(Flags);
  se_cuda_options Options = {};
  Options.struct_size = sizeof(Options);
  Options.architecture = Architecture.c_str();
  Options.flags = FlagList.data();
  Options.flag_count = FlagList.size();
  CompiledCode Made;
  se_cuda_results Results = {sizeof(Results), makeSink(Made.Code),
                             makeSink(Made.Log), makeSink(Made.Symbols), false};
  call(Operation, [&] { return Run(Options, &Results); });
  Made.IsFromCache = Results.is_from_cache;
  return Made;
}

static CompiledCode compile(const std::string &Source,
                            const std::string &Architecture,
                            const std::string &Output, const std::string &Name,
                            const Strings &Flags,
                            const std::map<std::string, std::string> &Headers,
                            const Strings &Instantiations) {
  const se_cuda_input Input = {Name.c_str(), 0, Source.data(), Source.size()};
  std::vector<se_cuda_input> HeaderList;
  HeaderList.reserve(Headers.size());
  for (const auto &[Header, Text] : Headers)
    HeaderList.push_back({Header.c_str(), 0, Text.data(), Text.size()});
  const auto InstantiationList = toPointers(Instantiations);
  const uint32_t Format = readCodeFormat(Output);
  return runCompiler("compile_cuda", Architecture, Flags,
                     [&](se_cuda_options &Options, se_cuda_results *Results) {
                       Options.output = Format;
                       Options.headers = HeaderList.data();
                       Options.header_count = HeaderList.size();
                       Options.instantiations = InstantiationList.data();
                       Options.instantiation_count = InstantiationList.size();
                       return se_cuda_compile(&Input, &Options, Results);
                     });
}

static nb::bytes toBytes(const std::string &Code) {
  return nb::bytes(Code.data(), Code.size());
}

static void bindKernel(nb::module_ &M) {
  nb::class_<Kernel> Kernels(M, "Kernel", nb::is_final());
  auto AddCount = [&](const char *Name, auto Member) {
    Kernels.def_prop_ro(Name, [Member](const Kernel &K) -> size_t {
      return K.getInfo().*Member;
    });
  };
  AddCount("registers_per_thread", &se_kernel_info::registers_per_thread);
  AddCount("max_threads_per_block", &se_kernel_info::max_threads_per_block);
  AddCount("static_shared_bytes", &se_kernel_info::static_shared_bytes);
  AddCount("max_dynamic_shared_bytes",
           &se_kernel_info::max_dynamic_shared_bytes);
  AddCount("local_bytes_per_thread", &se_kernel_info::local_bytes_per_thread);
  Kernels
      .def_prop_ro("name",
                   [](const Kernel &K) { return toText(K.getInfo().name); })
      .def_prop_ro(
          "demangled_name",
          [](const Kernel &K) { return toText(K.getInfo().demangled_name); })
      .def_prop_ro("device",
                   [](const Kernel &K) { return K.getDevice().getObject(); })
      .def("__repr__",
           [](const Kernel &K) {
             return toText("<Kernel " + K.describe() + ">");
           })
      .def(
          "occupancy",
          [](const Kernel &K, uint32_t Threads, size_t SharedBytes) {
            const uint32_t Block[3] = {Threads, 1, 1};
            return ask<uint32_t>("Kernel.occupancy", se_kernel_get_occupancy,
                                 K.get(), Block, SharedBytes);
          },
          "block"_a, "shared"_a = 0)
      .def(
          "cluster_occupancy",
          [](const Kernel &K, uint32_t Threads, uint32_t Blocks,
             size_t SharedBytes) {
            const uint32_t Block[3] = {Threads, 1, 1},
                           Cluster[3] = {Blocks, 1, 1};
            return ask<uint32_t>("Kernel.cluster_occupancy",
                                 se_kernel_get_cluster_occupancy, K.get(),
                                 Block, Cluster, SharedBytes);
          },
          "block"_a, "cluster"_a, "shared"_a = 0);
}

static void bindModule(nb::module_ &M) {
  nb::class_<Module>(M, "Module", nb::is_final())
      .def("kernel", &Module::getKernel, "name"_a, "signature"_a = nb::none())
      .def("__getitem__",
           [](Module &Self, const nb::str &Name) -> nb::object {
             if (!Self.Kernels.contains(Name))
               Self.Kernels[Name] = Self.getKernel(Name.c_str(), nb::none());
             return Self.Kernels[Name];
           })
      .def("variable", &Module::getVariable, "name"_a, "dtype"_a = "uint8")
      .def_prop_ro("kernel_names", &Module::getKernelNames)
      .def_prop_ro("log",
                   [](const Module &Self) {
                     return toText(ask<const char *>(
                         "Module.log", se_module_get_log, Self.Self.get()));
                   })
      .def("export_image", [](const Module &Self) {
        std::string Image;
        call("Module.export_image", [&] {
          return se_module_export_image(Self.Self.get(), makeSink(Image));
        });
        return toBytes(Image);
      });
}

void bindCode(nb::module_ &M, nb::class_<Device> &Devices) {
  bindKernel(M);
  bindModule(M);
  Devices.def("load", load, "code"_a, nb::kw_only(), "name"_a = nb::none(),
              "overlap"_a = false, "line_info"_a = false, "private"_a = false,
              "max_registers"_a = 0, "include_paths"_a = nb::tuple(),
              "definitions"_a = nb::tuple());

  nb::class_<CompiledCode>(M, "CompiledCode", nb::is_final())
      .def_prop_ro("code",
                   [](const CompiledCode &C) { return toBytes(C.Code); })
      .def_prop_ro("log", [](const CompiledCode &C) { return toText(C.Log); })
      .def_ro("symbols", &CompiledCode::Symbols)
      .def_ro("is_from_cache", &CompiledCode::IsFromCache);
  M.def("compile_cuda", compile, "source"_a, "architecture"_a, nb::kw_only(),
        "output"_a = "ptx", "file_name"_a = "source.cu",
        "flags"_a = nb::tuple(), "headers"_a = nb::dict(),
        "instantiations"_a = nb::tuple());
  M.def(
      "link_cuda",
      [](const std::vector<nb::bytes> &Codes, const std::string &Architecture,
         const std::string &Format, const Strings &Flags) {
        std::vector<se_cuda_input> Inputs;
        Inputs.reserve(Codes.size());
        for (const nb::bytes &Code : Codes)
          Inputs.push_back(
              {nullptr, readCodeFormat(Format), Code.c_str(), Code.size()});
        return runCompiler(
            "link_cuda", Architecture, Flags,
            [&](se_cuda_options &Options, se_cuda_results *Results) {
              return se_cuda_link(Inputs.data(), Inputs.size(), &Options,
                                  Results);
            });
      },
      "inputs"_a, "architecture"_a, nb::kw_only(), "format"_a = "ptx",
      "flags"_a = nb::tuple());
  Devices.def("compile", [](nb::handle Self, nb::handle Source,
                            nb::kwargs Options) {
    const nb::module_ Native = nb::module_::import_("streamexecutor._native");
    const SE_DeviceProperties &P = nb::cast<Device &>(Self).getProperties();
    const nb::object Architecture = Options.attr("pop")(
        "architecture", "sm_" + std::to_string(P.ComputeCapabilityMajor) +
                            std::to_string(P.ComputeCapabilityMinor));
    return Self.attr("load")(
        Native.attr("compile_cuda")(Source, Architecture, **Options)
            .attr("code"));
  });
}

} // namespace streamexecutor::python
