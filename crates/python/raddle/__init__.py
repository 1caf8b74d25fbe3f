"""Runs Slang, HLSL and Diderot programs on every core and SIMD lane, and on GPUs.

>>> import numpy as np, raddle
>>> module = raddle.compile("float twice(float x) { return 2 * x; }")
>>> module.twice(np.arange(3, dtype=np.float32))
array([0., 2., 4.], dtype=float32)
"""

import os
import sys
from typing import Any

from raddle import _native
from raddle._errors import (
    ArgumentError,
    CheckError,
    CompileError,
    CompileWarning,
    DeviceError,
    Diagnostic,
    Error,
)
from raddle._function import Block, Function, Parameter
from raddle._module import Device, Module, Options, compile, load
from raddle._native import Buffer, __version__
from raddle._texture import Texture
from raddle._values import Image

__all__ = [
    "ArgumentError",
    "Block",
    "Buffer",
    "CheckError",
    "CompileError",
    "CompileWarning",
    "Device",
    "DeviceError",
    "Diagnostic",
    "Error",
    "Function",
    "Image",
    "Module",
    "Options",
    "Parameter",
    "Texture",
    "__version__",
    "compile",
    "load",
]


def load_ipython_extension(shell: Any) -> None:
    """Adds the `%%raddle` cell magic. In a notebook, importing the package does so too."""
    from raddle._magic import register

    register(shell)


os.register_at_fork(after_in_child=_native.after_fork)
if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
