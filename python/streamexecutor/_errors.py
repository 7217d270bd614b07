# SPDX-License-Identifier: Apache-2.0
"""The runtime's errors, as exceptions."""

import enum


class ErrorKind(enum.Enum):
    """What sort of failure an Error is. The values are those of the C API."""

    UNKNOWN = 0
    INVALID_ARGUMENT = 1
    UNSUPPORTED = 2
    OUT_OF_MEMORY = 3
    COMPILE_FAILURE = 4
    DEVICE_MISMATCH = 5
    DEVICE_LOST = 6
    DRIVER_UNAVAILABLE = 7
    HAZARD = 8


class Error(RuntimeError):
    """A failure. Its message begins with the line of Python that caused it."""

    kind = ErrorKind.UNKNOWN
    cause = ""
    """What went wrong, with the offending numbers or the compiler's log."""
    kernel_name = ""
    file = ""
    line = 0


class ArgumentError(Error, ValueError):
    """An error of kind INVALID_ARGUMENT or DEVICE_MISMATCH."""


class OutOfMemoryError(Error, MemoryError):
    """An error of kind OUT_OF_MEMORY."""


_CLASSES: dict[ErrorKind, type[Error]] = {
    ErrorKind.INVALID_ARGUMENT: ArgumentError,
    ErrorKind.DEVICE_MISMATCH: ArgumentError,
    ErrorKind.OUT_OF_MEMORY: OutOfMemoryError,
}


def make_error(
    message: str, kind: int, cause: str, kernel_name: str, file: str, line: int
) -> Error:
    error = _CLASSES.get(ErrorKind(kind), Error)(message)
    error.kind, error.cause, error.kernel_name = ErrorKind(kind), cause, kernel_name
    error.file, error.line = file, line
    return error
