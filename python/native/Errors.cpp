//===- Errors.cpp - Calling the runtime, and raising errors ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Errors.h"

#include <cstring>
#include <utility>

namespace streamexecutor::python {

static constexpr const char *CarriedCause = "the function raised an exception";
/// It is owned, but a thread that ends has no GIL with which to destroy it.
static thread_local nb::python_error *Carried = nullptr;

se_error *carryException() {
  delete std::exchange(Carried, new nb::python_error());
  return se_error_create(SE_ERROR_UNKNOWN, CarriedCause);
}

void raise(se_error *Failure, const char *Operation) {
  const std::unique_ptr<se_error, void (*)(se_error *)> Owned(Failure,
                                                              se_error_release);
  if (const std::unique_ptr<nb::python_error> Exception(
          std::exchange(Carried, nullptr));
      Exception && std::strstr(se_error_message(Failure), CarriedCause))
    throw std::move(*Exception);
  const se_site Here = findSite(Operation);
  se_error_set_site(Failure, &Here);
  const se_error_details &Details = *se_error_get_details(Failure);
  const se_site &Site = Details.site;
  // An earlier failure that names no line is better put down to this one.
  if (!Site.file && Here.file)
    raise(se_error_create(Details.kind, Details.cause), Operation);
  const nb::object Made =
      nb::module_::import_("streamexecutor._errors")
          .attr("make_error")(toText(se_error_message(Failure)), Details.kind,
                              toText(Details.cause),
                              toText(Details.kernel_name),
                              toText(Site.file ? Site.file : ""), Site.line);
  PyErr_SetObject(Made.type().ptr(), Made.ptr());
  throw nb::python_error();
}

void checkCallable(nb::handle Object, const char *Role) {
  if (!PyCallable_Check(Object.ptr()))
    refuse(Role + (" is of type " + describeTypeOf(Object)) +
           ", and cannot be called");
}

bool isOurs(const nb::python_error &Failure) {
  return Failure.matches(
      nb::module_::import_("streamexecutor._errors").attr("Error"));
}

void refuse(const std::string &Cause, SE_ErrorKind Kind) {
  raise(se_error_create(Kind, Cause.c_str()), "");
}

nb::str toText(std::string_view Bytes) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(Bytes.data(), Bytes.size(), "replace"));
}

std::string describeTypeOf(nb::handle Object) {
  return Py_TYPE(Object.ptr())->tp_name;
}

std::string toPath(nb::handle Path) {
  PyObject *Bytes = nullptr;
  if (!PyUnicode_FSConverter(Path.ptr(), &Bytes))
    throw nb::python_error();
  return nb::steal<nb::bytes>(Bytes).c_str();
}

} // namespace streamexecutor::python
