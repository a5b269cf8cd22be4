"""the instruction tests, on the card and in the interpreter"""

import sys

import harness
from card import Case, Part
from card.parts.wavejit import stripped

PACKAGES = ("gmpy2", "lark", "pytest", "pytest-xdist", "tinygrad")
SOURCES = ("pyproject.toml", "scripts/harness.py", "src/isa", "src/target", "tests/conftest.py")
RUNNER = "tests/instructions/instruction_runner"
# The others are about the CPU's compilers and its schedule, or need other tools.
FILES = ("division", "faults", "instructions", "kernels", "modifiers", "sequences", "start_state")
GPUS = ("gfx90a", "gfx1030", "gfx942", "gfx1100", "gfx1201")
PASSED = r"^[1-9]\d* passed, 0 failed"
# What docs/cuda.md leaves to the CPU, and the launches that no back end takes.
EXCUSED = (
    "formatted buffer",
    "image instruction",
    "through a pointer",
    "MODE register from a variable",
    "6-bit matrix product",
    "global wave sync",
    "splits a barrier",
    "its descriptor",
    "not aligned to 256 bytes",
    "arguments that it preloads",
)
ENV = {
    "PYTHONPATH": "instructions/packages",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "WAVEJIT_BACKEND": "cuda",
    "WAVEJIT_STATS": "1",
}
SHOW_TALLY = 't=$WAVEJIT_TEST_TALLY; rm -f $t; trap : INT; "$@"; status=$?; cat $t; exit $status'


def packages(version):
    pins = (harness.CHECKOUT / "scripts" / "requirements.txt").read_text().split()
    pins = [pin for pin in pins if pin.split("==")[0] in PACKAGES]
    folder = harness.cache_entry("packages", [version, *pins])
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        command = [sys.executable, "-m", "pip", "install", "--only-binary=:all:", "--no-compile"]
        command += ["--python-version", version, "--upgrade", "--target", partial]
        harness.execute([*command, *pins], timeout=900).check()
        partial.rename(folder)
    return folder


def make(options):
    files = {name: harness.CHECKOUT / name for name in (*SOURCES, "tests/instructions")}
    files[f"build/{RUNNER}"] = stripped(harness.BUILD / RUNNER)
    files["packages"] = packages(options.python)
    command = ["sh", "-c", SHOW_TALLY, "sh", "python3", "-m", "pytest", "-p", "xdist.plugin"]
    command += ["--numprocesses", "logical", "--dist", "worksteal", "-vv"]
    command += ["-k", "not other_target and not chained"]
    command += [f"instructions/tests/instructions/test_{name}.py" for name in FILES]
    cases = []
    for gpu in GPUS:
        env = ENV | {"WAVEJIT_TEST_TALLY": f"{gpu}.tally"}
        cases.append(Case(gpu, "rocm7", [*command, "--gpu", gpu], PASSED, env=env, seconds=3600))
    return Part(files, cases, share=1, excused="|".join(EXCUSED))
