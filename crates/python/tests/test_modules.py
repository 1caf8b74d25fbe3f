"""Loading programs: options, errors, help, printing and pickling."""

import inspect
import pickle
import pydoc
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import raddle
from programs import ROOT, SAXPY, SOFTMAX, python


def test_defines_and_include_paths_reach_the_compiler(tmp_path: Path) -> None:
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/base.h").write_text("static const int BASE = 100;")
    (tmp_path / "a.slang").write_text(
        '#include "base.h"\nint f(int x) { return BASE + STEP * x + ON + OFF; }'
    )
    defines = {"STEP": 10, "ON": None, "OFF": False}
    module = raddle.load(tmp_path / "a.slang", defines=defines, include_paths=tmp_path / "lib")
    assert module.f(2) == 121


def test_hlsl_has_column_major_matrices_unless_told() -> None:
    source = """
        StructuredBuffer<float2x2> m; RWStructuredBuffer<float> r;
        [numthreads(1, 1, 1)] void main() { r[0] = m[0][0][1]; }
    """
    m, r = np.array([1, 2, 3, 4], np.float32), np.zeros(1, np.float32)
    raddle.compile(source, language="hlsl")(m=m, r=r)
    assert r[0] == 3
    raddle.compile(source, language="hlsl", matrix_layout="row")(m=m, r=r)
    assert r[0] == 2


def test_a_generic_entry_point_is_specialised() -> None:
    source = """
        RWStructuredBuffer<int> r;
        [numthreads(1, 1, 1)] void size<T>() { r[0] = sizeof(T); }
    """
    r = np.zeros(1, np.int32)
    raddle.compile(source, specialize="float3").size(r=r)
    assert r[0] == 12


def test_a_compile_error_has_the_excerpt_and_the_place() -> None:
    with pytest.raises(raddle.CompileError, match=r"2 \|\s+return missing;") as caught:
        raddle.compile("float f() {\n    return missing;\n}", name="bad")
    for error in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        (diagnostic,) = error.diagnostics
        assert diagnostic[2:] == ("bad.slang", 2, 12)
        assert "missing" in diagnostic.message


def test_a_warning_is_a_python_warning() -> None:
    with pytest.warns(raddle.CompileWarning, match="look here"):
        raddle.compile("#warning look here\nint f() { return 1; }")


def test_a_finding_of_check_is_an_exception_unless_allowed() -> None:
    x = np.ones(3, np.float32)
    with pytest.raises(raddle.CheckError, match=r"y\[id.x\] \+= a \* x\[id.x\]") as caught:
        raddle.compile(SAXPY, device="check").saxpy(2, x, x.copy())
    assert caught.value.diagnostics[0].line == 6
    raddle.compile(SAXPY, device=raddle.Device("check", allow=["bounds"])).saxpy(2, x, x.copy())


def test_printed_text_goes_to_sys_stdout_even_if_an_assert_fails(
    capsys: pytest.CaptureFixture[str],
) -> None:
    source = """
        [numthreads(2, 1, 1)] void f(uint3 id : SV_DispatchThreadID, uniform uint n) {
            printf("é%u ", id.x);
            assert(id.x < n);
        }
    """
    raddle.compile(source).f(2)
    with pytest.raises(AssertionError, match=r"assert\(id.x < n\)"):
        raddle.compile(source).f(1)
    raddle.compile(source, asserts=False).f(1)
    assert capsys.readouterr().out == "é0 é1 " * 3


def test_a_script_runs_when_its_module_is_called(capsys: pytest.CaptureFixture[str]) -> None:
    raddle.compile("import arrays;\nuniform int n = 3;\nprint(iota(n));")(n=4)
    assert capsys.readouterr().out == "[0, 1, 2, 3]\n"


def test_a_missing_file_is_the_usual_error(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match=r"absent\.slang"):
        raddle.load(tmp_path / "absent.slang")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "tpu"}, "`device`.*`cuda`.*tpu"),
        ({"define": {}}, "no option `define`"),
        ({"language": "glsl"}, "`language`"),
        ({"matrix_layout": "diagonal"}, "`matrix_layout`"),
        ({"defines": ["A"]}, "`defines`"),
        ({"double": "yes"}, "double"),
    ],
)
def test_a_bad_option_is_named(options: dict[str, Any], message: str) -> None:
    with pytest.raises(raddle.ArgumentError, match=message):
        raddle.compile("", **options)


def test_functions_are_attributes_and_items() -> None:
    module = raddle.compile(SOFTMAX + SAXPY + "int one() { return 1; }")
    assert {name: module[name].kind for name in module} == {
        "softmax": "exported",
        "saxpy": "kernel",
        "one": "plain",
    }
    assert module.saxpy is module["saxpy"]
    assert "saxpy" in dir(module)
    assert not hasattr(module, "absent")


def test_calling_a_module_needs_one_entry_point() -> None:
    with pytest.raises(raddle.ArgumentError, match="`saxpy`, `other`"):
        raddle.compile(SAXPY + SAXPY.replace("saxpy", "other"))()


def test_help_shows_the_parameters() -> None:
    blur = raddle.load(ROOT / "examples/blur.slang")
    for shown in [blur, blur.blur]:
        text = " ".join(pydoc.plain(pydoc.render_doc(shown)).split())
        assert "blur(*, source, blurred, sigma=2.0, threads=None, groups=None)" in text
        assert "blurred RWTexture2D<float4>; written" in text
        assert "16x16x1" in text
    assert str(inspect.signature(raddle.compile(SOFTMAX).softmax)) == "(x)"
    assert "broadcast over arrays" in pydoc.render_doc(raddle.Function)


def test_a_pickle_carries_its_includes_and_options(tmp_path: Path) -> None:
    (tmp_path / "step.slang").write_text("public int step(int x) { return x * FACTOR; }")
    (tmp_path / "a.slang").write_text("import step;\nint f(int x) { return step(x) + 1; }")
    module = raddle.load(tmp_path / "a.slang", defines={"FACTOR": 7}, cache=False)
    for file in tmp_path.iterdir():
        file.unlink()
    (tmp_path / "saved").write_bytes(pickle.dumps((module, module.f)))
    script = f"""
        import pickle
        module, f = pickle.load(open({str(tmp_path / "saved")!r}, "rb"))
        print(module.f(3), f is module.f)
    """
    assert python(script).stdout == "22 True\n"


def test_a_pickle_keeps_the_device() -> None:
    saxpy = pickle.loads(pickle.dumps(raddle.compile(SAXPY, device="check").saxpy))
    y = np.zeros(64, np.float32)
    saxpy(2, y + 1, y)
    assert_array_equal(y, 2)
    with pytest.raises(raddle.CheckError):
        saxpy(2, y[:5] + 1, y)


def test_a_cached_kernel_needs_no_llvm() -> None:
    script = """
        y = np.ones(2, np.float32)
        raddle.compile(programs.SAXPY, name="cached").saxpy(2, y.copy(), y)
        print(y)
    """
    assert python(script).stdout == python(script, RADDLE_LLVM="absent").stdout == "[3. 3.]\n"
