#!/usr/bin/env python3
"""What the language costs: dispatch against a hand-written switch, and compile time against size."""

import argparse
import json
import random
import struct
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent

PRELUDE = """\
StructuredBuffer<float4> inputs;
RWStructuredBuffer<float4> outputs;

interface IStep
{
    float3 apply(float3 p, inout uint state);
}

float3 repeat<T : IStep>(T step, float3 p, uint count, inout uint state)
{
    for (uint i = 0; i < count && p.x < 100.0; i++)
        p = step.apply(p, state);
    return p;
}
"""

UNIT = """
struct Step{n} : IStep
{{
    float3 scale;
    float limit;

    float3 apply(float3 p, inout uint state)
    {{
        state = state * {odd}u + {n}u;
        float3 q = p * scale + inputs[state >> 24].xyz;
        if (dot(q, q) > limit)
            return normalize(q);
        switch (state & 3)
        {{
        case 0: q.xy = q.yx; break;
        case 1: q = abs(q) - {small}; break;
        default: q.z += sqrt(abs(q.x));
        }}
        return q;
    }}
}}

float3 unit{n}(float3 p, inout uint state)
{{
    float weights[3] = {{ {small}, 0.5, p.y }};
    float total = 0.0;
    for (int i = 0; i < 3; i++)
        total += weights[i] * p[i];
    Step{n} step = {{ float3({small}, total, 0.5), {n}.5 }};
    p = repeat(step, p, state & 7, state);
    if (p.z > total)
        p += {first};
    else
        p -= {second};
    return p;
}}
"""

KERNEL = """
[shader("compute")]
[numthreads(64, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    uint state = id.x;
    outputs[id.x] = float4(unit0(inputs[id.x].xyz, state), 1.0);
}
"""


def program(lines: int) -> str:
    """A program of about so many lines, all reached from its kernel through a tree of calls."""
    count = lines // UNIT.count("\n")
    rng = random.Random(lines)

    def call(n: int) -> str:
        return f"unit{n}(p.yzx, state)" if n < count else "p.zxy"

    units = (
        UNIT.format(
            n=n,
            odd=rng.getrandbits(31) | 1,
            small=round(rng.random(), 3),
            first=call(2 * n + 1),
            second=call(2 * n + 2),
        )
        for n in reversed(range(count))
    )
    return PRELUDE + "".join(units) + KERNEL


def run(raddle: str, folder: Path, *options: str | Path) -> dict[str, float]:
    """The milliseconds that `raddle run` took to compile, and for its fastest launch."""
    timing = folder / "timing.json"
    subprocess.run([raddle, "run", *options, "--no-cache", "--timing", timing], check=True)
    report = json.loads(timing.read_text())
    return {"compile": report["compile_ms"], "run": min(report["run_ms"])}


def compile_times(raddle: str, folder: Path) -> None:
    print(f"{'lines':>7} {'to IR, ms':>10} {'to machine code, ms':>20}")
    for lines in (2000, 20000):
        source = folder / f"lines{lines}.slang"
        source.write_text(program(lines))
        start = time.perf_counter()
        subprocess.run([raddle, "emit", source, "--to", "ir", "-o", folder / "out.ir"], check=True)
        to_ir = 1000 * (time.perf_counter() - start)
        whole = run(
            raddle,
            folder,
            source,
            "--zeros",
            "inputs=256",
            "--zeros",
            "outputs=64",
            "--groups",
            "1",
        )
        print(f"{lines:>7} {to_ir:>10.0f} {whole['compile']:>20.0f}")


def dispatch_times(raddle: str, folder: Path) -> None:
    rng = random.Random(0)
    shapes = folder / "shapes.bin"
    records = (
        struct.pack("<4I4f", 0, 0, rng.randrange(3), 0, *(rng.random() for _ in range(4)))
        for _ in range(256)
    )
    shapes.write_bytes(b"".join(records))
    conformances = [
        f"--conform={name}:IShape={id}" for id, name in enumerate(("Circle", "Box", "Edge"))
    ]
    print(f"{'types in a gang':>16} {'switch, ms':>11} {'interface, ms':>14} {'ratio':>6}")
    for scattered, label in enumerate(("the same", "mixed")):
        times, results = [], []
        for interface in (0, 1):
            sums = folder / "sums.bin"
            options = [f"-DSCATTERED={scattered}", f"-DINTERFACE={interface}", *conformances]
            options += [
                "--in",
                f"shapes={shapes}",
                "--zeros",
                "sums=262144",
                "--out",
                f"sums={sums}",
            ]
            times.append(
                run(raddle, folder, HERE / "dispatch.slang", *options, "--repeat", "9")["run"]
            )
            results.append(sums.read_bytes())
        if results[0] != results[1]:
            raise SystemExit("the interface and the switch gave different sums")
        print(f"{label:>16} {times[0]:>11.2f} {times[1]:>14.2f} {times[1] / times[0]:>6.2f}")


def main() -> None:
    measures = {"dispatch": dispatch_times, "compile": compile_times}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--bin", default="target/release/raddle", help="the compiler to measure")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measures[arguments.measure](arguments.bin, Path(folder))


if __name__ == "__main__":
    main()
