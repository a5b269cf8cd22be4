"""one OpenCL source on wavejit and on PoCL, beside native vector C"""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from bench import RESULTS, Figure, has_avx512, host, plot, readings, save
from bench.platforms import on_host, on_pocl, on_wavejit, opencl_program


def print_table(kernels: dict[str, dict[str, float]]) -> None:
    columns = ("wavejit, ms", "PoCL, ms", "Native, ms", "PoCL / wavejit", "wavejit / native")
    rows = {
        name: (
            *(1e3 * times[platform] for platform in ("wavejit", "pocl", "native")),
            times["pocl"] / times["wavejit"],
            times["wavejit"] / times["native"],
        )
        for name, times in kernels.items()
    }
    means = tuple(geometric_mean(column) for column in zip(*rows.values(), strict=True))
    print(f"| {'Kernel':16} | {' | '.join(columns)} |")
    print(f"|{'-' * 18}|" + "".join(f"{'-' * (len(column) + 1)}:|" for column in columns))
    for name, row in {**rows, "Geometric mean": means}.items():
        cells = (f"{value:{len(column)}.2f}" for value, column in zip(row, columns, strict=True))
        print(f"| {name:16} | {' | '.join(cells)} |")
    print()


def build() -> Path:
    return opencl_program()


def measure() -> Iterator[Figure]:
    program = build()
    on_wavejit(program)  # Fills the disk cache. PoCL compiles during a kernel's first run.
    runs = {
        "pocl": readings(on_pocl(program)),
        "wavejit": readings(on_wavejit(program)),
        "native": readings(on_host(program, "-n")),
    }
    kernels = {
        name: {platform: runs[platform][name] for platform in runs} for name in runs["native"]
    }
    launch = {platform: runs[platform]["launch"] for platform in ("wavejit", "pocl")}
    save("opencl", {"seconds": kernels, "launch_seconds": launch})
    (RESULTS / "opencl.svg").write_text(plot.draw(kernels, host()))
    print_table(kernels)

    gains = {name: times["pocl"] / times["wavejit"] for name, times in kernels.items()}
    worst = min(gains, key=lambda name: gains[name])
    mean = geometric_mean(gains.values())
    yield Figure("speed over PoCL's, geometric mean", mean, "x", 2 if has_avx512() else 1.5)
    yield Figure(f"time over PoCL's, at worst ({worst})", 1 / gains[worst], "x", at_most=3)
    behind = geometric_mean(times["wavejit"] / times["native"] for times in kernels.values())
    yield Figure("time over native C's, geometric mean", behind, "x")
    yield Figure("launch and wait, wavejit", 1e6 * launch["wavejit"], "us")
    yield Figure("launch and wait, PoCL", 1e6 * launch["pocl"], "us")
    yield Figure("launch and wait, over PoCL's", launch["wavejit"] / launch["pocl"], "x", at_most=2)
