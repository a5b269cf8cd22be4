"""rocBLAS's matrix products and Triton's attention, checked and timed"""

import re
import shutil

import clients
import harness
from bench import PROGRAMS, native
from bench.benchmarks import gemm
from card import ON_CARD, Case, Part, runtime

STACK = "rocm7"
GPUS = ("gfx90a", "gfx1100")
FIGURES = r'"(mixed|GFLOP/s)": \d'
TRITON = ("triton==3.9.0",)
# Tensile's files for the two products, by their names.
WANTED = r"(Kernels|.*_lazy_|.*_(SS|HH_HPA)_Contraction_l_Ailk_Bljk_).*({}|fallback\.dat)"


def without_own_kernels(library):
    """A product uses only code objects that are files. The rest are 180 MB, and become zeros."""
    copy = harness.cache_entry(library.name, [str(library.stat().st_mtime)])
    sections = harness.execute(["readelf", "-SW", library]).check().stdout
    start, size = re.search(r"\.hip_fatbin +\w+ +\w+ (\w+) (\w+)", sections).groups()
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with open(shutil.copyfile(library, f"{copy}.partial"), "r+b") as file:
            file.seek(int(start, 16))
            file.write(bytes(int(size, 16)))
        shutil.move(file.name, copy)
    return copy


def rocblas_files():
    files = {"gemm": gemm.rocblas_program()} | runtime.with_needed(STACK, "libroctx64.so.4")
    library = runtime.inside(STACK, f"{runtime.FOLDER}/librocblas.so.5")
    files["lib/librocblas.so.5"] = without_own_kernels(library)
    for path in (library.parent / "rocblas" / "5" / "library").iterdir():
        if re.match(WANTED.format("|".join(GPUS)), path.name):
            files[f"tensile/{path.name}"] = path
    return files


def make(_options):
    flags = ["-D__HIP_PLATFORM_AMD__", "-lamdhip64", "-lm"]
    attention = native.build("attention", [PROGRAMS / "attention.c"], flags, stack=STACK)
    part = Part(rocblas_files() | {"attention": attention}, share=1)
    for gpu in GPUS:
        code = part.files[f"{gpu}.co"] = attention.with_name(f"attention-{gpu}.co")
        command = ["python3", clients.SCRIPTS / "attention_kernel.py", gpu, code]
        env = {"PYTHONPATH": str(clients.wheels_for(STACK, TRITON))}
        needs = harness.execute(command, env=env, timeout=600, stack=STACK).check().stdout.split()
        start = [*ON_CARD, "--gpu", gpu, "--"]
        commands = {
            "attention": ["libraries/attention", f"libraries/{gpu}.co", *needs],
            "gemm": ["libraries/gemm", str(gemm.SIZE), "0", "sgemm", "mixed"],
        }
        env = {"ROCBLAS_TENSILE_LIBPATH": "libraries/tensile"}
        part.cases += [
            Case(f"{gpu} {name}", STACK, [*start, *command], FIGURES, env=env, alone=True)
            for name, command in commands.items()
        ]
    return part
