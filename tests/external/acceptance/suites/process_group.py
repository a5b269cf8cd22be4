"""PyTorch 2.2's ProcessGroupNCCLTest.cpp with a process for each GPU, and 2.6's with a thread."""

from functools import partial

from acceptance import Case
from outside import case_names
from slim_torch import STACK, process_group

STACKS = (STACK,)
WORLD = 2
CHANGES = (
    process_group.NO_GPU_FAILS,
    # 2.6 has no constant for this variable, and does not read it.
    (r"c10d::TORCH_ENABLE_NCCL_HEALTH_CHECK\[0\]\.c_str\(\)", '"ENABLE_NCCL_HEALTH_CHECK"'),
    # In a world of W, rank r sends rW + j to rank j, whose sum is W * base + jW. The file expects
    # base + jW * W, which is the same only in a world of one. 2.6 corrected it.
    (r"= base \+ modifier;", "= participants * (base + rank);"),
)
REMARKS = {"testReduceScatter": "with 2.6's expected sum, since 2.2's holds only for one rank"}
# The interface that these test is gone, so their equivalents in start_failures.cpp run.
EQUIVALENTS = {
    "HealthCheckFailException": ("InvalidRankRaises",),
    "HealthCheckFailTimeout": ("MissingFirstRankTimesOut", "MissingPeerTimesOut"),
}


def run_case(source, name):
    for ending, equivalents in EQUIVALENTS.items():
        if name.endswith(ending):
            process_group.check_start_failures(*equivalents)
            return f"2.6 has no health check, so this is {' and '.join(equivalents)}"
    test = process_group.program("process-group-2.2", source, CHANGES)
    process_group.check_processes(test, name, WORLD)
    return REMARKS.get(name.split(".")[1])


def cases(folder, _stack):
    source = folder / "ProcessGroupNCCLTest.cpp"
    compiled = process_group.compiled_cases(source)
    for name in case_names(source.read_text()):
        label = f"2.2 {name.split('.')[1]}, {WORLD} processes"
        absent = "" if name in compiled else "it is compiled only with IS_NCCL_EXP"
        yield Case(label, partial(run_case, source, name), absent)
    for label, run in process_group.thread_cases():
        yield Case(label, run)
