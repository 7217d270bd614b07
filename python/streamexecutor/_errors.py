# SPDX-License-Identifier: Apache-2.0
"""The runtime's errors, as exceptions."""

import enum


class ErrorKind(enum.Enum):
    """What sort of failure an Error is. The values are those of the C API."""

    Unknown = 0
    InvalidArgument = 1
    Unsupported = 2
    OutOfMemory = 3
    CompileFailure = 4
    DeviceMismatch = 5
    DeviceLost = 6
    DriverUnavailable = 7
    Hazard = 8


class Error(RuntimeError):
    """A failure. Its message begins with the line of Python that caused it."""

    kind = ErrorKind.Unknown
    cause = ""
    """What went wrong, with the offending numbers or the compiler's log."""
    kernel_name = ""
    file = ""
    line = 0


class ArgumentError(Error, ValueError):
    """An error of kind InvalidArgument or DeviceMismatch."""


class OutOfMemoryError(Error, MemoryError):
    """An error of kind OutOfMemory."""


_CLASSES: dict[ErrorKind, type[Error]] = {
    ErrorKind.InvalidArgument: ArgumentError,
    ErrorKind.DeviceMismatch: ArgumentError,
    ErrorKind.OutOfMemory: OutOfMemoryError,
}


def make_error(
    message: str, kind: int, cause: str, kernel_name: str, file: str, line: int
) -> Error:
    error = _CLASSES.get(ErrorKind(kind), Error)(message)
    error.kind, error.cause, error.kernel_name = ErrorKind(kind), cause, kernel_name
    error.file, error.line = file, line
    return error
