#!/usr/bin/env python3
"""Runs a fuzz target, on seeds and a dictionary drawn from the project's own files.

Needs `cargo install cargo-fuzz --locked` and a C++ compiler. What fails is left in `artifacts/`.
"""

import argparse
import bz2
import gzip
import hashlib
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
RUST_STRING = re.compile(rb'"((?:[^"\\\n]|\\.)*)"')


def contents(*patterns: str) -> Iterator[bytes]:
    return (path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern)))


def programs(ending: str) -> Iterator[bytes]:
    """Without their comments, in which most mutations would otherwise land."""
    folders = ("tests", "examples", "benchmarks")
    for text in contents(*(f"{folder}/**/*.{ending}" for folder in folders)):
        yield re.sub(rb"\s*\n\s*", b"\n", re.sub(rb"//.*", b"", text)).strip()


def strings(*patterns: str) -> Iterator[bytes]:
    """The string literals of Rust files."""
    for text in contents(*patterns):
        for literal in RUST_STRING.findall(text):
            yield literal.replace(b"\\n", b"\n").replace(b'\\"', b'"')


def preprocessor_seeds() -> Iterator[bytes]:
    yield from strings("crates/slang/src/syntax/tests/*.rs")
    yield from (text for text in slang_seeds() if b"#" in text)
    yield b'#include "1"\n#include <2>\nA\f#pragma once\n#include "2"\f#define A __FILE__'


def slang_seeds() -> Iterator[bytes]:
    yield from programs("slang")
    yield from (b"// hlsl\n" + text for text in programs("hlsl"))
    yield b'import "1";\nprintf("%d", f());\fmodule m;\n__include "2";\fpublic int f() { return 1; }'


def diderot_seeds() -> Iterator[bytes]:
    return programs("diderot")


def ir_seeds() -> Iterator[bytes]:
    for text in contents("crates/passes/tests/ir/*.ir"):
        header, *cases = text.split(b"// case:")
        yield from (re.sub(rb"//.*\n", b"", header + b"//" + case) for case in cases)


def file_seeds() -> Iterator[bytes]:
    for file in contents("tests/**/*.nrrd", "examples/**/*.nrrd"):
        yield re.sub(rb"(?m)^#.*\n", b"", file)
    data = bytes(range(24))
    encoded = {
        b"raw": data,
        b"ascii": b"1 2 3 4 5 6 7 8 9 10 11 12",
        b"hex": data.hex().encode(),
        b"gzip": gzip.compress(data, mtime=0),
        b"bzip2": bz2.compress(data),
    }
    for fields in strings("crates/formats/tests/volumes.rs"):
        for name, body in encoded.items() if b": " in fields else ():
            storage = b"" if b"encoding" in fields else b"encoding: %s\nendian: big\n" % name
            yield b"NRRD0005\ntype: short\ndimension: 2\nsizes: 3 4\n%s%s\n\n%s" % (
                storage,
                fields,
                body,
            )
    for descr in (b"'<f4'", b"'>i2'", b"[('a', '>u2', (1,)), ('', '|V1'), ('b', [('c', '|b1')])]"):
        text = b"{'descr': %s, 'fortran_order': True, 'shape': (2, 3), }\n" % descr
        yield b"\x93NUMPY\x01\0" + struct.pack("<H", len(text)) + text + data
    first = struct.pack(">i36x8h14xh272x4s4x", 348, 3, 3, 2, 2, 1, 1, 1, 1, 4, b"n+1")
    second = struct.pack("<i8sh2x8q464x", 540, b"n+2", 4, 3, 3, 2, 2, 1, 1, 1, 1)
    yield from (first + data, second + data, gzip.compress(first + data, mtime=0))


@dataclass
class Target:
    seeds: Callable[[], Iterator[bytes]]
    # Whatever a parser compares its input with is a short string in its source.
    parser: str


TARGETS = {
    "preprocessor": Target(preprocessor_seeds, "crates/slang/src/syntax/preprocess/*.rs"),
    "slang": Target(slang_seeds, "crates/slang/src/**/*.rs"),
    "diderot": Target(diderot_seeds, "crates/diderot/src/**/*.rs"),
    "ir": Target(ir_seeds, "crates/ir/src/**/*.rs"),
    "files": Target(file_seeds, "crates/formats/src/**/*.rs"),
}
EXTREMES = b"0 -1 255 65536 2147483647 -2147483648 4294967295 18446744073709551615 1e39".split()


def dictionary(target: Target) -> str:
    words = {word for word in strings(target.parser) if 0 < len(word) <= 20} | set(EXTREMES)
    return "".join(
        '"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in sorted(words)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=600)
    arguments = parser.parse_args()

    corpus = HERE / "corpus" / arguments.target
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in TARGETS[arguments.target].seeds():
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    words = corpus.with_suffix(".dict")
    words.write_text(dictionary(TARGETS[arguments.target]))

    # The same versions of all libraries as the product has.
    shutil.copy(ROOT / "Cargo.lock", HERE)
    build = [
        "--sanitizer=none",  # The parsers have no unsafe code, and stable Rust will then do.
        "--no-trace-compares",  # It takes a third of the time, to find what the dictionary has.
        "--codegen-units=16",
    ]
    run = [
        f"-dict={words}",
        f"-max_total_time={arguments.seconds}",
        "-max_len=6000",
        "-len_control=0",
        "-entropic=0",  # Its upkeep takes another third, with so much code to cover.
        "-timeout=25",
        "-print_final_stats=1",
    ]
    command = ["cargo", "fuzz", "run", *build, arguments.target, "--", *run]
    return subprocess.run(command, cwd=ROOT, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
