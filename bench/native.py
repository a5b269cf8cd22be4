"""Builds the benchmarks that are written in C. They need the libraries of a stack."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import harness
from bench import PROGRAMS, RESULTS, has_avx512

STACK = "debian13"
FLAGS = ["-std=gnu17", "-D_GNU_SOURCE", "-O3", "-g", "-fopenmp", "-Wall", "-Wextra", "-Werror"]
FLAGS += ["-Wno-missing-field-initializers"]


def vector_flags() -> list[str]:
    if has_avx512():
        return ["-march=x86-64-v4", "-mprefer-vector-width=512"]
    return ["-march=x86-64-v3"]


def build(
    name: str,
    sources: Sequence[Path],
    flags: Sequence[str],
    tuned: Sequence[Path] = (),
    stack: str = STACK,
) -> Path:
    """Makes build/bench/NAME. Only the `tuned` sources may reorder arithmetic."""
    folder = RESULTS / f"{name}.objects"
    output = RESULTS / name
    fast = [*vector_flags(), "-ffast-math"]
    # Any header or OpenCL file of the benchmarks may be included.
    included = [path for kind in ("*.h", "*.cl") for path in PROGRAMS.parent.rglob(kind)]
    texts = [path.read_text() for path in sorted({*sources, *tuned, *included})]
    key = hashlib.sha256("\0".join([*FLAGS, *fast, *flags, *texts]).encode()).hexdigest()
    with harness.locked(folder):
        if not (output.exists() and (folder / key).exists()):
            folder.mkdir(exist_ok=True)
            for stale in (*folder.iterdir(), *RESULTS.glob(f"{name}.*.co")):
                stale.unlink()
            if tuned:
                macros = [flag for flag in flags if flag.startswith("-D")]
                gcc("-c", *fast, *macros, *tuned, folder=folder, stack=stack)
            gcc(
                *sources,
                *sorted(folder.iterdir()),
                *flags,
                "-o",
                output,
                folder=folder,
                stack=stack,
            )
            (folder / key).touch()
    return output


def gcc(*arguments: harness.Argument, folder: Path, stack: str) -> None:
    command: list[harness.Argument] = ["env", "-C", folder, "gcc", *FLAGS, *arguments]
    harness.execute(command, stack=stack, timeout=harness.COMPILE_SECONDS).check()
