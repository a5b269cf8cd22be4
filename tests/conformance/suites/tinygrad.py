"""tinygrad's operator tests, which compare it with PyTorch on the CPU"""

import json
import re
import tarfile
from functools import cache, partial

import harness
from conformance import Case
from conformance.suites import clients

STACKS = ("rocm7",)
RELEASE = "0.12.0"  # The last whose source package has its tests.
SOURCE = clients.HOME / f"tinygrad-{RELEASE}"
GPU = "gfx1100"
DEVICES = {"KFD": {"AMD": "1", "AMD_IFACE": "KFD"}, "HIP": {"HIP": "1"}}
BATCH = 25  # Importing torch takes longer than most tests.


def download():
    with harness.locked(SOURCE):
        if not SOURCE.exists():
            options = "--no-deps", "--no-binary", "tinygrad", "--dest", clients.HOME
            clients.pip("download", *options, f"tinygrad=={RELEASE}")
            with tarfile.open(f"{SOURCE}.tar.gz") as archive:
                archive.extractall(clients.HOME)


def run(stack, device, names, timeout):
    env = {"PYTHONPATH": str(SOURCE), "CI": "1", **clients.ENV, **DEVICES[device]}
    script = clients.FOLDER / "unittest_batch.py", SOURCE / "test" / "test_ops.py"
    options = ["--gpu", GPU, "--plugin", "logging"]
    return harness.run(
        "python3", *script, *names, options=options, env=env, timeout=timeout, stack=stack
    )


@cache
def problems_in(stack, device, names, timeout):
    """By name, for the tests that the process finished."""
    result = run(stack, device, names, timeout)
    found = dict(map(json.loads, re.findall(r"^verdict (.*)", result.stdout, re.MULTILINE)))
    if len(names) == 1:
        result.check()
    else:
        assert re.search(clients.OWN_KERNEL, result.stderr), result
    return found


def check(stack, device, batch, name, timeout):
    """A test that a crash kept from its turn runs alone."""
    problems = problems_in(stack, device, batch, timeout).get(name)
    if problems is None:
        problems = problems_in(stack, device, (name,), timeout)[name]
    assert not problems, "\n".join(problems)


def cases(stack, _seed):
    harness.install(stack, "python3-torch", "python3-numpy", rocm=False)
    download()
    for device in DEVICES:
        names = json.loads(run(stack, device, (), 300).check().stdout)
        for start in range(0, len(names), BATCH):
            batch = tuple(names[start : start + BATCH])
            for name in batch:
                case = partial(check, stack, device, batch, name)
                yield Case(f"{name} through {device}, {GPU}", case, seconds=1200)
