"""PyTorch's own tests of ProcessGroupNCCL and device-side assertions, and torch from Python"""

from functools import partial

import harness
import outside
import pytorch
import rocshmem
import shmem
import slim_torch
from acceptance.suites import device_assertions, rocshmem4py
from acceptance.suites import process_group as acceptance_process_group
from conformance import Case
from slim_torch import RCCL_KERNEL, assertions, expect_kernel, process_group

STACKS = (slim_torch.STACK,)
ACCEPTANCE = {
    "process-group": acceptance_process_group,
    "device-assertions": device_assertions,
    "rocshmem4py": rocshmem4py,
}


def torchrun(ranks, *command, env=None):
    launcher = pytorch.commands() / "torchrun", "--nproc-per-node", ranks
    return slim_torch.run(*launcher, *command, gpus=ranks, env=env).check()


def example():
    result = torchrun(2, harness.CHECKOUT / "examples" / "torch_distributed.py")
    for rank in range(2):
        assert f"rank {rank} on cuda:{rank}: the results are right\n" in result.stdout, result
    expect_kernel(result, RCCL_KERNEL, 2)


def python_calls(function, ranks, kernel, times=1):
    env = {"PYTHONPATH": str(rocshmem.site(slim_torch.STACK))}
    result = torchrun(ranks, slim_torch.HERE / "python_calls.py", function, env=env)
    assert all(f"rank {rank} passed\n" in result.stdout for rank in range(ranks)), result
    expect_kernel(result, kernel, ranks, times)


def c_under_torchrun():
    program = shmem.c_program("host_calls", slim_torch.STACK)
    shmem.expect_passes([torchrun(2, "--no-python", program)], 2)


def with_acceptance_programs(stack):
    """The outside programs if they are at hand, and otherwise PyTorch 2.6's own two."""
    if outside.FOLDER.is_dir():
        for name, suite in ACCEPTANCE.items():
            for case in suite.cases(outside.FOLDER, stack):
                if not case.not_applicable:
                    yield f"{name}: {case.name}", case.run
    else:
        yield from process_group.thread_cases()
        text = assertions.own_files()[assertions.FORKING].read_text()
        yield f"assertions: {assertions.FORKING}", partial(assertions.check_two_processes, text)


def checks(stack):
    for name in sorted(assertions.own_files().keys() - {assertions.FORKING}):
        yield f"assertions: {name}", partial(assertions.check_one_process, name)
    yield from process_group.error_cases()
    yield "Python: the example", example
    yield "Python: tensors", partial(python_calls, "tensors", 2, process_group.FILL_KERNEL)
    yield "Python: collectives", partial(python_calls, "collectives", 2, RCCL_KERNEL, times=5)
    for pes in 1, 2, 4:
        run = partial(python_calls, "symmetric_tensors", pes, "rocshmemx_collective_kernel")
        yield f"rocSHMEM: tensors under torchrun, {pes} PEs", run
    yield "rocSHMEM: C under torchrun", c_under_torchrun
    for folder in pytorch.build.HERE, slim_torch.HERE:
        for source in sorted(folder.glob("*.cpp")):
            yield f"clang-tidy: {source.name}", partial(pytorch.build.tidy, source)
    yield from with_acceptance_programs(stack)


def cases(stack, _seed):
    # Each run has a limit of its own.
    return [Case(name, lambda _timeout, run=run: run()) for name, run in checks(stack)]
