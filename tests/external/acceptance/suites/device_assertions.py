"""PyTorch's test that an assertion in one process leaves another on the same GPU working."""

from acceptance import Case
from slim_torch import STACK, assertions
from slim_torch.hipify import C10, hipified

STACKS = (STACK,)


def cases(folder, _stack):
    source = folder / "device_assertions_2_processes.cu"
    return [Case("from_2_processes", lambda: assertions.check_two_processes(hipified(source, C10)))]
