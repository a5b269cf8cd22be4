"""Runs real RCCL, and makes sure from its own log that it took the way that was asked for."""

import re
from pathlib import Path

import harness

COLLECTIVES = (
    "all-reduce",
    "broadcast",
    "reduce",
    "all-gather",
    "reduce-scatter",
    "all-to-all",
    "send-receive",
)
# The variables that force a transport, and its name in the log.
TRANSPORTS = {
    "peer": ({}, "P2P"),
    "shm": ({"NCCL_P2P_DISABLE": "1"}, "SHM"),
    "socket": ({"NCCL_P2P_DISABLE": "1", "NCCL_SHM_DISABLE": "1"}, "NET"),
}
LAYOUTS = {"each": "a process each", "one": "one process"}
CLUSTER = harness.CHECKOUT / "examples" / "cluster"


def transports_in(log):
    return set(re.findall(r" via (P2P|SHM|NET)\b", log))


def build_collectives(stack, gpu=harness.DEFAULT_GPU):
    harness.install(stack, "librccl-dev")
    source = Path(__file__).parent / "collectives.hip"
    return harness.build_hip(source, "-O3", "-lrccl", gpu=gpu, stack=stack)


def check_collectives(
    stack,
    gpus,
    layout,
    transport,
    sizes,
    *,
    gpu=harness.DEFAULT_GPU,
    protocol=None,
    options=(),
    env=None,
    timeout=300,
):
    forcing, logged = TRANSPORTS[transport]
    env = {**harness.RCCL_ON_LOOPBACK, **forcing, "NCCL_DEBUG": "INFO", **(env or {})}
    if protocol:
        env |= {"NCCL_PROTO": protocol, "NCCL_DEBUG_SUBSYS": "INIT,ENV"}
    arguments = [gpus, layout, ",".join(map(str, sizes))]
    options = ["--gpu", gpu, "--gpus", gpus, *options]
    result = harness.run(
        build_collectives(stack, gpu),
        *arguments,
        options=options,
        env=env,
        timeout=timeout,
        stack=stack,
    ).check()
    # The ranks' lines mix with RCCL's, which may be cut anywhere.
    right = set(re.findall(r"rank (\d): (\S+) is right\n", result.stdout))
    assert right == {(str(rank), name) for rank in range(gpus) for name in COLLECTIVES}, result
    assert transports_in(result.stdout) == {logged}, result
    assert not protocol or f"NCCL_PROTO set by environment to {protocol}" in result.stdout, result
    assert "wavejit:" not in result.stderr.replace("wavejit: 0 findings", ""), result


def check_cluster(stack, timeout=300):
    """The example: two hosts with two GPUs each."""
    program = harness.build_with_mpi(CLUSTER / "all_reduce.hip", stack)
    command = [CLUSTER / "two-hosts.sh", "-np", 4, "wavejit", "--gpus", 2, "--", program]
    env = {"NCCL_DEBUG": "INFO"}
    result = harness.execute(command, env=env, timeout=timeout, stack=stack).check()
    ranks = re.findall(r"rank \d on (host-.), GPU (\S+): the sums are right\n", result.stdout)
    assert len(set(ranks)) == 4 and {host for host, _ in ranks} == {"host-a", "host-b"}, result
    # Peers on one host can open each other's memory only if they share a daemon.
    assert transports_in(result.stdout) == {"P2P", "NET"}, result
