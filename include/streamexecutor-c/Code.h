//===- Code.h - Modules, kernels and launches -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_CODE_H
#define STREAMEXECUTOR_C_CODE_H

#include "streamexecutor-c/Memory.h"

SE_BEGIN_C

/// The struct may end after `flags`. From there on, zero is unset. An option
/// for another format than the image's is ignored.
typedef struct se_load_options {
  size_t struct_size;
  /// If set, what errors call the image.
  const char *name;
  /// SE_LOAD_* bits.
  uint32_t flags;

  /// \name For OpenCL C
  /// @{

  /// The source's own folder, which is searched first. A file has one unasked.
  const char *directory;
  const char *const *include_paths;
  size_t include_path_count;
  /// Each is as after `-D`: "NAME", "NAME=VALUE" or "NAME(x)=VALUE".
  const char *const *definitions;
  size_t definition_count;
  /// Such as "CL2.0", or just "2.0".
  const char *language_version;
  /// @}

  /// \name For PTX
  /// @{
  SE_Optimization optimization;
  /// The most registers that a thread may have.
  uint32_t max_registers;
  /// @}
} se_load_options;

/// Loads PTX, a cubin, a fatbin, OpenCL C, or what se_module_export_image()
/// gave. The format is told from the contents, which are copied. A device loads
/// the same contents with the same options once, unless they include a file.
SE_API se_error *se_module_load(se_device *device, const void *image,
                                size_t bytes,
                                const se_load_options *options_or_null,
                                se_module **out);

SE_API se_error *se_module_load_file(se_device *device, const char *path,
                                     se_module **out);
SE_API se_error *
se_module_load_file_with_options(se_device *device, const char *path,
                                 const se_load_options *options_or_null,
                                 se_module **out);

/// What the compiler said of the module. It lives as long as the module, and
/// may be empty.
SE_API se_error *se_module_get_log(se_module *module, const char **out);

/// Finds a kernel by its symbol, or by as much of its name in the source as
/// tells it apart.
SE_API se_error *se_module_get_kernel(se_module *module, const char *name,
                                      se_kernel **out);

/// The kernels' symbols, which live as long as the module.
SE_API se_error *se_module_get_kernel_names(se_module *module,
                                            const char *const **names,
                                            size_t *count);

/// The kernel at an index in that list. One that the device cannot compile is
/// given too, and its launches fail with the reason.
SE_API se_error *se_module_get_kernel_at(se_module *module, size_t index,
                                         se_kernel **out);

/// A global or constant variable, which is found as a kernel is. It must hold
/// whole elements of `size`.
SE_API se_error *se_module_get_variable(se_module *module, const char *name,
                                        size_t size, se_memory *out);

/// Gives the compiled code, which loads on a device of the same kind.
SE_API se_error *se_module_export_image(se_module *module, se_sink image);

/// One way to make a kernel. In an array, `struct_size` is the stride.
typedef struct se_kernel_form {
  size_t struct_size;
  SE_ImageFormat format;
  const char *name;
  /// Text or a binary. A binary's size may be SE_UNKNOWN_SIZE.
  const void *data;
  size_t bytes;
  /// For PTX, the lowest compute capability that it is meant for.
  int32_t major, minor;
  /// For SE_IMAGE_HOST_KERNEL and SE_IMAGE_HOST_FUNCTION: the code and its
  /// parameters, as in SE_HostKernel. The context is owned as a closure's is.
  void (*run)(void *context, const SE_Block *block,
              const void *const *arguments);
  void (*release)(void *context);
  void *context;
  const SE_Parameter *parameters;
  size_t parameter_count;
  /// It may be null.
  const se_load_options *options;
} se_kernel_form;

/// Loads the first of the forms that the device can run.
SE_API se_error *se_kernel_create(se_device *device,
                                  const se_kernel_form *forms, size_t count,
                                  se_kernel **out);

/// What it points to lives as long as the kernel. A count is zero where the
/// platform has no such notion.
typedef struct se_kernel_info {
  size_t struct_size;

  const char *name;
  const char *demangled_name;
  /// The handle that the platform gave it.
  const void *platform_handle;
  /// Whether the code tells its parameters.
  bool has_signature;
  /// In this array, StructSize is the stride.
  const SE_Parameter *parameters;
  size_t parameter_count;
  uint32_t registers_per_thread;
  uint32_t max_threads_per_block;
  size_t static_shared_bytes;
  size_t max_dynamic_shared_bytes;
  size_t local_bytes_per_thread;
} se_kernel_info;

SE_API se_error *se_kernel_get_info(se_kernel *kernel, se_kernel_info *out);

/// What the code says that one of its parameters points to.
SE_API se_error *se_kernel_get_element_type(se_kernel *kernel, size_t index,
                                            SE_ElementType *out);

/// What a kernel does with the memory that one of its parameters leads to.
typedef uint32_t se_parameter_use;
enum {
  /// It leads to none that is touched, as a number does.
  SE_USE_NONE = 0,
  SE_USE_READ = 1,
  /// It may be read too.
  SE_USE_WRITE = 2,
  /// It may lead anywhere, as a pointer to pointers does.
  SE_USE_UNKNOWN = 3
};

/// States all the memory that the kernel touches, with one entry for each of
/// the code's parameters. An inferred schedule takes this in place of what the
/// types and the code say. It holds for this handle, not for another load of
/// the same code, and may be repeated but not changed.
SE_API se_error *se_kernel_declare_uses(se_kernel *kernel,
                                        const se_parameter_use *uses,
                                        size_t count);

/// A launch's shape. The struct may end after `shared_bytes`. From there on,
/// zero is unset.
typedef struct se_launch_config {
  size_t struct_size;
  uint32_t grid[3], block[3];
  /// Dynamic shared memory.
  size_t shared_bytes;

  /// SE_LAUNCH_COOPERATIVE and SE_LAUNCH_PROGRAMMATIC. The other SE_LAUNCH_*
  /// bits are needed only to set their attribute to zero.
  uint32_t flags;
  uint32_t cluster[3];
  int32_t carveout_percent;
  /// Lower numbers are scheduled first.
  int32_t priority;
  /// A launch tells strings apart by address. If other text comes to lie at the
  /// same one, a fault may name the earlier.
  se_site site;
} se_launch_config;

/// Queues a launch. There is one entry of `parameters` for each of the code's,
/// which points to its value. The values are copied before this returns.
///
/// The value of a pointer is an address, as in Memory.h. Addresses inside a
/// struct are not seen. The value of OpenCL's `local` pointer is a size_t, its
/// size in bytes.
SE_API se_error *se_launch(se_stream *stream, se_kernel *kernel,
                           const se_launch_config *config,
                           void *const *parameters, size_t count);

/// How many such blocks one multiprocessor holds at once.
SE_API se_error *se_kernel_get_occupancy(se_kernel *kernel,
                                         const uint32_t block[3],
                                         size_t shared_bytes, uint32_t *out);

/// How many such clusters the whole device holds at once.
SE_API se_error *se_kernel_get_cluster_occupancy(se_kernel *kernel,
                                                 const uint32_t block[3],
                                                 const uint32_t cluster[3],
                                                 size_t shared_bytes,
                                                 uint32_t *out);

/// The most blocks that a cooperative launch may have.
SE_API se_error *
se_kernel_get_max_cooperative_grid_size(se_kernel *kernel,
                                        const uint32_t block[3],
                                        size_t shared_bytes, uint32_t *out);

/// The largest block size that keeps the most threads resident.
SE_API se_error *se_kernel_get_suggested_block_size(se_kernel *kernel,
                                                    size_t shared_bytes,
                                                    uint32_t *out);

SE_END_C

#endif // STREAMEXECUTOR_C_CODE_H
