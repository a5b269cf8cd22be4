"""OpenCL's images beside PoCL's: the same results, and the time of a bilinear resize"""

import tempfile
from array import array
from collections.abc import Iterator
from pathlib import Path

import harness
from bench import Figure, native, readings
from bench.platforms import PACKAGES, on_pocl, on_wavejit

GPUS = ("gfx1030", "gfx1100")
# A GPU's weights have eight bits, so each of two axes may be off by 1/512 of a step.
TOLERANCES = {"resized floats": 2 / 512, "resized bytes": 1}
ROUNDING = 1e-6


def build() -> Path:
    harness.install(native.STACK, *PACKAGES)
    folder = Path(__file__).parents[1] / "images"
    return native.build("images", [folder / "main.c"], [f"-Wa,-I{folder}", "-lOpenCL", "-lm"])


def agrees(wanted: Path, got: Path) -> bool:
    pairs = zip(array("f", wanted.read_bytes()), array("f", got.read_bytes()), strict=True)
    return all(abs(a - b) <= TOLERANCES.get(wanted.name, 0) + ROUNDING for a, b in pairs)


def measure() -> Iterator[Figure]:
    program = build()
    with tempfile.TemporaryDirectory() as theirs:
        pocl = readings(on_pocl(program, theirs))
        results = sorted(Path(theirs).iterdir())
        for gpu in GPUS:
            with tempfile.TemporaryDirectory() as ours:
                times = readings(on_wavejit(program, ours, options=["--gpu", gpu]))
                wrong = [each.name for each in results if not agrees(each, Path(ours) / each.name)]
            label = f"{gpu}: of {len(results)} results, differ"
            yield Figure(" ".join([label, *map(repr, wrong[:3])]), len(wrong), "", at_most=0)
            for name, time in times.items():
                yield Figure(f"{gpu}: resize {name}", 1e3 * time, "ms")
                yield Figure(
                    f"{gpu}: resize {name}, over PoCL's", time / pocl[name], "x", at_most=3
                )
