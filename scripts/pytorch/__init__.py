"""PyTorch's own HIP layers, built from Debian's source over its CPU build. See docs/pytorch.md."""

import shlex
from pathlib import Path

import harness
from pytorch import build, sources

STACK = sources.STACK
# Gloo would otherwise look up the host's name.
ON_LOOPBACK = {**harness.RCCL_ON_LOOPBACK, "GLOO_SOCKET_IFNAME": "lo"}


def environment() -> dict[str, str]:
    """For programs that are linked with the libraries."""
    return {"LD_LIBRARY_PATH": f"{build.libraries()}:{build.place() / 'borrowed'}"}


def commands() -> Path:
    """A folder with a python and a torchrun that have the slim PyTorch. They run in STACK."""
    folder = build.place() / "bin"
    python = (sources.CPU_PREFIX / "bin" / "python3").resolve()
    paths = {**environment(), "PYTHONPATH": str(build.python_module())}
    exports = "".join(
        f'export {name}={shlex.quote(path)}"${{{name}:+:${name}}}"\n'
        for name, path in paths.items()
    )
    with harness.locked(folder):
        for name, arguments in ("python", ""), ("torchrun", "-m torch.distributed.run "):
            text = f'#!/bin/sh\n{exports}exec {shlex.quote(str(python))} {arguments}"$@"\n'
            build.write_if_changed(folder / name, text).chmod(0o755)
    return folder
