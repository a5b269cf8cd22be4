"""tinygrad's operator tests, which compare it with PyTorch on the CPU"""

import hashlib
import json
import re
import tarfile
from functools import cache, partial

import clients
import harness
from conformance import Case
from conformance.suites.clients import ENV, OWN_KERNEL

STACKS = ("rocm7",)
RELEASE = "0.12.0"  # The last whose source package has its tests.
SOURCE = clients.HOME / f"tinygrad-{RELEASE}"
GPU = "gfx1100"
DEVICES = {"KFD": {"AMD": "1", "AMD_IFACE": "KFD"}, "HIP": {"HIP": "1"}}
BATCH = 25  # Importing torch takes longer than most tests.
LINUX = "linux-source-6.12"
REGISTERS = ("gc/gc_11_0_0", "nbio/nbio_4_3_0")


def download():
    with harness.locked(SOURCE):
        if not SOURCE.exists():
            options = "--no-deps", "--no-binary", "tinygrad", "--dest", clients.HOME
            clients.pip("download", *options, f"tinygrad=={RELEASE}")
            with tarfile.open(f"{SOURCE}.tar.gz") as archive:
                archive.extractall(clients.HOME)


def cached_headers():
    """Where the AMD device keeps the headers that it would download, by their place in Linux."""
    text = (SOURCE / "tinygrad/runtime/support/amd.py").read_text()
    sites = dict(re.findall(r'^(\w+)_URL = "(.*)"', text, re.MULTILINE))
    urls = {
        "sienna_cichlid_ip_offset.h": sites["AMDGPU"] + "/include",
        "soc21_enum.h": sites["ROCM"] + "/aqlprofile/linux",
    }
    for name, folder in urls.items():
        yield name, "defines/" + hashlib.md5(f"{folder}/{name}".encode()).hexdigest()
    for block in REGISTERS:
        for name in (f"{block}_offset.h", f"{block}_sh_mask.h"):
            yield f"asic_reg/{name}", "asic_regs/" + name.partition("/")[2]


def supply_headers():
    """From Debian's copy of Linux, so that the tests need no web site."""
    missing = {
        f"{LINUX}/drivers/gpu/drm/amd/include/{name}": path
        for name, place in cached_headers()
        if not (path := clients.HOME / "tinygrad" / "downloads" / place).exists()
    }
    if not missing:
        return
    harness.install("debian13", LINUX)
    unpack = ["tar", "-C", clients.HOME, "-xf", f"/usr/src/{LINUX}.tar.xz", *missing]
    harness.execute(unpack, timeout=900, stack="debian13").check()
    for name, path in missing.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        (clients.HOME / name).rename(path)


def run(stack, device, names, timeout):
    env = {"PYTHONPATH": str(SOURCE), "CI": "1", **ENV, **DEVICES[device]}
    script = clients.SCRIPTS / "unittest_batch.py", SOURCE / "test" / "test_ops.py"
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
    elif not all(found.values()):
        assert re.search(OWN_KERNEL, result.stderr), result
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
    supply_headers()
    for device in DEVICES:
        names = json.loads(run(stack, device, (), 300).check().stdout)
        for start in range(0, len(names), BATCH):
            batch = tuple(names[start : start + BATCH])
            for name in batch:
                case = partial(check, stack, device, batch, name)
                yield Case(f"{name} through {device}, {GPU}", case, seconds=1200)
