//===- Site.cpp - The user's line of Python -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Site.h"

#include <algorithm>
#include <array>
#include <frameobject.h>
#include <set>
#include <vector>

namespace streamexecutor::python {

namespace {

/// An instruction of the interpreter's. Finding its line takes time in
/// proportion to its function, so the answers are cached.
struct CodePlace {
  nb::object Code;
  int Offset = 0;
  /// Null if the code is not the user's.
  const char *File = nullptr;
  uint32_t Line = 0;
};

struct CodePlaces {
  std::array<CodePlace, 1021> Cache;
  std::set<std::string> Files;
  std::vector<std::string> SkippedDirectories;
};

} // namespace

static int getOffset(PyFrameObject *Frame) {
#if PY_VERSION_HEX >= 0x030B0000
  return PyFrame_GetLasti(Frame);
#else
  return Frame->f_lasti;
#endif
}

static const char *keepFileOf(nb::handle Code) {
  auto &All = getImmortal<CodePlaces>();
  const nb::object Name = Code.attr("co_filename");
  const auto Bytes =
      nb::steal<nb::bytes>(PyUnicode_EncodeFSDefault(Name.ptr()));
  if (!Bytes.is_valid())
    throw nb::python_error();
  const std::string File = Bytes.c_str();
  const bool IsSkipped = std::any_of(
      All.SkippedDirectories.begin(), All.SkippedDirectories.end(),
      [&](const std::string &Prefix) { return File.rfind(Prefix, 0) == 0; });
  return IsSkipped ? nullptr : All.Files.insert(File).first->c_str();
}

se_site findSite(const char *Operation) {
  auto &Cache = getImmortal<CodePlaces>().Cache;
  auto Next = nb::borrow(reinterpret_cast<PyObject *>(PyEval_GetFrame()));
  while (Next) {
    auto *Frame = reinterpret_cast<PyFrameObject *>(Next.ptr());
    const auto Code =
        nb::steal(reinterpret_cast<PyObject *>(PyFrame_GetCode(Frame)));
    const int Offset = getOffset(Frame);
    CodePlace &Place =
        Cache[(reinterpret_cast<uintptr_t>(Code.ptr()) + Offset) %
              Cache.size()];
    // Freeing the code that is replaced may run more Python.
    CodePlace Replaced;
    if (!Place.Code.is(Code) || Place.Offset != Offset) {
      Replaced = {Code, Offset, keepFileOf(Code),
                  static_cast<uint32_t>(PyFrame_GetLineNumber(Frame))};
      std::swap(Place, Replaced);
    }
    if (Place.File)
      return {Operation, Place.File, Place.Line};
    Next = nb::steal(reinterpret_cast<PyObject *>(PyFrame_GetBack(Frame)));
  }
  return {Operation, nullptr, 0};
}

void announceBuffer() {
  static const bool IsChecking = se_check_is_on();
  if (IsChecking) {
    const se_site Site = findSite(nullptr);
    se_check_set_site(&Site);
  }
}

void skipFramesIn(const std::string &Directory) {
  getImmortal<CodePlaces>().SkippedDirectories.push_back(Directory + '/');
}

} // namespace streamexecutor::python
