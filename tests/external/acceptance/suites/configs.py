"""Each configuration file runs a kernel on the GPU that it describes."""

import json
import re
import tempfile
from functools import partial
from pathlib import Path

import harness
from acceptance import Case

STACKS = ("rocm7",)
PROGRAM = harness.CHECKOUT / "tests" / "system" / "hip" / "tiled_matmul.hip"


def run_case(path, stack):
    with tempfile.TemporaryDirectory() as place:
        # The logging configuration is a template, which wants a folder.
        text = re.sub(r"@\w+@", place, path.read_text())
        config = Path(place) / "config.json"
        config.write_text(text)
        version = json.loads(text)["vm"]["gpu"]["device"]["gfx_target_version"]
        gpu = f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"
        program = harness.build_hip(PROGRAM, "-O3", gpu=gpu, stack=stack)
        result = harness.run(program, options=["--config", config], stack=stack).check()
    assert re.search(r"^[1-9]\d* checks, 0 failures$", result.stdout, re.MULTILINE), result


def cases(folder, stack):
    paths = sorted((folder / "configs").iterdir())
    return [Case(path.name, partial(run_case, path, stack)) for path in paths]
