//===- CAPITest.cpp - What only a caller in C can get wrong ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "streamexecutor-c/StreamExecutor.h"

namespace streamexecutor::conformance {
namespace {

class CAPI : public testing::Test {
protected:
  static Device open(const char *Platform) {
    se_device *Opened = nullptr;
    must(toError(se_device_open(Platform, 0, &Opened)));
    return fromC<Device>(Opened);
  }

  se_error *launch(const se_launch_config &With) {
    uint32_t One = 1;
    void *Address = Data.getAddress(), *Parameters[] = {&Address, &One, &One};
    return se_launch(toC(S), toC(K), &With, Parameters, 3);
  }

  /// The failure must have stayed on the stream too.
  Error take(se_error *Failure) {
    EXPECT_EQ(se_error_message(Failure), consumeAndGetMessage(S.takeError()));
    return toError(Failure);
  }

  const Device Dev = open("HOST");
  Stream S = must(Dev.createStream());
  const Step K = must(Dev.createKernel<Step>(getSpec("step")));
  const Global<uint32_t> Data = upload<uint32_t>(Dev, {0});
  se_launch_config Config = {sizeof(Config), {1, 1, 1}, {1, 1, 1}, 0, 0,
                             {0, 0, 0},      0,         0,         {}};
};

/// Calls a function with all zeros but \p Handle, which goes in each place of a
/// handle.
template <typename... Ts>
se_error *callWith(se_error *(*Function)(Ts...), void *Handle) {
  auto Make = [&](auto Zero) {
    using T = decltype(Zero);
    if constexpr (llvm::is_one_of<T, se_device *, se_event *, se_graph *,
                                  se_kernel *, se_module *, se_platform *,
                                  se_stream *>::value)
      return static_cast<T>(Handle);
    else
      return Zero;
  };
  return Function(Make(Ts{})...);
}

TEST_F(CAPI, NullAndWrongHandlesAreErrorsEverywhere) {
  se_error *Wrong = se_error_create(SE_ERROR_UNKNOWN, "any");
  uint64_t Junk[4] = {};
  auto Check = [&](const char *Name, auto *Function) {
    EXPECT_FAILURE(callWith(Function, nullptr), InvalidArgument, Name, "null");
    EXPECT_FAILURE(callWith(Function, Wrong), InvalidArgument, Name);
    EXPECT_FAILURE(callWith(Function, Junk), InvalidArgument, Name);
    // With one kind of handle right, the null pointers must be found.
    for (void *Right : std::initializer_list<void *>{toC(Dev), toC(S), toC(K)})
      se_error_release(callWith(Function, Right));
    consumeError(S.takeError());
  };
#define CHECK(Function) Check(#Function, Function)
  CHECK(se_platform_register);
  CHECK(se_platform_get_builtin);
  CHECK(se_device_wrap);
  CHECK(se_device_get_backend);
  CHECK(se_host_create_backend);
  CHECK(se_host_lose);
  CHECK(se_dry_run_parse);
  CHECK(se_dry_run_create_backend);
  CHECK(se_dry_run_get_report);
  CHECK(se_kernel_check_signature);
  CHECK(se_launch_typed);
  CHECK(se_launch_prechecked);
  CHECK(se_argument_list_create);
  CHECK(se_argument_list_set);
  CHECK(se_argument_list_describe);
  CHECK(se_launch_list);
  CHECK(se_stream_get_body_owner);
  CHECK(se_cuda_compile);
  CHECK(se_cuda_link);
  CHECK(se_module_load);
  CHECK(se_module_load_file);
  CHECK(se_module_get_kernel);
  CHECK(se_module_get_kernel_names);
  CHECK(se_module_get_kernel_at);
  CHECK(se_module_get_variable);
  CHECK(se_module_export_image);
  CHECK(se_kernel_create);
  CHECK(se_kernel_get_info);
  CHECK(se_launch);
  CHECK(se_kernel_get_occupancy);
  CHECK(se_kernel_get_cluster_occupancy);
  CHECK(se_kernel_get_max_cooperative_grid_size);
  CHECK(se_kernel_get_suggested_block_size);
  CHECK(se_device_open);
  CHECK(se_device_get_properties);
  CHECK(se_device_get_free_memory);
  CHECK(se_device_wait);
  CHECK(se_platform_get);
  CHECK(se_platform_load_plugin);
  CHECK(se_platform_get_name);
  CHECK(se_platform_get_device_count);
  CHECK(se_platform_open_device);
  CHECK(se_platform_list_names);
  CHECK(se_platform_list_plugin_directories);
  CHECK(se_malloc);
  CHECK(se_free);
  CHECK(se_memcpy);
  CHECK(se_memfill);
  CHECK(se_memory_allocate);
  CHECK(se_stream_allocate);
  CHECK(se_memory_register);
  CHECK(se_memory_slice);
  CHECK(se_memory_drop);
  CHECK(se_memory_check_elements);
  CHECK(se_memory_get_address);
  CHECK(se_memory_wait);
  CHECK(se_device_set_allocator);
  CHECK(se_stream_get_cache_statistics);
  CHECK(se_stream_set_cache_limit);
  CHECK(se_stream_trim_cache);
  CHECK(se_stream_copy);
  CHECK(se_device_copy);
  CHECK(se_stream_fill);
  CHECK(se_device_borrow);
  CHECK(se_stream_borrow);
  CHECK(se_kernel_borrow);
  CHECK(se_memory_borrow);
  CHECK(se_memory_get_native);
  CHECK(se_stream_create);
  CHECK(se_stream_create_with_priority);
  CHECK(se_stream_get_device);
  CHECK(se_stream_wait);
  CHECK(se_stream_wait_for);
  CHECK(se_stream_is_done);
  CHECK(se_stream_get_status);
  CHECK(se_stream_take_error);
  CHECK(se_stream_set_peer_access);
  CHECK(se_stream_callback);
  CHECK(se_event_create);
  CHECK(se_stream_record);
  CHECK(se_stream_wait_event);
  CHECK(se_event_is_done);
  CHECK(se_event_wait);
  CHECK(se_event_get_milliseconds);
  CHECK(se_graph_create);
  CHECK(se_stream_replay);
  CHECK(se_graph_get_statistics);
  CHECK(se_trace_add_listener);
  CHECK(se_trace_start);
#undef CHECK
  EXPECT_FAILURE(se_stream_wait(reinterpret_cast<se_stream *>(toC(K))),
                 InvalidArgument, "as the stream is of another kind: kernel");
  EXPECT_FAILURE(se_stream_wait(reinterpret_cast<se_stream *>(Junk)),
                 InvalidArgument, "is not a handle");
  void *Lent = nullptr;
  EXPECT_FAILURE(se_get_native(nullptr, toC(K), SE_OBJECT_STREAM, &Lent),
                 InvalidArgument, "another kind");
  se_error_release(Wrong);
}

TEST_F(CAPI, ReleasingTheWrongKindDoesNothing) {
  se_stream_release(reinterpret_cast<se_stream *>(toC(K)));
  se_kernel_release(reinterpret_cast<se_kernel *>(toC(S)));
  se_device_release(nullptr);
  se_error_release(nullptr);
  EXPECT_OK(launch(Config));
  EXPECT_EQ(download(Dev, Data)[0], 1U);
}

TEST_F(CAPI, StructsMayBeShorterOrLongerButNotWrong) {
  for (const size_t Size :
       {size_t(0), offsetof(se_launch_config, shared_bytes), SIZE_MAX}) {
    Config.struct_size = Size;
    EXPECT_FAILURE(take(launch(Config)), InvalidArgument, "struct_size",
                   std::to_string(Size));
  }
  Config.struct_size = offsetof(se_launch_config, flags);
  Config.flags = ~0U;
  EXPECT_OK(launch(Config));
  Config.struct_size = sizeof(Config);
  EXPECT_FAILURE(take(launch(Config)), InvalidArgument, "flags");

  Config.flags = 0;
  struct {
    se_launch_config Known;
    uint64_t Later;
  } Future = {Config, 0};
  Future.Known.struct_size = sizeof(Future);
  EXPECT_OK(launch(Future.Known));
  Future.Later = 1;
  EXPECT_FAILURE(take(launch(Future.Known)), InvalidArgument, "does not know");
  EXPECT_EQ(download(Dev, Data)[0], 4U);

  se_kernel_info Info = {};
  Info.struct_size = 8;
  EXPECT_FAILURE(se_kernel_get_info(toC(K), &Info), InvalidArgument,
                 "struct_size of the info is 8");
}

TEST_F(CAPI, AnAttributeIsSetByItsValue) {
  Config.cluster[0] = Config.cluster[1] = Config.cluster[2] = 1;
  EXPECT_FAILURE(take(launch(Config)), Unsupported, "no cluster launch");
}

TEST_F(CAPI, AFailureStaysUntilItIsTaken) {
  std::string File = "model.py", Name = "add";
  Config.site = {Name.c_str(), File.c_str(), 12};
  Config.block[0] = 0;
  se_error *First = launch(Config);
  File.assign(File.size(), '?');
  Name.assign(Name.size(), '?');
  const se_error_details &Details = *se_error_get_details(First);
  EXPECT_EQ(Details.kind, SE_ERROR_INVALID_ARGUMENT);
  EXPECT_STREQ(Details.kernel_name, "step");
  EXPECT_STREQ(Details.cause, "a block of 0x1x1 has no threads");
  se_error_release(First);

  Config.site = {};
  Config.block[0] = 1;
  EXPECT_FAILURE(launch(Config), InvalidArgument, "model.py:12: add of 'step'");
  EXPECT_FAILURE(se_stream_wait(toC(S)), InvalidArgument, "model.py:12");
  EXPECT_FAILURE(se_stream_take_error(toC(S)), InvalidArgument, "model.py:12");
  EXPECT_OK(launch(Config));
  EXPECT_EQ(download(Dev, Data)[0], 1U);
}

TEST_F(CAPI, ResultsAreZeroAfterAFailure) {
  se_module *Module = reinterpret_cast<se_module *>(this);
  se_load_options Options = {};
  Options.struct_size = sizeof(Options);
  Options.name = "layer 3";
  EXPECT_FAILURE(se_module_load(toC(Dev), KernelsPTX, std::strlen(KernelsPTX),
                                &Options, &Module),
                 Unsupported, "se_module_load", "layer 3: ");
  EXPECT_EQ(Module, nullptr);
}

TEST_F(CAPI, AClosureIsReleasedOnceWhateverHappens) {
  struct Counts {
    int Runs = 0, Releases = 0;
  } Seen;
  const se_closure Closure = {
      [](void *To) { ++static_cast<Counts *>(To)->Runs; },
      [](void *To) { ++static_cast<Counts *>(To)->Releases; }, &Seen};
  EXPECT_FAILURE(se_stream_callback(nullptr, Closure, nullptr), InvalidArgument,
                 "stream");
  EXPECT_OK(se_stream_callback(toC(S), Closure, nullptr));
  EXPECT_OK(se_stream_wait(toC(S)));
  EXPECT_EQ(Seen.Runs, 1);
  EXPECT_EQ(Seen.Releases, 2);
}

TEST_F(CAPI, ACallbackMayFree) {
  void *Address = must(S.allocateBytes(8));
  S.thenCallback([&] { EXPECT_OK(S.deallocate(Address)); });
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(S.getCacheStatistics().BytesInUse, 0U);
}

TEST_F(CAPI, TypedArgumentsMustAgreeWithThemselves) {
  const uint32_t One = 1;
  se_memory Memory = detail::getRange(Data);
  const se_memory *Ranges[] = {&Memory};
  const void *Addresses[] = {&Memory, &One, &One};
  size_t Sizes[] = {8, 4, 4};
  const uint8_t Kinds[] = {SE_ARGUMENT_GLOBAL_MEMORY, SE_ARGUMENT_VALUE,
                           SE_ARGUMENT_VALUE};
  se_arguments Arguments = {
      {sizeof(SE_Arguments), 3, Addresses, Sizes, Kinds, Addresses, 0},
      detail::SignatureOf<Global<uint32_t>, int, int>,
      Ranges,
      1,
      false};
  auto Launch = [&] {
    return se_launch_typed(toC(S), toC(K), &Config, &Arguments);
  };
  EXPECT_OK(Launch());
  Arguments.memory_count = 0;
  EXPECT_FAILURE(take(Launch()), InvalidArgument, "argument 0");
  Arguments.memory_count = 1;
  Sizes[2] = 8;
  EXPECT_FAILURE(take(Launch()), InvalidArgument, "argument 2");
  Memory.buffer = reinterpret_cast<se_buffer *>(toC(K));
  EXPECT_FAILURE(take(Launch()), InvalidArgument, "not a buffer's");
}

TEST_F(CAPI, AnArrayParameterNeedsTheSizeOfForeignMemory) {
  size_t Seen = 0;
  const auto Measure = must(Dev.createKernel<Kernel<Global<int>>>(
      MultiKernelLoaderSpec().addHostKernel(
          "measure", [&](const HostBlock &, llvm::ArrayRef<int> Array) {
            Seen = Array.size();
          })));
  int Foreign[3] = {};
  EXPECT_FAILURE(S.thenLaunch(1, 1, Measure, DevicePointer(Foreign)),
                 InvalidArgument, "needs its size");
  EXPECT_OK(S.thenLaunch(1, 1, Measure, DevicePointer(Foreign, 3))
                .blockHostUntilDone());
  EXPECT_EQ(Seen, 3U);
  const auto Ours = must(Dev.allocateDeviceMemory<int>(7));
  int *Inside = Ours.getAddress() + 2;
  EXPECT_OK(S.thenLaunchParameters(LaunchConfig(1, 1), Measure, {&Inside})
                .blockHostUntilDone());
  EXPECT_EQ(Seen, 5U);
}

TEST_F(CAPI, AFormsTextMustBeThere) {
  se_kernel_form Form = {};
  Form.struct_size = sizeof(Form);
  Form.format = SE_IMAGE_PTX;
  Form.name = "k";
  Form.bytes = 10;
  se_kernel *Made = nullptr;
  EXPECT_FAILURE(se_kernel_create(toC(Dev), &Form, 1, &Made), InvalidArgument,
                 "data is null");
  Form.bytes = SE_UNKNOWN_SIZE;
  EXPECT_FAILURE(se_kernel_create(toC(Dev), &Form, 1, &Made), InvalidArgument,
                 "unknown size");
}

TEST_F(CAPI, AKernelsNameSurvivesAMove) {
  Step First = must(Dev.createKernel<Step>(getSpec("step")));
  const std::string &Name = First.getName();
  const Step Second = std::move(First);
  EXPECT_EQ(Name, "step");
}

TEST_F(CAPI, NoNamePicksAPlatformThatRunsWork) {
  const Device Best = open(nullptr);
  const auto Value = upload<int>(Best, {7});
  EXPECT_EQ(download(Best, Value)[0], 7);
  EXPECT_EQ(Device(&Best.getPlatformDevice()), Best);
}

} // namespace
} // namespace streamexecutor::conformance
