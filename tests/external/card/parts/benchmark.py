"""the HIP benchmark at large sizes, beside nvcc's build and the CPU back end; it needs nvcc"""

from pathlib import Path

import harness
from bench.benchmarks import kernels
from card import Case, Part

SCALE = 48


def make(_options):
    program = kernels.build(SCALE)
    files = {"kernels": program, "kernels.co": Path(f"{program}.co")}
    files |= {name: harness.CHECKOUT / "bench" / name for name in ("hip", "opencl", "programs")}
    files["compare.py"] = Path(__file__).parent.parent / "compare.py"
    command = ["python3", "benchmark/compare.py", str(SCALE)]
    case = Case("kernels", kernels.STACK, command, "^geometric mean", alone=True, seconds=1800)
    return Part(files, [case])
