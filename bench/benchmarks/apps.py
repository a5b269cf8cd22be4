"""llama.cpp, OpenMM and JAX, each against its own CPU back end; APPS=REGEX picks some by name"""

import json
import math
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

import clients
import harness
from bench import RESULTS, Figure, save
from bench.platforms import THREADS, TIMEOUT
from clients import Setting
from llama_server import agreeing_tokens

STACK = "rocm7"
FILLING = 3  # Rounds of the process that fills the cache.
WARM_UP = 2  # Rounds, of which the first is reported apart.
TIMED = 3
# A row of --stats for a kernel that is neither HIP's own nor nameless, as ROCr's are.
OWN_KERNEL = r"(?m)^ +[\d.]+ +\d+% +\d+ +\d+  (?!__amd_rocclr|\(unnamed)"
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Application:
    name: str
    module: str  # In bench/apps.
    prepare: Callable[[], Setting]
    # Given the CPU's result and the GPU's, says how near they are, or raises ValueError.
    compare: Callable[[Any, Any], str]
    limits: Mapping[str, float]  # For each kind of work, over the CPU's time.
    gpu: str = "gfx90a"


def prepare_llama(kind: str) -> Setting:
    clients.install_llama(STACK)
    return Setting([], {"GGUF": str(clients.model_file(STACK, kind))})


def prepare_openmm() -> Setting:
    setting = clients.openmm(STACK)
    return Setting(setting.wheels, {**setting.env, "OPENMM_CPU_THREADS": THREADS})


def prepare_jax() -> Setting:
    setting = clients.jax(STACK)
    env = {
        "WEIGHTS": str(clients.weights_of("distilbert/distilgpt2")),
        "JAX_COMPILATION_CACHE_DIR": str(clients.HOME / "jax-cache"),
        "XLA_FLAGS": f"--xla_gpu_enable_command_buffer= {setting.env['XLA_FLAGS']}",
    }
    wheels = *setting.wheels, clients.wheels_for(STACK, ("safetensors",))
    return Setting(wheels, {**setting.env, **env})


def compare_texts(chances: Sequence[Any], tokens: Sequence[int]) -> str:
    return f"{agreeing_tokens(chances, tokens)} of {len(tokens)} tokens are the same"


def compare_vectors(cpu: Mapping[str, list[float]], gpu: Mapping[str, list[float]]) -> str:
    errors = {name: math.dist(cpu[name], gpu[name]) / math.hypot(*cpu[name]) for name in cpu}
    text = ", ".join(f"{name} within {error:.1e}" for name, error in errors.items())
    if not all(error <= TOLERANCE for error in errors.values()):
        raise ValueError(f"{text}, and the tolerance is {TOLERANCE}")
    return text


APPLICATIONS = (
    *(
        Application(
            f"llama.cpp {kind} {gpu}",
            "llama",
            partial(prepare_llama, kind),
            compare_texts,
            {"generating": 4, "prompt": 2},
            gpu,
        )
        for kind in ("F16", "Q8_0", "Q4_K_M")
        for gpu in ("gfx1100", "gfx90a")  # Debian's build has no gfx942.
    ),
    Application("OpenMM", "water", prepare_openmm, compare_vectors, {"50 steps": 3}),
    Application("JAX", "training", prepare_jax, compare_vectors, {"a step": 2.5}),
)


def run(
    app: Application, setting: Setting, rounds: int, *options: harness.Argument
) -> harness.Result:
    """On wavejit with those options, or with none on the CPU back end."""
    folders = harness.CHECKOUT, harness.CHECKOUT / "scripts", *setting.wheels
    env = {"PYTHONPATH": os.pathsep.join(map(str, folders)), **clients.ENV, **setting.env}
    command: list[harness.Argument] = []
    if options:
        command += [harness.WAVEJIT, "--gpu", app.gpu, "--threads", THREADS, *options, "--"]
    command += ["python3", "-m", f"bench.apps.{app.module}", "gpu" if options else "cpu", rounds]
    return harness.execute(command, env=env, stack=STACK, timeout=TIMEOUT).check()


def run_all_ways(app: Application) -> dict[str, Any]:
    setting, rounds = app.prepare(), WARM_UP + TIMED
    with tempfile.TemporaryDirectory(dir=RESULTS) as caches:
        # This run also fills the client's own cache of kernels, which hardware would need too.
        filling = run(app, setting, FILLING, "--cache-dir", f"{caches}/full", "--stats")
        if not re.search(OWN_KERNEL, filling.stderr):
            raise harness.CommandError(f"{app.name} ran no kernel of its own: {filling}")
        results = {
            "filling": filling,
            "empty": run(app, setting, 1, "--cache-dir", f"{caches}/empty"),
            "full": run(app, setting, rounds, "--cache-dir", f"{caches}/full"),
            "cpu": run(app, setting, rounds),
        }
    runs = {way: json.loads(result.stdout) for way, result in results.items()}
    checks = {}
    for way in ("filling", "empty", "full"):
        try:
            checks[way] = app.compare(runs["cpu"]["result"], runs[way]["result"])
        except ValueError as error:
            raise harness.CommandError(f"{app.name} is wrong in the {way} run: {error}") from None
    return {
        "seconds": {way: each["seconds"] for way, each in runs.items()},
        "checks": checks,
        "stats": filling.stderr[filling.stderr.rindex("statistics for") :].splitlines(),
    }


def measure() -> Iterator[Figure]:
    pattern = os.environ.get("APPS", "")
    chosen = [app for app in APPLICATIONS if re.search(pattern, app.name, re.IGNORECASE)]
    if not chosen:
        names = ", ".join(app.name for app in APPLICATIONS)
        raise harness.CommandError(f"APPS={pattern} matches none of {names}")
    RESULTS.mkdir(exist_ok=True)
    records = {}
    for app in chosen:
        records[app.name] = run_all_ways(app)
        save("apps", records)
        for work, limit in app.limits.items():
            seconds = {way: each[work] for way, each in records[app.name]["seconds"].items()}
            cpu, warm = (median(seconds[way][WARM_UP:]) for way in ("cpu", "full"))
            yield Figure(f"{app.name}, {work}", warm / cpu, "x", at_most=limit)
            yield Figure("  on the CPU back end", 1e3 * cpu, "ms")
            yield Figure("  warm", 1e3 * warm, "ms")
            for cache in ("full", "empty"):
                yield Figure(f"  first, with the cache {cache}", 1e3 * seconds[cache][0], "ms")
