"""Looking into kernels, with a debugger and without."""

import re
from pathlib import Path

import harness

FOLDER = Path(__file__).parent
ENDINGS = {
    "detach": "0 wrong; item 3 saw 77 and 0xbeef\n",
    "die": "0 wrong; item 3 saw 77 and 0xbeef\n",
    "stranger": "refused\n",
}


def line_of(name, mark):
    lines = (FOLDER / name).read_text().splitlines()
    (number,) = [index for index, text in enumerate(lines, 1) if text.endswith(f"// {mark}")]
    return number


def build_debugged(gpu, stack):
    return harness.build_hip(FOLDER / "debugged.hip", "-O0", "-g", gpu=gpu, stack=stack)


def run_client(gpu, stack, ending, timeout=120):
    harness.install(stack, "amd-dbgapi-dev")
    client = harness.build_host(FOLDER / "client.c", "-lrocm-dbgapi", stack=stack)
    arguments = build_debugged(gpu, stack), ending
    result = harness.run(client, *arguments, options=["--gpu", gpu], stack=stack, timeout=timeout)
    assert (result.returncode, result.stdout.lstrip()) == (0, ENDINGS[ending]), result


def place(mark):
    return f"variables.hip:{line_of('variables.hip', mark)}"


def run_variables(*arguments, options=(), gpu="gfx90a", stack="host", flags=("-O0", "-g")):
    program = harness.build_hip(FOLDER / "variables.hip", *flags, gpu=gpu, stack=stack)
    return harness.run(program, *arguments, options=["--gpu", gpu, *options], stack=stack)


def frames_in(text):
    """Each list of variables in a report, as its function and a dictionary."""
    lists = re.findall(r"^( +)variables of lane \d+, in (.+)\n((?:\1  .+\n)*)", text, re.MULTILINE)
    return [
        (function, dict(line.strip().split(" = ", 1) for line in lines.splitlines()))
        for _, function, lines in lists
    ]
