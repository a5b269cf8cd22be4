"""A slim PyTorch, which builds in minutes, and the acceptance suites' tests that run on it."""

import contextlib
import dataclasses
import re
from collections import Counter, defaultdict
from pathlib import Path

import harness
import pytorch
from outside import SkippedError
from slim_torch import build

HERE = Path(__file__).parent
STACK = pytorch.STACK
DISPATCH = re.compile(r"^logging\W+dispatch pid=(\d+) gpu=(\d+) .* name=(.*)$", re.MULTILINE)
RCCL_KERNEL = "DevKernel"
RANKS = """for rank in $(seq 0 $((WORLD_SIZE - 1))); do
    RANK=$rank LOCAL_RANK=$rank "$@" & pids="$pids $!"
done
status=0; for pid in $pids; do wait "$pid" || status=$?; done; exit $status"""

# The build whose libraries and Python the programs load. They are always linked with the slim one.
loaded = build


@contextlib.contextmanager
def loading(other):
    global loaded
    before, loaded = loaded, other
    try:
        yield
    finally:
        loaded = before


def run(*command, gpus, options=(), env=None, timeout=600):
    """On a network that has only loopback. The logging plugin writes to the result's stderr."""
    options = [*harness.COMMON_OPTIONS, *options, "--gpus", gpus, "--plugin", "logging"]
    env = {**loaded.environment(), **pytorch.ON_LOOPBACK, **(env or {})}
    command = [*harness.ON_LOOPBACK, "wavejit", *options, "--", *command]
    result = harness.execute(command, env=env, timeout=timeout, stack=STACK)
    # RCCL's start makes thousands of the runtime's own copies, which would bury a failure.
    return dataclasses.replace(
        result, stderr=re.sub(r".*name=__amd_rocclr_.*\n", "", result.stderr)
    )


def run_ranks(count, *command, env):
    """With as many GPUs. The ranks share one output, and it fails if any does."""
    env = {"WORLD_SIZE": str(count), **env}
    return run("sh", "-c", RANKS, "sh", *command, gpus=count, env=env)


def launches(result, words):
    """For each GPU, the processes that ran a kernel with those words in its name."""
    found = defaultdict(set)
    for pid, gpu, name in DISPATCH.findall(result.stderr):
        if words in name:
            found[int(gpu)].add(int(pid))
    return dict(found)


def expect_kernel(result, words, gpus, times=1):
    counts = Counter(int(gpu) for _, gpu, name in DISPATCH.findall(result.stderr) if words in name)
    enough = sorted(counts) == list(range(gpus)) and min(counts.values()) >= times
    assert enough, f"'{words}' must run {times} times on {gpus} GPUs, not {counts}: {result}"


def expect_pass(result, name, processes=1):
    if "[  SKIPPED ]" in result.stdout:
        raise SkippedError(str(result))
    assert result.check().stdout.count(f"[       OK ] {name} (") == processes, result
