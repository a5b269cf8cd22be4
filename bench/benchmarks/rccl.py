"""a warm all-reduce between two ranks, against Open MPI's on host buffers"""

from collections.abc import Iterator

import harness
from bench import PROGRAMS, Figure, readings

STACK = "debian13"


def measure() -> Iterator[Figure]:
    source = PROGRAMS / "rccl" / "all_reduce.hip"
    program = harness.build_with_mpi(source, STACK)
    mpirun = ["mpirun", "--allow-run-as-root", "-np", "2", "--mca", "pml", "ob1"]
    command = [*harness.ON_LOOPBACK, *mpirun, "wavejit", "--gpus", "2", "--", str(program)]
    env = harness.RCCL_ON_LOOPBACK
    seconds = readings(harness.execute(command, env=env, timeout=600, stack=STACK))
    yield Figure("64 MiB, Open MPI", 1e3 * seconds["host"], "ms")
    yield Figure("64 MiB, RCCL", 1e3 * seconds["large"], "ms")
    yield Figure("RCCL against Open MPI", seconds["large"] / seconds["host"], "times", at_most=3)
    yield Figure("4 KiB, RCCL", 1e3 * seconds["small"], "ms", at_most=1)
