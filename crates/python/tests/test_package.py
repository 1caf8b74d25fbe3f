"""What the package holds besides the library: the command, LLVM, the cell magic and the manual."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import raddle
from programs import ROOT, SAXPY, python

COMMAND = Path(sys.executable).with_name("raddle")


def run(*words: str | Path) -> tuple[int, str]:
    done = subprocess.run(words, capture_output=True, text=True, env={}, check=False)
    return done.returncode, done.stdout


def test_the_command_runs_a_kernel_and_has_the_usual_statuses(tmp_path: Path) -> None:
    (file := tmp_path / "saxpy.slang").write_text(SAXPY)
    options = ["--no-cache", "--set", "a=2", "--set", "x=[1,2]", "--zeros", "y=2", "--print", "y"]
    assert run(COMMAND, "run", file, *options) == (0, "[2.0, 4.0]\n")
    assert run(COMMAND, "run", file, "--no-cache") == (1, "")
    assert run(COMMAND, "run") == (2, "")
    assert run(sys.executable, "-m", "raddle", "--version") == (0, f"raddle {raddle.__version__}\n")


def test_the_command_builds_a_diderot_executable(tmp_path: Path) -> None:
    (source := tmp_path / "it's.diderot").write_text("""#version 2.0
        input int k = 1;
        strand s (int i) { output int n = k * i; update { stabilize; } }
        create_array { s(i) | i in 0..2 }
    """)
    assert run(COMMAND, "build", source, "--no-cache", "-o", tmp_path / "built") == (0, "")
    source.unlink()
    assert run(tmp_path / "built", "--set", "k=5", "--print", "n") == (0, "[0, 5, 10]\n")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's list of mappings")
def test_the_only_llvm_that_is_mapped_is_the_packages() -> None:
    mapped = set(re.findall(r"/.*libLLVM.*", python(MAPPINGS).stdout))
    assert mapped == {str(Path(raddle.__file__).resolve().with_name("libLLVM.so"))}


MAPPINGS = """
assert raddle.compile("int one() { return 1; }", cache=False).one() == 1
print(open("/proc/self/maps").read())
"""


def test_importing_leaves_numpy_for_later() -> None:
    code = "import raddle, sys; raddle.compile('void f() {}'); print('numpy' in sys.modules)"
    assert run(sys.executable, "-c", code) == (0, "False\n")


@pytest.mark.parametrize(
    "opening", ["%load_ext raddle", "import importlib; _ = importlib.reload(raddle)"]
)
def test_the_cell_magic(opening: str, tmp_path: Path) -> None:
    script = f"""
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance(user_ns={{"raddle": raddle}}, colors="nocolor")
        for cell in [
            {opening!r},
            "%%raddle -D K=3\\nint triple(int x) {{ return K * x; }}",
            "%%raddle m --device check\\nint one() {{ return 1; }}",
            "print(triple(5), m.one(), m)",
            "%%raddle\\nint f() {{ return missing; }}",
            "%%raddle --devil\\nint f() {{ return 1; }}",
        ]:
            shell.run_cell(cell)
    """
    printed = python(script, IPYTHONDIR=str(tmp_path)).stdout
    assert printed.startswith("15 1 <raddle.Module 'cell.slang' on check: one>")
    assert "2 | int f() { return missing; }" in printed
    assert "usage: %%raddle" in printed


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_examples_run(
    page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(ROOT)
    examples = re.findall(
        r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL
    )
    assert examples
    (script := tmp_path / "examples.py").write_text("\n".join(examples))
    for name, value in runpy.run_path(str(script)).items():
        if name.startswith("test_") and callable(value):
            value()
