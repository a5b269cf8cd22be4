"""Runs the rocSHMEM programs of this folder, for `./dev test` and `./dev conformance shmem`."""

import re
from pathlib import Path

import harness
import rocshmem

HERE = Path(__file__).parent
HALO = harness.CHECKOUT / "examples" / "halo" / "halo_exchange.hip"
# The way, and what each of two PEs must say as it ends with status 1.
FAILURES = {
    "before start-up": "rocshmem_barrier_all: rocSHMEM has not been started",
    "bad PE": "rocshmem_int_p: PE 2 is out of range: the PEs are 0 to 1",
    "outside the heap": r"rocshmem_putmem: the 4 bytes at 0x\w+ are outside the symmetric heap",
    "double free": r"rocshmem_free: 0x\w+ is not allocated: a double free",
    "use after free": "rocshmem_int_g: the 4 bytes .* a use after free",
    "different sizes": r"rocshmem_malloc: the arguments differ between PEs: 10\d bytes .* but 10\d",
}
# Variables, and what a process that is given them must say.
BAD_STARTS = {
    "ROCSHMEM_HEAP_SIZE=lots": "ROCSHMEM_HEAP_SIZE is 'lots'",
    "ROCSHMEM_HEAP_SIZE=1000G": "the GPU has no room",
    "RANK=2 WORLD_SIZE=2": "PE 2 is out of range",
    "RANK=0 WORLD_SIZE=4 LOCAL_WORLD_SIZE=2": "this library is for one node",
    "RANK=0 WORLD_SIZE=2 ROCSHMEM_BOOTSTRAP_TIMEOUT=0": "PE 1 did not start",
    "RANK=1 WORLD_SIZE=2 ROCSHMEM_BOOTSTRAP_TIMEOUT=0": "PE 0 did not start",
}


def c_program(name, stack):
    return rocshmem.build_c(HERE / f"{name}.c", stack)


def kernels(stack):
    return rocshmem.build_hip(HERE / "kernel_calls.hip", stack)


def python_env(stack):
    return {"PYTHONPATH": str(rocshmem.site(stack)), "ROCSHMEM_HEAP_SIZE": str(1 << 20)}


def run(stack, pes, *command, gpus=None, options=(), env=None, timeout=120):
    options = ["--gpus", gpus or pes, *options]
    return harness.run_ranks(pes, *command, options=options, env=env, timeout=timeout, stack=stack)


def expect_passes(results, pes):
    report = "\n".join(map(str, results))
    assert not any(result.returncode for result in results), report
    output = "".join(result.stdout for result in results)
    passed = re.findall(rf"PE (\d+) of {pes} passed [1-9]\d* checks", output)
    assert sorted(map(int, passed)) == list(range(pes)), report


def expect_failure(result, pattern, status=1):
    assert result.returncode == status, result
    assert re.search(f"^rocshmem: .*{pattern}", result.stderr, re.MULTILINE), result


def check_c(stack, pes, **how):
    expect_passes(run(stack, pes, c_program("host_calls", stack), **how), pes)


def check_unique_id(stack, pes):
    program = c_program("host_calls", stack)
    expect_passes([harness.run(program, pes, options=["--gpus", 2], stack=stack)], pes)


def check_kernels(stack, pes, **how):
    expect_passes(run(stack, pes, kernels(stack), **how), pes)


def check_cxx(stack, pes, **how):
    results = run(stack, pes, rocshmem.build_hip(HERE / "cxx_calls.hip", stack), **how)
    expect_passes(results, pes)
    for result in results:
        assert "on the host: 3 puts, 0 gets, 0 accesses to one element, 1 barriers" in result.stdout
        assert "rocshmem:" not in result.stderr, result


def check_warnings(stack):
    """One more than each of AMD's pools holds, unless its variable is raised."""
    program = rocshmem.build_hip(HERE / "cxx_calls.hip", stack)
    needed = {"CONTEXTS": "33", "TEAMS": "41", "HOST_CONTEXTS": "2"}
    result = harness.run(program, "beyond", stack=stack).check()
    warned = re.findall(r"may need (\d+) .* ROCSHMEM_MAX_NUM_(\w+) is raised", result.stderr)
    assert warned == [(count, name) for name, count in needed.items()], result
    env = {f"ROCSHMEM_MAX_NUM_{name}": count for name, count in needed.items()}
    assert "rocshmem:" not in harness.run(program, "beyond", env=env, stack=stack).check().stderr


def run_python(stack, pes, function, **how):
    command = rocshmem.PYTHON, HERE / "python_calls.py", function
    return run(stack, pes, *command, env=python_env(stack), **how)


def check_python(stack, pes, **how):
    expect_passes(run_python(stack, pes, "everything", **how), pes)


def check_halo(stack, pes, **how):
    for pe, result in enumerate(run(stack, pes, rocshmem.build_hip(HALO, stack), **how)):
        assert result.check().stdout == f"PE {pe} of {pes}: the strip matches the host's\n"


def check_failure(stack, way):
    for result in run(stack, 2, c_program("failures", stack), way):
        expect_failure(result, FAILURES[way])


def check_exhaustion(stack):
    for result in run(stack, 2, c_program("failures", stack), "exhausted"):
        expect_failure(result, "rocshmem_malloc: the symmetric heap is exhausted", status=7)


def check_bad_start(stack, variables):
    result = harness.run("env", *variables.split(), c_program("failures", stack), stack=stack)
    expect_failure(result, BAD_STARTS[variables])


def check_different_heaps(stack):
    command = "sh", "-c", 'ROCSHMEM_HEAP_SIZE=$((RANK + 1))M "$0"', c_program("failures", stack)
    for result in run(stack, 2, *command):
        expect_failure(result, "ROCSHMEM_HEAP_SIZE is 1048576 on PE 0, and 2097152 on PE 1")


def check_global_exit(stack):
    results = run(stack, 3, c_program("failures", stack), "global exit")
    assert [result.returncode for result in results] == [42] * 3, results


def check_death(stack, program):
    """The last PE is killed, while the others wait for it."""
    *survivors, victim = run(stack, 3, program, "death", timeout=60)
    assert victim.returncode == 128 + 9, victim
    for result in survivors:
        expect_failure(result, "PE 2 has died")


def check_death_in_python(stack):
    *survivors, victim = run_python(stack, 4, "death", timeout=60)
    assert victim.returncode == 128 + 9, victim
    for result in survivors:
        assert "passed 2 checks" in result.check().stdout, result


def check_kernel_failures(stack):
    result = harness.run(kernels(stack), "bad PE", stack=stack)
    expect_failure(result, "rocshmem_int_p, in a kernel: PE 70 is out of range")
    result = harness.run("stdbuf", "-oL", kernels(stack), "before start-up", stack=stack)
    assert result.returncode, result
    assert "rocshmem_int_p, in a kernel: rocSHMEM has not been started" in result.stdout, result


def check_gives_way(stack, folder):
    """To another package of the same name, wherever that is on the path."""
    (folder / "rocshmem4py").mkdir()
    (folder / "rocshmem4py" / "__init__.py").write_text("whose = 'theirs'\n")
    site = rocshmem.site(stack)
    assert not (site / "rocshmem4py").exists()
    own = site / "wavejit_rocshmem4py"
    for path in f"{site}:{folder}", f"{folder}:{site}", f"{site}:{own}:{folder}":
        command = [rocshmem.PYTHON, "-c", "from rocshmem4py import whose; print(whose)"]
        result = harness.execute(command, env={"PYTHONPATH": path}, stack=stack)
        assert result.check().stdout == "theirs\n"
