"""HIP kernels like those of real applications, on three GPUs, beside native vector C"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import harness
from bench import PROGRAMS, Figure, native, readings, save
from bench.comparison import BASELINE, against_baseline, against_native, print_table, ratios
from bench.platforms import on_host, on_wavejit

STACK = "rocm7"
GPUS = (BASELINE, "gfx1100", "gfx1201")
WARM_UP_RUNS, RUNS = 5, 20


def build(scale: int = 1) -> Path:
    """The OpenCL benchmark's driver, with another device and other workloads."""
    folder, driver = PROGRAMS.parent / "hip", PROGRAMS.parent / "opencl"
    sources = [driver / "main.c", driver / "job.c", folder / "device.c"]
    flags = ["-D__HIP_PLATFORM_AMD__", "-lamdhip64", "-lm"]
    workloads, scaled = sorted(folder.glob("workloads/*.c")), f"-DSCALE={scale}"
    program = native.build(f"kernels-{scale}", sources, [scaled, *flags], workloads, STACK)
    others = [scaled, *(f"--offload-arch={gpu}" for gpu in GPUS[1:])]
    code = harness.build_hip(
        folder / "kernels.hip", "-O3", "--genco", *others, gpu=BASELINE, stack=STACK
    )
    shutil.copyfile(code, f"{program}.co")
    return program


def measure() -> Iterator[Figure]:
    program = build()
    names = on_host(program, "-l", stack=STACK).stdout.split()
    by_gpu = {}
    for gpu in GPUS:
        options = ["--gpu", gpu, "--engine", "jit"]
        # The warm-up fills the disk cache.
        on_wavejit(program, "-r", WARM_UP_RUNS, *names, options=options, stack=STACK)
        by_gpu[gpu] = readings(
            on_wavejit(program, "-r", RUNS, *names, options=options, stack=STACK)
        )
    same, best = (
        readings(on_host(program, option, "-r", RUNS, stack=STACK)) for option in ("-n", "-b")
    )
    save("kernels", {**by_gpu, "native": same, "best": best})
    print_table(
        {**by_gpu, "Native": same, "Best": best},
        {f"{BASELINE} / native": ratios(by_gpu[BASELINE], same)},
    )
    yield from against_native("over native", by_gpu[BASELINE], same)
    yield from against_baseline(by_gpu)
