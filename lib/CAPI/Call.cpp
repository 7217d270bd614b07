//===- Call.cpp - The frame of a function of the C API --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

static const char *describe(HandleKind Kind) {
  switch (Kind) {
  case HandleKind::None:
    break;
  case HandleKind::ArgumentList:
    return "argument list";
  case HandleKind::Buffer:
    return "buffer";
  case HandleKind::Device:
    return "device";
  case HandleKind::Error:
    return "error";
  case HandleKind::Event:
    return "event";
  case HandleKind::Graph:
    return "graph";
  case HandleKind::Kernel:
    return "kernel";
  case HandleKind::Module:
    return "module";
  case HandleKind::Platform:
    return "platform";
  case HandleKind::Stream:
    return "stream";
  }
  return nullptr;
}

Call &Call::refuse(const Twine &Cause) {
  if (isOK())
    Problem = Cause.str();
  return *this;
}

Call &Call::refuseHandle(const void *Handle, HandleKind Kind) {
  if (!Handle)
    return refuse(consumeAndGetDetails(reportNullHandle(describe(Kind))).Cause);
  if (const char *Actual = describe(getKind(Handle)))
    return refuse(
        llvm::formatv("the handle given as the {0} is of another kind: {1}",
                      describe(Kind), Actual));
  return refuse(llvm::formatv("what was given as the {0}, {1}, is not a handle",
                              describe(Kind), Handle));
}

Call &Call::checkSize(const void *Struct, const char *Name, size_t MinBytes,
                      size_t KnownBytes) {
  // No struct will grow to this, and a size that was never set must not be
  // trusted.
  constexpr size_t MaxBytes = 4096;
  const size_t Bytes = *static_cast<const size_t *>(Struct);
  if (Bytes < MinBytes || Bytes > MaxBytes)
    return refuse(
        llvm::formatv("the struct_size of {0} is {1}, not from {2} to {3}",
                      Name, Bytes, MinBytes, MaxBytes));
  if (llvm::StringRef(static_cast<const char *>(Struct), Bytes)
          .find_first_not_of('\0', KnownBytes) != llvm::StringRef::npos)
    return refuse(llvm::formatv(
        "{0} sets a field past byte {1}, which this runtime does not know",
        Name, KnownBytes));
  return *this;
}

Call &Call::strings(const char *const *First, size_t Count,
                    const char *Otherwise) {
  return require(!Count || (First && std::find(First, First + Count, nullptr) ==
                                         First + Count),
                 Otherwise);
}

Call &Call::options(const se_load_options *Given, se_load_options &Whole) {
  Whole = {};
  if (!Given ||
      !input(Given, "the options", offsetof(se_load_options, directory)).isOK())
    return *this;
  std::memcpy(&Whole, Given, std::min(Given->struct_size, sizeof(Whole)));
  constexpr uint32_t Known =
      SE_LOAD_OVERLAP | SE_LOAD_LINE_INFO | SE_LOAD_PRIVATE;
  return require(!(Whole.flags & ~Known), "a flag of the options is not known")
      .require(Whole.optimization <= SE_OPTIMIZE_O4,
               "the level of optimization is not known")
      .strings(Whole.include_paths, Whole.include_path_count,
               "an include path is null")
      .strings(Whole.definitions, Whole.definition_count,
               "a definition is null");
}

se_error *Call::enqueue(se_stream *Stream,
                        llvm::function_ref<Error(StreamImpl &)> Body) {
  if (!isValid(Stream))
    return report(handle(Stream).getProblem());
  // The work may drop the kernel that Op names, but only once it has succeeded.
  return report(detail::enqueue(unwrap(Stream), Op, [&](StreamImpl &On) {
    return isOK() ? Body(On) : getProblem();
  }));
}

se_error *Call::reportFailure(Error E) const {
  ErrorDetails Details = consumeAndGetDetails(std::move(E));
  const bool IsOwn = Details.Operation.empty();
  Object *Made = new ErrorImpl(
      consumeAndGetDetails(Op.annotate(make_error(std::move(Details)))), IsOwn);
  return reinterpret_cast<se_error *>(Made);
}
