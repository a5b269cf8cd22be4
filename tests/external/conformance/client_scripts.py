"""Cases that run a script of tests/external/clients, which compares a client with the CPU."""

import os
import re
from functools import partial

import clients
import harness
from conformance import Case


def expect_kernels(result, patterns):
    """The plugin `logging` names each launch."""
    for pattern in patterns:
        launch = rf"dispatch .* name=.*(?:{pattern})"
        assert re.search(launch, result.stderr), f"no kernel matches {pattern}: {result}"


def environment(setting):
    return {"PYTHONPATH": os.pathsep.join(map(str, setting.wheels)), **clients.ENV, **setting.env}


def check(prepare, stack, command, options, kernels, timeout):
    env = environment(prepare(stack))
    options = [*options, "--require-kernels", "--plugin", "logging"]
    result = harness.run(*command, options=options, env=env, timeout=timeout, stack=stack).check()
    assert "matches the host's" in result.stdout, result
    expect_kernels(result, kernels)


def case(prepare, stack, script, part, gpu, kernels, gpus=1):
    """`prepare` gives the client's Setting. Each of the patterns `kernels` must be launched."""
    command = "python3", clients.SCRIPTS / script, part
    options = "--gpu", gpu, "--gpus", gpus
    return Case(f"{part}, {gpu}", partial(check, prepare, stack, command, options, kernels), 600)
