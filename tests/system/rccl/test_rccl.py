"""A quick sample of `./dev conformance rccl`."""

import pytest

import rccl

SIZES = (4, 4096, 300004)


@pytest.fixture
def stack(hip):
    """Debian 12 has no RCCL."""
    return "debian13" if hip.stack == "host" else hip.stack


@pytest.mark.parametrize(
    ("gpus", "layout", "transport", "protocol"),
    [(3, "each", "peer", "Simple"), (2, "one", "shm", "LL"), (2, "each", "socket", None)],
)
def test_collectives(stack, gpus, layout, transport, protocol):
    options = ["--threads", 1]
    rccl.check_collectives(
        stack, gpus, layout, transport, SIZES, protocol=protocol, options=options
    )


def test_two_hosts_under_mpirun(stack):
    rccl.check_cluster(stack)
