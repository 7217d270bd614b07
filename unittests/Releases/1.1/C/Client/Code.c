//===- Code.c - Modules and kernels ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

static void saxpyOnHost(void *Context, const SE_Block *Block,
                        const void *const *Arguments) {
  float *X = ((const SE_Memory *)Arguments[1])->Handle;
  const float *Y = ((const SE_Memory *)Arguments[2])->Handle;
  const uint32_t First = Block->Index[0] * Block->Block[0];
  CHECK(!strcmp(Context, "mine") && Block->Index[0] < Block->Grid[0]);
  for (uint32_t I = First; I < First + Block->Block[0]; ++I)
    X[I] = *(const float *)Arguments[0] * X[I] + Y[I];
}

se_kernel *createSaxpy(const Client *C) {
  const SE_Parameter Parameters[] = {
      {sizeof(SE_Parameter), SE_KIND_FLOAT, sizeof(float), "float"},
      {sizeof(SE_Parameter), SE_KIND_GLOBAL_MEMORY, sizeof(void *), "float *"},
      {sizeof(SE_Parameter), SE_KIND_GLOBAL_MEMORY, sizeof(void *), "float *"}};
  const Text PTX = readFile(C->PTXPath), OpenCL = readFile(C->OpenCLPath);
  const size_t Size = sizeof(se_kernel_form);
  const se_kernel_form Forms[] = {
      {Size, SE_IMAGE_PTX, "saxpy", PTX.Data, PTX.Bytes, .major = 7,
       .minor = 5},
      {Size, SE_IMAGE_OPENCL_C, "saxpy", OpenCL.Data, OpenCL.Bytes,
       .options = NULL},
      {Size, SE_IMAGE_HOST_KERNEL, "saxpy", .run = saxpyOnHost, .release = free,
       .context = strdup("mine"), .parameters = Parameters,
       .parameter_count = 3}};
  se_kernel *Kernel;
  OK(se_kernel_create(C->Device, Forms, 3, &Kernel));
  free(PTX.Data);
  free(OpenCL.Data);
  return Kernel;
}

/// Runs the module's saxpy, after it has released the module.
static void runSaxpyOf(const Client *C, se_module *Module) {
  se_kernel *Kernel;
  OK(se_module_get_kernel(Module, "saxpy", &Kernel));
  se_module_release(Module);
  se_memory X = makeFloats(C->Stream, 2), Y = makeFloats(C->Stream, 1);
  OK(saxpy(C->Stream, Kernel, 3, &X, &Y));
  se_kernel_release(Kernel);
  se_memory_release(&Y);
  CHECK(holds(&X, 7));
  se_memory_release(&X);
}

static void checkModule(const Client *C, const char *Path) {
  se_module *Module, *Again;
  se_kernel *Kernel;
  const char *const *Names, *Log;
  size_t Kernels;
  OK(se_module_load_file(C->Device, Path, &Module));
  OK(se_module_get_log(Module, &Log));
  OK(se_module_get_kernel_names(Module, &Names, &Kernels));
  OK(se_module_get_kernel_at(Module, Kernels - 1, &Kernel));
  se_kernel_info Info = {.struct_size = sizeof(Info)};
  OK(se_kernel_get_info(Kernel, &Info));
  CHECK(Log && Kernels >= 3 && !strcmp(Info.name, Names[Kernels - 1]));
  se_kernel_release(Kernel);
  FAILS(se_module_get_kernel(Module, "absent", &Kernel),
        SE_ERROR_INVALID_ARGUMENT);

  Text Image = {0};
  OK(se_module_export_image(Module, into(&Image)));
  OK(se_module_load(C->Device, Image.Data, Image.Bytes, NULL, &Again));
  free(Image.Data);
  runSaxpyOf(C, Module);
  runSaxpyOf(C, Again);
}

static void checkPTX(const Client *C) {
  const se_load_options Options = {
      sizeof(Options), "mine.ptx",
      SE_LOAD_PRIVATE | SE_LOAD_LINE_INFO | SE_LOAD_OVERLAP,
      .optimization = SE_OPTIMIZE_O2, .max_registers = 32};
  se_module *Modules[2];
  se_memory Tables[2];
  for (int I = 0; I < 2; ++I) {
    OK(se_module_load_file_with_options(C->Device, C->PTXPath, &Options,
                                        &Modules[I]));
    OK(se_module_get_variable(Modules[I], "table", 4, &Tables[I]));
  }
  OK(fill(C->Stream, &Tables[0], 1));
  CHECK(Tables[0].view.Bytes == 16 && holds(&Tables[0], 1) &&
        holds(&Tables[1], 0));

  se_kernel *Put;
  se_kernel_info Info = {.struct_size = sizeof(Info)};
  SE_ElementType Element;
  OK(se_module_get_kernel(Modules[0], "put<float>", &Put));
  OK(se_kernel_get_info(Put, &Info));
  OK(se_kernel_get_element_type(Put, 0, &Element));
  CHECK(!strcmp(Info.name, "_Z3putIfEvPT_S0_") &&
        strstr(Info.demangled_name, "put<float>"));
  CHECK(Element.Kind == SE_ELEMENT_FLOAT && Element.Bytes == 4);
  se_kernel_release(Put);
  for (int I = 0; I < 2; ++I) {
    se_memory_release(&Tables[I]);
    runSaxpyOf(C, Modules[I]);
  }
}

static void checkOpenCL(const Client *C) {
  static const char Source[] =
      "#include \"kernels.cl\"\nkernel void NAME(global int *x) {}\n";
  char Folder[sizeof(C->OpenCLPath)];
  memcpy(Folder, C->OpenCLPath, sizeof(Folder));
  *strrchr(Folder, '/') = 0;
  const char *Paths[] = {Folder}, *Definitions[] = {"NAME=named"};
  const se_load_options Options = {
      sizeof(Options),         .include_paths = Paths,
      .include_path_count = 1, .definitions = Definitions,
      .definition_count = 1,   .language_version = "CL1.2"};
  se_module *Module;
  se_kernel *Named;
  OK(se_module_load(C->Device, Source, strlen(Source), &Options, &Module));
  OK(se_module_get_kernel(Module, "named", &Named));
  se_kernel_release(Named);
  runSaxpyOf(C, Module);
}

/// Blocks that are resident together, as a whole grid and in clusters.
static void checkResidency(const Client *C) {
  uint32_t Blocks, Most, Threads;
  OK(se_kernel_get_occupancy(C->Saxpy, Shape.block, 0, &Blocks));
  OK(se_kernel_get_max_cooperative_grid_size(C->Saxpy, Shape.block, 0, &Most));
  OK(se_kernel_get_suggested_block_size(C->Saxpy, 0, &Threads));
  CHECK(Blocks && Most &&
        Most <= Blocks * describe(C->Device)->MultiprocessorCount);
  CHECK(Threads && Threads <= describe(C->Device)->MaxThreadsPerBlock);

  se_memory X = makeFloats(C->Stream, 2);
  float A = 3, Expected = 8;
  void *Address, *Parameters[] = {&A, &Address, &Address};
  OK(se_memory_get_address(&X, &Address));
  se_launch_config Config = {
      sizeof(Config), {1, 1, 1}, {Count, 1, 1}, .flags = SE_LAUNCH_COOPERATIVE};
  OK(se_launch(C->Stream, C->Saxpy, &Config, Parameters, 3));
  if (has(C->Device, SE_CAPABILITY_CLUSTERS)) {
    Config = (se_launch_config){sizeof(Config),
                                {2, 1, 1},
                                {Count / 2, 1, 1},
                                .shared_bytes = 64,
                                .cluster = {2, 1, 1}};
    OK(se_kernel_get_cluster_occupancy(C->Saxpy, Config.block, Config.cluster,
                                       64, &Most));
    CHECK(Most);
    OK(se_launch(C->Stream, C->Saxpy, &Config, Parameters, 3));
    Expected = 32;
  }
  CHECK(holds(&X, Expected));
  se_memory_release(&X);
}

void checkCode(const Client *C) {
  se_kernel_info Info = {.struct_size = sizeof(Info)};
  OK(se_kernel_get_info(C->Saxpy, &Info));
  CHECK(!strcmp(Info.name, "saxpy") && Info.has_signature &&
        Info.parameter_count == 3);
  CHECK(Info.parameters->Accepts & SE_KIND_FLOAT &&
        Info.parameters->Bytes == 4 &&
        Info.max_threads_per_block >= Shape.block[0]);

  const uint32_t Formats = describe(C->Device)->ImageFormats;
  if (Formats & SE_IMAGE_PTX) {
    checkModule(C, C->PTXPath);
    checkPTX(C);
  } else if (Formats & SE_IMAGE_OPENCL_C) {
    checkModule(C, C->OpenCLPath);
    checkOpenCL(C);
  }
  if (has(C->Device, SE_CAPABILITY_COOPERATIVE_LAUNCH))
    checkResidency(C);
}
