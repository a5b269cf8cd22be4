"""OpenMP and OpenACC from GCC, in C and Fortran, and OpenMP from clang, against a serial build"""

import re
import tempfile
from functools import partial
from pathlib import Path

import clients
import harness
from conformance import Case

STACKS = ("debian13",)
PACKAGES = """gcc-14-offload-amdgcn libgomp-plugin-amdgcn1 gfortran-14 clang-19 clang-tools-19
    lld-19 libomp-19-dev"""
GCC = "-foffload=amdgcn-amdhsa -foffload-options=amdgcn-amdhsa=-march={gpu}"
GFORTRAN = f"{GCC} -foffload-options=-lgfortran -foffload-options=-lm"
CLANG = """--offload-arch={gpu} --rocm-device-lib-path=/usr/lib/llvm-17/lib/clang/17/amdgcn/bitcode
    -Wl,-rpath,/usr/lib/llvm-19/lib"""
# Each source has this many regions to offload, as its loops run.
LAUNCHES = {"offload.c": 10, "offload.f90": 3}
BUILDS = (
    ("gcc-14", "offload.c", "-fopenmp", GCC),
    ("gcc-14", "offload.c", "-fopenacc", GCC),
    ("gfortran-14", "offload.f90", "-fopenmp", GFORTRAN),
    ("gfortran-14", "offload.f90", "-fopenacc", GFORTRAN),
    ("clang-19", "offload.c", "-fopenmp", CLANG),
)
GPUS = ("gfx90a", "gfx1100")
# How each compiler names the kernel of a region.
REGION = r"dispatch .* name=.*(omp_fn|__omp_offloading)"


def check(stack, compiler, source, flags, gpu, timeout):
    harness.install(stack, *PACKAGES.split())
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        serial, offloading = Path(folder, "serial"), Path(folder, "offloading")
        for program, options in (serial, []), (offloading, flags.format(gpu=gpu).split()):
            command = [compiler, "-O2", *options, clients.SCRIPTS / source, "-o", program]
            harness.execute(command, stack=stack, timeout=harness.COMPILE_SECONDS).check()
        expected = harness.execute([serial], stack=stack).check().stdout
        options = ["--require-kernels", "--plugin", "logging"]  # The GPU follows the program.
        result = harness.run(offloading, options=options, stack=stack, timeout=timeout).check()
    assert expected and result.stdout == expected, result
    assert len(re.findall(REGION, result.stderr)) == LAUNCHES[source], result


def cases(stack, _seed):
    for compiler, source, model, flags in BUILDS:
        for gpu in GPUS:
            run = partial(check, stack, compiler, source, f"{model} {flags}", gpu)
            yield Case(f"{compiler} {model}, {gpu}", run)
