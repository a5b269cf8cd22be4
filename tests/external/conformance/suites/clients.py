"""tinygrad, Triton, IREE, llama.cpp and conda-forge's HIP, each against the CPU"""

import re
import shutil
from dataclasses import dataclass, field
from functools import cache, partial

import harness
from conformance import Case

STACKS = ("rocm7",)
FOLDER = harness.CHECKOUT / "tests" / "external" / "clients"
HOME = harness.CACHE / "clients"
HIP = "/usr/lib/x86_64-linux-gnu/libamdhip64.so"
ENV = {"HIP_PATH": HIP, "HOME": str(HOME), "XDG_CACHE_HOME": str(HOME)}
OWN_KERNEL = r"dispatch .* name=(?!__amd_rocclr)"
INSTINCT_AND_RADEON = ("gfx942", "gfx1100", "gfx1201")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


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


def pip(command, *arguments):
    """The host's, as only it has the user's settings and certificates."""
    harness.execute(["/usr/bin/python3", "-m", "venv", HOME / "pip"]).check()
    harness.execute([HOME / "pip/bin/pip", command, "-q", *arguments], timeout=1800).check()


@cache
def wheels_for(stack, requirements):
    folder = HOME / "+".join(requirements)
    version = harness.execute(["python3", "--version"], stack=stack).check().stdout.split()[1]
    folder /= version
    with harness.locked(folder):
        if not folder.exists():
            unfinished = folder.with_name("unfinished")
            options = "--target", unfinished, "--python-version", version, "--only-binary", ":all:"
            pip("install", "--upgrade", *options, "numpy", *requirements)
            unfinished.rename(folder)
    return folder


def check(stack, python, script, gpu, env, timeout):
    """The plugin shows that kernels ran, and that the client did not fall back on the CPU."""
    options = ["--gpu", gpu, "--plugin", "logging"]
    result = harness.run(
        python, FOLDER / script, gpu, options=options, env=ENV | env, timeout=timeout, stack=stack
    ).check()
    assert "matches the host's" in result.stdout, result
    assert re.search(OWN_KERNEL, result.stderr), result
    return result.stdout


def run(stack, client, gpu, timeout):
    env = {"PYTHONPATH": str(wheels_for(stack, client.requirements)), **client.env}
    check(stack, "python3", client.script, gpu, env, timeout)


def with_conda(timeout):
    prefix = HOME / "conda"
    assert shutil.which("micromamba"), "this case needs micromamba"
    if not (prefix / "bin" / "python").exists():
        packages = ["hip-runtime-amd=6.3", "python", "numpy"]
        create = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages]
        harness.execute(create, timeout=1800).check()
    env = {"HIP_LIBRARY": str(prefix / "lib" / "libamdhip64.so"), "HIP_PATH": str(prefix)}
    check("host", prefix / "bin" / "python", "with_hiprtc.py", "gfx90a", env, timeout)


def model_file():
    path = HOME / "model.gguf"
    with harness.locked(path):
        if not path.exists():
            wheels = wheels_for("host", ("gguf", "safetensors", "huggingface_hub"))
            convert = ["python3", FOLDER / "make_gguf.py", MODEL, HOME / "unfinished.gguf"]
            harness.execute(convert, env={"PYTHONPATH": str(wheels)}, timeout=1800).check()
            (HOME / "unfinished.gguf").rename(path)
    return path


def with_llama(stack, timeout):
    harness.install(stack, "libggml0-backend-hip", "llama.cpp-tools", rocm=False)
    print(check(stack, "python3", "with_llama.py", "gfx1100", {"GGUF": str(model_file())}, timeout))


def cases(stack, _seed):
    for client in CLIENTS:
        for gpu in client.gpus:
            yield Case(f"{client.name}, {gpu}", partial(run, stack, client, gpu), seconds=600)
    yield Case("conda-forge's HIP 6.3, through hipRTC", with_conda, seconds=600)
    yield Case("llama.cpp, gfx1100", partial(with_llama, stack), seconds=1200)
