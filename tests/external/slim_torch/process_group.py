"""PyTorch's tests of ProcessGroupNCCL. Many pass with no GPU, so kernels are counted too."""

import functools
import re
import tempfile

from outside import case_names
from slim_torch import (
    HERE,
    RCCL_KERNEL,
    build,
    expect_kernel,
    expect_pass,
    launches,
    run,
    run_ranks,
)
from slim_torch.hipify import TORCH, hipified

FILL_KERNEL = "FillFunctor"
WITHOUT_COLLECTIVES = ("CUDAEventCache", "HIPEventCache", "testSequenceNumInit", "testBackendName")
# testAllgatherBase puts every rank's output on GPU 0, and reads it on a stream of that GPU which
# does not wait for the collective. The other cases use the rank's own GPU.
OWN_GPU = (
    r"(output_tensor_ = at::empty\(\{worldSize_, 3, 3\}), at::kCUDA",
    r"\1, tensors_[0].device()",
)
# With no GPU, a case would only log that, and pass.
NO_GPU_FAILS = (r'LOG\(INFO\)(?= << "\w+ not available)', "ADD_FAILURE()")


def own_file(name):
    return build.tree() / "test/cpp/c10d" / name


@functools.cache
def program(name, source, changes=()):
    text = hipified(source, TORCH)
    for old, new in changes:
        text, count = re.subn(old, new, text)
        assert count, f"{source} does not have {old}"
    helpers = {
        name: hipified(own_file(name), TORCH)
        for name in ("CUDATest.cu", "CUDATest.hpp", "TestUtils.hpp")
    }
    return build.googletest(name, {source.name: text, **helpers})


def compiled_cases(source):
    """Those that are not behind an #ifdef, which is how the files leave out sparse all-reduce."""
    return case_names(re.sub(r"(?ms)^#ifdef IS_NCCL\w+\nTEST.*?^#endif", "", source.read_text()))


def expect_collectives(result, name, world):
    if not name.endswith(WITHOUT_COLLECTIVES):
        expect_kernel(result, RCCL_KERNEL, world)


def check_threads(name, world):
    """2.6's own test, where each rank is a thread."""
    test = program("process-group", own_file("ProcessGroupNCCLTest.cpp"), (OWN_GPU, NO_GPU_FAILS))
    result = run(test, f"--gtest_filter={name}", gpus=world, env={"WORLD_SIZE": str(world)})
    expect_pass(result, name)
    expect_collectives(result, name, world)
    return "with each output on its rank's GPU" if name.endswith("AllgatherBase") else None


def check_processes(test, name, world):
    """2.2's test uses every GPU that it sees, so each rank sees one."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        command = "sh", "-c", 'HIP_VISIBLE_DEVICES=$RANK exec "$@"', "sh", test
        env = {"TMPFILE": f"{folder}/store"}
        result = run_ranks(world, *command, f"--gtest_filter={name}", env=env)
    expect_pass(result, name, world)
    expect_collectives(result, name, world)
    pids = [pid for each in launches(result, RCCL_KERNEL).values() for pid in each]
    assert len(pids) == len(set(pids)), f"a process used several GPUs: {result}"


def check_errors(name):
    """Its world has one rank, for which RCCL launches nothing."""
    test = program("errors", own_file("ProcessGroupNCCLErrorsTest.cpp"))
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        env = {"TMPDIR": folder, "NCCL_DEBUG": "INFO"}
        result = run(test, f"--gtest_filter={name}", gpus=1, env=env)
    expect_pass(result, name)
    assert "Init COMPLETE" in result.stdout, f"RCCL made no communicator: {result}"


def check_start_failures(*names):
    source = HERE / "start_failures.cpp"
    test = build.googletest("start-failures", {source.name: source.read_text()})
    for name in (f"StartFailures.{name}" for name in names):
        result = run(test, f"--gtest_filter={name}", gpus=2, env={"NCCL_DEBUG": "WARN"})
        expect_pass(result, name)
        expect_kernel(result, *((RCCL_KERNEL, 2) if "MissingPeer" in name else (FILL_KERNEL, 1)))


def thread_cases():
    for world in 2, 4:
        for name in compiled_cases(own_file("ProcessGroupNCCLTest.cpp")):
            label = f"2.6 {name.split('.')[1]}, {world} threads"
            yield label, functools.partial(check_threads, name, world)


def error_cases():
    """The file's other fixture skips all its cases, on any machine."""
    for name in case_names(own_file("ProcessGroupNCCLErrorsTest.cpp").read_text()):
        if name.startswith("ProcessGroupNCCLErrorsTest."):
            yield name, functools.partial(check_errors, name)
