//===- Arguments.h - Converting a launch's arguments ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_ARGUMENTS_H
#define STREAMEXECUTOR_PYTHON_NATIVE_ARGUMENTS_H

#include "Kernel.h"
#include "Submission.h"

namespace streamexecutor::python {

/// The arguments of one launch.
class Arguments {
public:
  /// With \p IsFromTriton, an array is only the start of some memory, so it may
  /// be strided, and so is anything with a `data_ptr`.
  Arguments(const Kernel &K, bool IsFromTriton)
      : K(K), Parameters(K.getParameters()), IsFromTriton(IsFromTriton) {}

  /// Converts the next one. There must be a parameter left for it.
  void add(nb::handle Object);

  /// \p Config lacks only its site.
  void launch(Stream &On, se_launch_config &Config,
              const Producer *Ordered = nullptr);
  /// Launches where the arrays' library would: in an open replay, or else on
  /// \p Native, if given, or the library's current stream. Work on the CPU is
  /// waited for.
  void launchImplicitly(se_launch_config &Config,
                        std::optional<void *> Native = std::nullopt);

private:
  /// \name What nearly every argument needs
  /// @{
  [[gnu::always_inline]] inline void append(uint8_t Type,
                                            se_argument_type Stated,
                                            const void *Address, size_t Bytes);
  [[gnu::always_inline]] inline void addValue(const Parameter &P,
                                              uint32_t Kind);
  [[gnu::always_inline]] inline void addMemory(const Parameter &P,
                                               const se_memory &Memory);
  [[gnu::always_inline]] inline void addNumber(const Parameter &P,
                                               nb::handle Object,
                                               ElementType Type, uint32_t Kind);
  [[gnu::always_inline]] inline bool tryAddArray(const Parameter &P,
                                                 nb::handle Object);
  /// @}

  [[gnu::noinline]] void addUncommon(const Parameter &P, nb::handle Object);
  void addShared(size_t Bytes);
  void addUntyped(const Parameter &P, nb::handle Object);
  bool tryAddBytes(const Parameter &P, nb::handle Object);
  void addTensorMap(const Parameter &P, nb::handle Object);
  void addPointerLike(const Parameter &P, nb::handle Object);
  [[gnu::cold]] void saturateOrRefuse(const Parameter &P, nb::handle Object,
                                      ElementType Type);
  [[noreturn, gnu::cold]] void refuseArray(const Parameter &P,
                                           const Array &A) const;

  uint64_t *getValue(const Parameter &P) {
    return Values.begin() + P.FirstWord;
  }
  std::string describeCurrent() const;
  [[noreturn, gnu::cold]] void refuseCurrent(const std::string &Problem) const;

  const Kernel &K;
  const std::vector<Parameter> &Parameters;
  const bool IsFromTriton;

  /// One more than the parameters, for dynamic shared memory.
  const size_t Capacity = Parameters.size() + 1;
  StackList<uint64_t> Values{K.getValueWords()};
  UsedArrays Arrays{Capacity};
  /// These are the arrays of se_arguments.
  StackList<const void *> Addresses{Capacity}, Passed{Capacity};
  StackList<size_t> Sizes{Capacity};
  StackList<uint8_t> Types{Capacity};
  StackList<se_argument_type> Signature{Capacity};
  StackList<const se_memory *> Ranges{Capacity};
  size_t SharedBytes = 0;
  bool HasPointers = false;
};

/// Reads a count of at most 32 bits. \p Name is what an error calls it.
inline uint32_t readCount(nb::handle Object, const char *Name) {
  return ElementType{dlpack::UInt, 4}.read(Object, Name);
}

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_ARGUMENTS_H
