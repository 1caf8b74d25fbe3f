"""The `raddle` command, which runs the compiler in the extension module."""

import signal
import sys

from raddle import _native


def main() -> int:
    if sys.argv[1:2] == ["build"]:
        return _build()
    return _command(None, ["raddle", *sys.argv[1:]])


def run_executable() -> int:
    """Runs the Diderot executable that the first argument names."""
    return _command(sys.argv[1], sys.argv[1:])


def _command(launcher: str | None, words: list[str]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(launcher, words)


def _build() -> int:
    """An executable is a launcher and then the program. Ours is a script that comes back here."""
    import shlex
    import tempfile
    from pathlib import Path

    code = "import sys, raddle.__main__ as it; sys.exit(it.run_executable())"
    python = shlex.join([sys.executable, "-P", "-c", code])
    with tempfile.TemporaryDirectory() as folder:
        launcher = Path(folder, "launcher")
        launcher.write_text(f'#!/bin/sh\nexec {python} "$0" "$@"\n')
        launcher.chmod(0o755)
        return _command(str(launcher), ["raddle", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
