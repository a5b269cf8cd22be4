"""one OpenCL source on wavejit and on PoCL, beside native vector C"""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from bench import RESULTS, Figure, has_avx512, host, plot, readings, save
from bench.comparison import against_native, print_table, ratios
from bench.platforms import on_host, on_pocl, on_wavejit, opencl_program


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
    best = readings(on_host(program, "-b"))
    save("opencl", {"seconds": kernels, "best_seconds": best, "launch_seconds": launch})
    (RESULTS / "opencl.svg").write_text(plot.draw(kernels, host()))
    ours = {name: runs["wavejit"][name] for name in kernels}
    pocl = {name: runs["pocl"][name] for name in kernels}
    gains = ratios(pocl, ours)
    print_table(
        {"wavejit": ours, "PoCL": pocl, "Native": runs["native"], "Best": best},
        {"PoCL / wavejit": gains, "wavejit / native": ratios(ours, runs["native"])},
    )

    worst = min(gains, key=lambda name: gains[name])
    mean = geometric_mean(gains.values())
    yield Figure("speed over PoCL's, geometric mean", mean, "x", 2 if has_avx512() else 1.5)
    yield Figure(f"time over PoCL's, at worst ({worst})", 1 / gains[worst], "x", at_most=3)
    yield from against_native("over native", ours, runs["native"])
    yield Figure("launch and wait, wavejit", 1e6 * launch["wavejit"], "us")
    yield Figure("launch and wait, PoCL", 1e6 * launch["pocl"], "us")
    yield Figure("launch and wait, over PoCL's", launch["wavejit"] / launch["pocl"], "x", at_most=2)
