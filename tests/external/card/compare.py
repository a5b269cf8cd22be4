"""Times the HIP benchmark's kernels on the card and on the CPU, and as nvcc builds them: SCALE"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
WAVEJIT = HERE.parent / "wavejit" / "bin" / "wavejit"
GPUS = ("gfx90a", "gfx1100")


def build_with_nvcc(scale):
    start = ["nvcc", "-O3", f"-DSCALE={scale}", "-Ihip/cuda"]
    kernels = ["-std=c++17", "-arch=native", "-cubin", "-x", "cu", "hip/kernels.hip"]
    subprocess.run([*start, *kernels, "-o", "native.co"], cwd=HERE, check=True)
    host = ["opencl/main.c", "opencl/job.c", "hip/device.c", *HERE.glob("hip/workloads/*.c")]
    host += ["-D_GNU_SOURCE", "-Xcompiler=-fopenmp,-march=native", "-lcuda"]
    subprocess.run([*start, *host, "-o", "native"], cwd=HERE, check=True)
    return HERE / "native"


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def main():
    native = build_with_nvcc(sys.argv[1])
    names = output(native, "-l").split()

    def times(*start, runs=10):
        return json.loads(output(*start, "-r", str(runs), *names))

    columns = {"nvcc": times(native)}
    for gpu in GPUS:
        columns[gpu] = times(WAVEJIT, "--backend", "cuda", "--gpu", gpu, "--", HERE / "kernels")
    cpu = f"{len(os.sched_getaffinity(0))} cores"
    columns[cpu] = times(WAVEJIT, "--engine", "jit", "--", HERE / "kernels", runs=3)
    pairs = [*((gpu, "nvcc") for gpu in GPUS), (cpu, GPUS[0])]
    print(f"{'ms':18}", *(f"{title:>17}" for title in [*columns, *map(" / ".join, pairs)]))
    for name in names:
        figures = [1e3 * column[name] for column in columns.values()]
        figures += [columns[a][name] / columns[b][name] for a, b in pairs]
        print(f"{name:18}", *(f"{figure:17.2f}" for figure in figures))
    means = [
        statistics.geometric_mean(columns[a][name] / columns[b][name] for name in names)
        for a, b in pairs
    ]
    print("geometric mean".ljust(18 * (1 + len(columns))), *(f"{mean:17.2f}" for mean in means))


main()
