"""PyTorch for ROCm, built from Debian's source over its CPU build. See docs/pytorch.md."""

import harness
from pytorch import sources

STACK = sources.STACK
# Gloo would otherwise look up the host's name.
ON_LOOPBACK = {**harness.RCCL_ON_LOOPBACK, "GLOO_SOCKET_IFNAME": "lo"}
