"""Programs that several tests share, and a way to run Python in another process."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[3]

SAXPY = """
[numthreads(64, 1, 1)]
void saxpy(uint3 id : SV_DispatchThreadID, uniform float a, StructuredBuffer<float> x,
           RWStructuredBuffer<float> y)
{
    y[id.x] += a * x[id.x];
}
"""

SOFTMAX = """
import arrays;

export NDArray<float, 1> softmax(NDArray<float, 1> x) {
    let e = exp(x - max(x));
    return e / sum(e);
}
"""

# It sets the first word, and ends when another thread sets the second.
WAIT = """
globallycoherent RWStructuredBuffer<uint> flags;

[numthreads(1, 1, 1)]
void wait()
{
    flags[0] = 1;
    while (flags[1] == 0) {}
}
"""


def python(script: str, **environment: str) -> subprocess.CompletedProcess[str]:
    """Runs a script, which must succeed. It has `np`, `raddle` and `programs`."""
    opening = "import numpy as np, raddle, programs\n"
    done = subprocess.run(
        [sys.executable, "-c", opening + textwrap.dedent(script)],
        cwd=Path(__file__).parent,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done
