"""The `%%raddle` cell magic."""

import argparse
import shlex
from typing import Any, NoReturn

from raddle._errors import ArgumentError, CompileError
from raddle._module import LANGUAGES, compile


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ArgumentError(f"{message}\n{self.format_usage()}")


def _parser() -> _Parser:
    parser = _Parser(prog="%%raddle", add_help=False)
    parser.add_argument("name", nargs="?", help="a variable for the module itself")
    parser.add_argument("--language", choices=LANGUAGES, default="slang")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("-D", dest="defines", metavar="NAME[=VALUE]", action="append", default=[])
    parser.add_argument("-I", dest="include_paths", metavar="DIR", action="append", default=[])
    for flag in ["--double", "--fast-math"]:
        parser.add_argument(flag, action="store_true")
    return parser


def register(shell: Any) -> None:
    def raddle(line: str, cell: str) -> None:
        options = vars(_parser().parse_args(shlex.split(line)))
        name = options.pop("name")
        parts = (define.partition("=") for define in options.pop("defines"))
        defines = {key: value if equals else "1" for key, equals, value in parts}
        try:
            # The empty line stands for the magic's own, so that lines count as the cell shows them.
            module = compile("\n" + cell, name="cell", defines=defines, **options)
        except CompileError as error:
            raise error.with_traceback(None) from None
        shell.push({name: module} if name else {key: module[key] for key in module})

    raddle.__doc__ = (
        "Compiles the cell. Its functions become variables, unless the module is given a name.\n\n"
        + _parser().format_help()
    )
    shell.register_magic_function(raddle, "cell")
