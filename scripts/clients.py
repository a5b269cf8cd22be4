"""Fetches outside frameworks and their models, for the conformance suites and the benchmarks."""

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
