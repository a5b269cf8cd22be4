"""Finds and builds the programs in tests/system/hip. docs/testing.md describes how to add one."""

import re
from pathlib import Path

import harness

FOLDER = Path(__file__).parent / "hip"
PASSED = r"^[1-9]\d* checks, 0 failures$"


def directive(name, key):
    """The words of the program's `// KEY: ...` line."""
    line = re.search(rf"^// {key}: (.*)", (FOLDER / f"{name}.hip").read_text(), re.MULTILINE)
    return line[1].split() if line else []


def names(stack):
    """Some programs make calls that only newer stacks have."""
    every = sorted(source.stem for source in FOLDER.glob("*.hip"))
    return [name for name in every if stack in (directive(name, "stacks") or [stack])]


def suits(name, gpu):
    """The line names targets, families and groups. Those after a - are taken away."""
    is_in = False
    for word in directive(name, "targets") or ["all"]:
        group = word.removeprefix("-")
        if gpu in ([group] if group in harness.GPUS else harness.TARGETS.groups[group]):
            is_in = word == group
    return is_in


def build(name, gpu, stack, level, *libraries):
    """The program, and the modules that it takes as arguments."""
    # Debian's HIP 5 has hipRTC inside the HIP library.
    libraries += ("-lhiprtc",) if name == "hiprtc" and stack == "rocm7" else ()
    program = harness.build_hip(FOLDER / f"{name}.hip", level, *libraries, gpu=gpu, stack=stack)
    # HIP 7 refuses a partial workgroup unless the kernel was built to allow one.
    flags = [level, "--genco", *(["-fno-offload-uniform-block"] if stack == "rocm7" else [])]
    modules = FOLDER.glob(f"modules/{name}.hip")
    return [program, *(harness.build_hip(path, *flags, gpu=gpu, stack=stack) for path in modules)]
