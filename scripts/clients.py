"""Fetches outside frameworks and their models, for the conformance suites and the benchmarks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import harness

HOME = harness.CACHE / "clients"
SCRIPTS = harness.CHECKOUT / "tests" / "external" / "clients"
# Clients keep their own caches of compiled kernels there.
ENV = {"HOME": str(HOME), "XDG_CACHE_HOME": str(HOME)}
HUB_TOOLS = ("gguf", "safetensors", "huggingface_hub")
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FETCH_SECONDS = 1800

JAX_PLUGIN = ("--no-deps", "jax-rocm7-plugin==0.9.2.post1", "jax-rocm7-pjrt==0.9.2.post1")
LIBRARIES = """librocblas5 libhipblas3 libhipblaslt1 libmiopen1 librccl1 librocsolver0
    libhipsolver1 librocsparse1 libhipsparse4 librocfft0 libhipfft0 librocrand1 libhiprand1
    libroctx64-4 librocprofiler-register-0 librocm-smi64-7 librocm-core1"""
CUPY_HEADERS = "librocthrust-dev librocprim-dev libhipcub-dev librocrand-dev libhiprand-dev"
PROFILER_LIBRARIES = (
    *(f"librocprofiler-sdk{part}.so.1" for part in ("", "-attach", "-rocpd", "-roctx")),
    "libroctracer64.so.4",
)
# Debian's MIOpen lacks the sources of those kernels, and fails when it chooses one.
MIOPEN_ENV = {"MIOPEN_DEBUG_CONV_WINOGRAD": "0", "MIOPEN_DEBUG_CONV_IMPLICIT_GEMM": "0"}


@dataclass(frozen=True)
class Setting:
    """What a client needs to run. docs/clients.md gives the reasons."""

    wheels: Sequence[Path]
    env: Mapping[str, str]


def pip(command: str, *arguments: harness.Argument) -> None:
    """The host's, as only it has the user's settings and certificates."""
    harness.execute(["/usr/bin/python3", "-m", "venv", HOME / "pip"]).check()
    harness.execute(
        [HOME / "pip/bin/pip", command, "-q", *arguments], timeout=FETCH_SECONDS
    ).check()


@cache
def wheels_for(stack: str, requirements: tuple[str, ...]) -> Path:
    """A folder for PYTHONPATH, with NumPy too."""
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


def with_hub_tools(*arguments: harness.Argument) -> str:
    env = {"PYTHONPATH": str(wheels_for("host", HUB_TOOLS))}
    return harness.execute(["python3", *arguments], env=env, timeout=FETCH_SECONDS).check().stdout


def weights_of(model: str) -> Path:
    """A Hugging Face model's safetensors file, where a stack can see it."""
    folder = HOME / model.replace("/", "+")
    path = folder / "model.safetensors"
    if not path.exists():
        call = f"hf_hub_download({model!r}, {path.name!r}, local_dir={str(folder)!r})"
        with_hub_tools("-c", f"from huggingface_hub import hf_hub_download; {call}")
    return path


def install_llama(stack: str) -> None:
    harness.install(stack, "libggml0-backend-hip", "llama.cpp-tools", rocm=False)


def model_file(stack: str, kind: str = "F16") -> Path:
    """The chat model as GGUF. The stack's llama.cpp quantises it to the other kinds."""
    path = HOME / ("model.gguf" if kind == "F16" else f"model-{kind}.gguf")
    unfinished = path.with_suffix(".unfinished")
    with harness.locked(path):
        if not path.exists():
            if kind == "F16":
                with_hub_tools(SCRIPTS / "make_gguf.py", CHAT_MODEL, unfinished)
            else:
                paths = model_file(stack), unfinished
                harness.execute(["llama-quantize", *paths, kind], stack=stack, timeout=600).check()
            unfinished.rename(path)
    return path


def missing_libraries() -> Path:
    """A folder with what AMD's wheels link against, and Debian lacks or names otherwise."""
    versions = harness.cached_text("versions", "ROCTRACER_4.0 { roctracer_*; };")
    flags = "-shared", "-fPIC", f"-Wl,--version-script={versions}"
    stand_in = harness.build_host(SCRIPTS / "no_profiler.c", *flags)
    links = dict.fromkeys(PROFILER_LIBRARIES, stand_in)
    links["librocm_smi64.so.1"] = Path("/usr/lib/x86_64-linux-gnu/librocm_smi64.so.7")
    with harness.locked(stand_in):
        for name, target in links.items():
            if not (link := stand_in.with_name(name)).is_symlink():
                link.symlink_to(target)
    return stand_in.parent


def jax(stack: str) -> Setting:
    harness.install(stack, *LIBRARIES.split())
    env = {
        "LD_LIBRARY_PATH": str(missing_libraries()),
        "XLA_FLAGS": "--xla_gpu_autotune_level=0",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    wheels = [wheels_for(stack, each) for each in (("jax==0.9.2",), JAX_PLUGIN)]
    return Setting(wheels, env | MIOPEN_ENV | harness.RCCL_ON_LOOPBACK)


def cupy(stack: str) -> Setting:
    harness.install(stack, *LIBRARIES.split(), *CUPY_HEADERS.split())
    env = {"LD_LIBRARY_PATH": str(missing_libraries())}
    return Setting([wheels_for(stack, ("cupy-rocm-7-0==14.2.0",))], env)


def openmm(stack: str) -> Setting:
    wheels = wheels_for(stack, ("openmm[hip7]==8.6.1",))
    return Setting([wheels], {"OPENMM_CACHE_DIR": str(HOME)})
