"""The exceptions, which the extension module raises by name."""

from typing import NamedTuple


class Diagnostic(NamedTuple):
    """One message about a program. The place is `None` if it is about the whole."""

    severity: str
    message: str
    file: str | None
    line: int | None
    column: int | None


class Error(Exception):
    """The base of Raddle's exceptions."""

    __module__ = "raddle"


class _Located(Error):
    def __init__(self, text: str, diagnostics: tuple[Diagnostic, ...] = ()) -> None:
        super().__init__(text)
        self.diagnostics = diagnostics


class CompileError(_Located):
    """The program does not compile. The text has excerpts of the source."""

    __module__ = "raddle"


class CheckError(_Located, AssertionError):
    """An assert failed, or the `check` device found a fault. The text has excerpts."""

    __module__ = "raddle"


class ArgumentError(Error, TypeError, ValueError):
    """An argument is missing, or does not suit its parameter, which the text names."""

    __module__ = "raddle"


class DeviceError(Error, RuntimeError):
    """The device is missing, or cannot do what is asked."""

    __module__ = "raddle"


class CompileWarning(UserWarning):
    """What the compiler has to say of a program that it accepts."""

    __module__ = "raddle"
