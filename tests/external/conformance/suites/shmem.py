"""the rocSHMEM library and rocshmem4py, from C, kernels and Python, on 1, 2 and 4 PEs"""

import re
import tempfile
from functools import partial
from pathlib import Path

import harness
import rocshmem
import shmem
from conformance import Case

STACKS = ("rocm7", "debian13", "host")
PROGRAMS = {
    "from C": shmem.check_c,
    "from kernels": shmem.check_kernels,
    "from C++": shmem.check_cxx,
    "from Python": shmem.check_python,
    "halo exchange": shmem.check_halo,
}
MPIRUN = ("mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1")


def under_mpirun(stack, pes, python):
    harness.install(stack, "openmpi-bin", "iproute2", "python3-mpi4py", rocm=False)
    program = [rocshmem.PYTHON, shmem.HERE / "python_calls.py", "with_mpi"]
    program = program if python else [shmem.c_program("host_calls", stack)]
    command = [*harness.ON_LOOPBACK, *MPIRUN, "-np", pes, "wavejit", "--gpus", pes, "--", *program]
    shmem.expect_passes([harness.execute(command, env=shmem.python_env(stack), stack=stack)], pes)


def from_communicators(stack):
    harness.install(stack, "openmpi-bin", "libopenmpi-dev", "iproute2", rocm=False)
    flags = [*rocshmem.flags(stack), "-lamdhip64", *harness.mpi_flags(stack)]
    program = harness.build_host(shmem.HERE / "with_mpi.cpp", *flags, stack=stack)
    command = [*harness.ON_LOOPBACK, *MPIRUN, "-np", 4, "wavejit", "--", program]
    result = harness.execute(command, stack=stack).check()
    expected = [f"rank {rank} was PE {rank // 2} of 2" for rank in range(4)]
    assert sorted(result.stdout.splitlines()) == expected, result


def several_units(stack, *options):
    source = shmem.HERE / "units.hip"
    headers = [flag for flag in rocshmem.flags(stack) if flag.startswith("-I")]
    module = harness.build_hip(source, "-DOTHER_UNIT", "--genco", *headers, stack=stack)
    other = harness.build_hip(source, "-DOTHER_UNIT", "-c", *options, *headers, stack=stack)
    # hipcc tells an object by its name.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        (Path(folder) / "other.o").symlink_to(other)
        first = harness.build_hip(source, "-c", *options, *headers, stack=stack)
        (Path(folder) / "main.o").symlink_to(first)
        objects = sorted(Path(folder).iterdir())
        link = ["hipcc", f"--offload-arch={harness.DEFAULT_GPU}", *options, *objects]
        link += [*rocshmem.flags(stack), "-o", f"{folder}/units"]
        harness.execute(link, timeout=harness.COMPILE_SECONDS, stack=stack).check()
        shmem.expect_passes(shmem.run(stack, 2, f"{folder}/units", module), 2)


def on_another_gpu(stack, gpu):
    """With the library as it is built by default, for every GPU."""
    source, flags = shmem.HERE / "kernel_calls.hip", rocshmem.flags(stack, gpus="")
    program = harness.build_hip(source, "-O3", *flags, gpu=gpu, stack=stack)
    shmem.expect_passes(shmem.run(stack, 2, program, options=["--gpu", gpu]), 2)


def gives_way(stack):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shmem.check_gives_way(stack, Path(folder))


def is_typed(stack):
    """As installed in an environment, where a type checker must see the generated functions too."""
    harness.install(stack, "mypy", rocm=False)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        harness.execute(
            [rocshmem.PYTHON, "-m", "venv", "--without-pip", folder], stack=stack
        ).check()
        (packages,) = Path(folder).glob("lib/*/site-packages")
        for each in rocshmem.site(stack).iterdir():
            (packages / each.name).symlink_to(each)
        text = "import rocshmem4py as r\nreveal_type(r.rocshmem_float_g(r.SymmetricBuffer(4), 0))"
        options = ["--strict", "--cache-dir=/dev/null", f"--python-executable={folder}/bin/python"]
        command = ["mypy", "--config-file=", *options, "-c", text]
        result = harness.execute(command, stack=stack).check()
    assert re.search(r'Revealed type is "(builtins\.)?float"', result.stdout), result


def checks(stack):
    for name, check in PROGRAMS.items():
        for pes in 1, 2, 4:
            yield f"{name}, {pes} PEs", partial(check, stack, pes)
        yield (
            f"{name}, 3 PEs on one GPU",
            partial(check, stack, 3, gpus=1, options=["--threads", 1]),
        )
    for engine, env in harness.ENGINES.items():
        options = ["--engine", env["WAVEJIT_ENGINE"], *["--disable", "llvm"] * (engine == "quick")]
        yield f"from kernels, {engine}", partial(shmem.check_kernels, stack, 2, options=options)
    for gpu in ("gfx942", "gfx1100") if stack == "rocm7" else ("gfx1030",):
        yield f"from kernels, {gpu}", partial(on_another_gpu, stack, gpu)
    yield "AMD's limits", partial(shmem.check_warnings, stack)
    yield "several units and a module", partial(several_units, stack)
    for pes in 1, 2, 4:
        yield f"from a unique id, {pes} PEs", partial(shmem.check_unique_id, stack, pes)
    if stack != "host":
        # Debian 12's hipcc gives relocatable code to a linker that is too old to read it.
        yield "relocatable device code", partial(several_units, stack, "-fgpu-rdc")
        yield "from C under mpirun", partial(under_mpirun, stack, 4, python=False)
        yield "from mpi4py under mpirun", partial(under_mpirun, stack, 2, python=True)
        yield "from MPI communicators", partial(from_communicators, stack)
        yield "the package is typed", partial(is_typed, stack)
    yield "the package gives way to AMD's", partial(gives_way, stack)


def failures(stack):
    for way in shmem.FAILURES:
        yield way, partial(shmem.check_failure, stack, way)
    for variables in shmem.BAD_STARTS:
        yield variables, partial(shmem.check_bad_start, stack, variables)
    yield "exhausted heap", partial(shmem.check_exhaustion, stack)
    yield "different heaps", partial(shmem.check_different_heaps, stack)
    yield "mistakes in kernels", partial(shmem.check_kernel_failures, stack)
    yield "global exit", partial(shmem.check_global_exit, stack)
    yield "death, in C", lambda: shmem.check_death(stack, shmem.c_program("failures", stack))
    yield "death, in a kernel", lambda: shmem.check_death(stack, shmem.kernels(stack))
    yield "death, in Python", partial(shmem.check_death_in_python, stack)


def cases(stack, _seed):
    # Each run has a limit of its own.
    named = [*checks(stack), *((f"failing: {name}", run) for name, run in failures(stack))]
    return [Case(name, lambda _timeout, run=run: run()) for name, run in named]
