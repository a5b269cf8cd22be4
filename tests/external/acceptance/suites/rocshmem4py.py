"""AMD's test_rocshmem4py_basic.py, with torch, on one PE and on two."""

import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

import rocshmem
import slim_torch
from acceptance import Case
from outside import SkippedError

STACKS = (slim_torch.STACK,)
CONFTEST = Path(__file__).parent.parent / "clients" / "rocshmem_conftest.py"
KERNELS = {"test_barrier_all_on_stream": "rocshmemx_barrier_kernel"}


def run_case(source, name):
    env = {"PYTHONPATH": str(rocshmem.site(slim_torch.STACK))}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shutil.copy(CONFTEST, Path(folder, "conftest.py"))
        test = f"{shutil.copy(source, folder)}::{name}"
        pytest = (
            slim_torch.loaded.commands() / "python",
            "-m",
            "pytest",
            "-p",
            "no:cacheprovider",
            "-rs",
            test,
        )
        for pes in 1, 2:
            result = slim_torch.run_ranks(pes, *pytest, env=env)
            if "skipped" in result.stdout:
                raise SkippedError(str(result))
            assert result.check().stdout.count(" 1 passed") == pes, result
            if name in KERNELS:
                slim_torch.expect_kernel(result, KERNELS[name], pes)


def cases(folder, _stack):
    source = folder / "test_rocshmem4py_basic.py"
    names = re.findall(r"^def (test_\w+)", source.read_text(), re.MULTILINE)
    return [Case(name, partial(run_case, source, name)) for name in names]
