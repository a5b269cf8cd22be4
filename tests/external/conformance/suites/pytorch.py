"""training with PyTorch against the CPU, and its tests of ProcessGroupNCCL and of assertions"""

from functools import partial

import clients
import harness
import outside
import rocshmem
import shmem
import slim_torch
from acceptance.suites import device_assertions, rocshmem4py
from acceptance.suites import process_group as acceptance_process_group
from conformance import Case
from pytorch import build, sources, toolchain
from slim_torch import RCCL_KERNEL, assertions, expect_kernel, process_group

STACKS = (slim_torch.STACK,)
ACCEPTANCE = {
    "process-group": acceptance_process_group,
    "device-assertions": device_assertions,
    "rocshmem4py": rocshmem4py,
}

TRANSFORMERS = ("transformers==4.57.1",)
# Each model's weights, and words in the name of a kernel that its backward pass must launch.
MODELS = {
    "resnet18": (None, "max_pool_backward"),
    "distilgpt2": ("distilbert/distilgpt2", "embedding_backward"),
}
PRECISIONS = ("float32", "float16", "bfloat16")
# On gfx90a, MIOpen would do float16's backward pass in bfloat16, which shrinks the gradients.
PLAIN_FLOAT16 = {"MIOPEN_DEBUG_CONVOLUTION_ATTRIB_FP16_ALT_IMPL": "0"}
TRAINING_SECONDS = 1800


def torchrun(ranks, *command, env=None, timeout=600):
    launcher = build.commands() / "torchrun", "--nproc-per-node", ranks
    return slim_torch.run(*launcher, *command, gpus=ranks, env=env, timeout=timeout).check()


def train(model, precision, ranks):
    weights, kernel = MODELS[model]
    folder = [clients.weights_of(weights).parent] if weights else []
    wheels = clients.wheels_for(sources.CPU_STACK, TRANSFORMERS)
    env = {"PYTHONPATH": str(wheels), **clients.ENV, **PLAIN_FLOAT16}
    command = clients.SCRIPTS / "with_pytorch.py", model, precision, *folder
    if ranks > 1:
        result = torchrun(ranks, *command, env=env, timeout=TRAINING_SECONDS)
    else:
        python = build.commands() / "python"
        result = slim_torch.run(python, *command, gpus=1, env=env, timeout=TRAINING_SECONDS).check()
    assert all(f"rank {rank} matches the host's\n" in result.stdout for rank in range(ranks)), (
        result
    )
    expect_kernel(result, kernel, ranks, times=3)
    if ranks > 1:
        expect_kernel(result, RCCL_KERNEL, ranks, times=3)


def example():
    result = torchrun(2, harness.CHECKOUT / "examples" / "torch_distributed.py")
    for rank in range(2):
        assert f"rank {rank} on cuda:{rank}: the results are right\n" in result.stdout, result
    expect_kernel(result, RCCL_KERNEL, 2)


def python_calls(function, ranks, kernel, times=1):
    env = {"PYTHONPATH": str(rocshmem.site(slim_torch.STACK))}
    result = torchrun(ranks, clients.SCRIPTS / "torch_calls.py", function, env=env)
    assert all(f"rank {rank} passed\n" in result.stdout for rank in range(ranks)), result
    expect_kernel(result, kernel, ranks, times)


def c_under_torchrun():
    program = shmem.c_program("host_calls", slim_torch.STACK)
    shmem.expect_passes([torchrun(2, "--no-python", program)], 2)


def tidy(source):
    place = build.place()
    toolchain.tidy(source, [*build.flags(place), *toolchain.python_flags(place)])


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
    for model in MODELS:
        for precision in PRECISIONS:
            yield f"training: {model}, {precision}", partial(train, model, precision, 1)
        yield f"training: {model}, DDP on 2 GPUs", partial(train, model, "float32", 2)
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
    for source in sorted([*build.HERE.glob("*.cpp"), *slim_torch.HERE.glob("*.cpp")]):
        yield f"clang-tidy: {source.name}", partial(tidy, source)
    yield from with_acceptance_programs(stack)


def on_full_build(check, _timeout):
    """Each run has a limit of its own."""
    with slim_torch.loading(build):
        check()


def cases(stack, _seed):
    return [Case(name, partial(on_full_build, check)) for name, check in checks(stack)]
