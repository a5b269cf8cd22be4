"""Makes a `torch` package, a `python` and a `torchrun` from Debian's and the built libraries."""

import shlex
from collections.abc import Mapping
from pathlib import Path

import harness
from pytorch import sources, toolchain
from pytorch.sources import CPU_PREFIX
from pytorch.toolchain import write_if_changed

DEBIAN_PACKAGE = CPU_PREFIX / "lib/python3/dist-packages/torch"


def assemble(place: Path, rocm_headers: Path) -> None:
    """Makes site/torch, which is Debian's but for torch._C and the version of HIP."""
    site = place / "site"
    if site.exists():
        return
    replaced = "_C.*", "version.py", "__pycache__"
    kept = [path for path in DEBIAN_PACKAGE.iterdir() if not any(map(path.match, replaced))]
    hip = ".".join(map(str, toolchain.version_in(rocm_headers / "hip/hip_version.h", "HIP")))
    with sources.whole_or_absent(site) as folder:
        (folder / "torch").mkdir()
        for target in *kept, place / "lib/_C.so":
            (folder / "torch" / target.name).symlink_to(target)
        version = (DEBIAN_PACKAGE / "version.py").read_text()
        (folder / "torch/version.py").write_text(f"{version}hip = {hip!r}\n")


def write_commands(folder: Path, paths: Mapping[str, str], defaults: Mapping[str, str]) -> Path:
    """Each command puts `paths` first in its search paths, and sets the `defaults` it lacks."""
    python = (CPU_PREFIX / "bin" / "python3").resolve()
    exports = "".join(
        f'export {name}={shlex.quote(path)}"${{{name}:+:${name}}}"\n'
        for name, path in paths.items()
    )
    exports += "".join(f'export {name}="${{{name}-{text}}}"\n' for name, text in defaults.items())
    with harness.locked(folder):
        for name, arguments in ("python", ""), ("torchrun", "-m torch.distributed.run "):
            text = f'#!/bin/sh\n{exports}exec {shlex.quote(str(python))} {arguments}"$@"\n'
            write_if_changed(folder / name, text).chmod(0o755)
    return folder
