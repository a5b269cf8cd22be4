"""Runs PyTorch's own tests, from its source package, in the way of AMD's library tests."""

import random
import re

import clients
import harness
import pytorch
from conformance import libraries
from pytorch import build, sources, toolchain

FILES = ("test_ops.py", "test_nn.py", "test_torch.py")
SAMPLE = 2500  # About a sixth skip themselves.
SETTINGS = (
    "PYTORCH_TEST_WITH_ROCM=1",
    "PYTORCH_TESTING_DEVICE_ONLY_FOR=cuda",
    *(f"{name}={value}" for name, value in (clients.ENV | pytorch.ON_LOOPBACK).items()),
)
LIST_SECONDS = 1800


class TorchTests(libraries.Library):
    """a sample of PyTorch's own tests of its operators"""

    def __init__(self):
        self.STACKS = (pytorch.STACK,)

    def programs(self, stack, arguments, wanted):
        """The sample is drawn from all the files, before any filter."""
        harness.install(stack, libraries.FAST_BLAS, rocm=False)
        harness.install(sources.CPU_STACK, "python3-setuptools")
        runner = [*harness.ON_LOOPBACK, harness.WAVEJIT, *harness.COMMON_OPTIONS]
        runner += ["--gpus", 2, "--plugin", "logging", "--", "env", *libraries.SETTINGS, *SETTINGS]
        runner += [build.commands() / "python", clients.SCRIPTS / "torch_unittests.py"]
        paths = [toolchain.tree(build.place()) / "test" / name for name in FILES]
        every = []
        for path in paths:
            result = harness.execute([*runner, path, "--list"], stack=stack, timeout=LIST_SECONDS)
            every += [(path, name) for name in sorted(result.check().stdout.split())]
        sample = random.Random(arguments.seed).sample(every, SAMPLE)
        for path in paths:
            names = [name for its, name in sample if its == path and wanted(f"{path.name}:{name}")]
            if re.search(arguments.program, path.name):
                command = [harness.CHECKOUT / "dev", "in", stack, *runner, path]
                yield libraries.Program(path, command, dict.fromkeys(names))


SUITES = {"pytorch-tests": TorchTests()}
