"""tinygrad, Triton, IREE, llama.cpp and conda-forge's HIP, each against the CPU"""

import re
import shutil
from dataclasses import dataclass, field
from functools import partial

import clients
import harness
from conformance import Case

STACKS = ("rocm7",)
HIP = "/usr/lib/x86_64-linux-gnu/libamdhip64.so"
ENV = {"HIP_PATH": HIP, **clients.ENV}
OWN_KERNEL = r"dispatch .* name=(?!__amd_rocclr)"
INSTINCT_AND_RADEON = ("gfx942", "gfx1100", "gfx1201")


@dataclass(frozen=True)
class Client:
    name: str
    script: str
    requirements: tuple
    gpus: tuple
    env: dict = field(default_factory=dict)


TINYGRAD = "with_tinygrad.py", ("tinygrad==0.14.0",)
CLIENTS = (
    Client("tinygrad through HIP", *TINYGRAD, ("gfx1100",), {"DEV": "HIP"}),
    Client("tinygrad through KFD", *TINYGRAD, INSTINCT_AND_RADEON, {"DEV": "KFD+AMD"}),
    Client("Triton", "with_triton.py", ("triton==3.9.0",), (*INSTINCT_AND_RADEON, "gfx950")),
    Client(
        "IREE",
        "with_iree.py",
        ("iree-base-compiler==3.14.0", "iree-base-runtime==3.14.0"),
        (*INSTINCT_AND_RADEON, "gfx90a"),
    ),
)


def check(stack, python, script, gpu, env, timeout):
    """The plugin shows that kernels ran, and that the client did not fall back on the CPU."""
    options = ["--gpu", gpu, "--plugin", "logging"]
    command = python, clients.SCRIPTS / script, gpu
    result = harness.run(
        *command, options=options, env=ENV | env, timeout=timeout, stack=stack
    ).check()
    assert "matches the host's" in result.stdout, result
    assert re.search(OWN_KERNEL, result.stderr), result
    return result.stdout


def run(stack, client, gpu, timeout):
    env = {"PYTHONPATH": str(clients.wheels_for(stack, client.requirements)), **client.env}
    check(stack, "python3", client.script, gpu, env, timeout)


def with_conda(timeout):
    prefix = clients.HOME / "conda"
    assert shutil.which("micromamba"), "this case needs micromamba"
    if not (prefix / "bin" / "python").exists():
        packages = ["hip-runtime-amd=6.3", "python", "numpy"]
        create = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages]
        harness.execute(create, timeout=1800).check()
    env = {"HIP_LIBRARY": str(prefix / "lib" / "libamdhip64.so"), "HIP_PATH": str(prefix)}
    check("host", prefix / "bin" / "python", "with_hiprtc.py", "gfx90a", env, timeout)


def with_llama(stack, timeout):
    clients.install_llama(stack)
    env = {"GGUF": str(clients.model_file(stack)), "PYTHONPATH": str(harness.CHECKOUT / "scripts")}
    print(check(stack, "python3", "with_llama.py", "gfx1100", env, timeout))


def cases(stack, _seed):
    for client in CLIENTS:
        for gpu in client.gpus:
            yield Case(f"{client.name}, {gpu}", partial(run, stack, client, gpu), seconds=600)
    yield Case("conda-forge's HIP 6.3, through hipRTC", with_conda, seconds=600)
    yield Case("llama.cpp, gfx1100", partial(with_llama, stack), seconds=1200)
