"""What the measures of `raddle-fuzz` share: a special build of the compiler, and the fuzzer."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def build(package: str, source: Path, target: Path, **settings: str) -> Path:
    """Builds a package for speed, with no GPU, and gives the folder of its program."""
    command = f"cargo build --quiet --release --no-default-features --package {package}"
    settings |= {"CARGO_PROFILE_RELEASE_LTO": "off", "CARGO_TARGET_DIR": str(target)}
    subprocess.run(command.split(), cwd=source, env=os.environ | settings, check=True)
    return target / "release"


def fuzzer(raddle: Path, work: Path) -> list[str]:
    """The start of a command that tries random programs on `raddle`, and shrinks none."""
    program = build("raddle-fuzz", ROOT, work) / "raddle-fuzz"
    return [str(program), f"--raddle={raddle}", "--shrink-seconds=0", f"--failures={work}/failures"]
