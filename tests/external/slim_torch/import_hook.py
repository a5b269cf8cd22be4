"""Installed as sitecustomize.py. It joins the slim libtorch_hip to Debian's torch."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


def bindings() -> Any:
    return importlib.import_module("_wavejit_torch")


def add_cuda() -> None:
    core: Any = sys.modules["torch._C"]
    bindings().add_cuda(core)
    vars(importlib.import_module("torch.version"))["hip"] = bindings().hip_version
    # torch.cuda imports these if it has streams. They fail by name when used.
    for name in "_CUDAGraph", "_graph_pool_handle":
        setattr(core, name, importlib.import_module("torch._utils")._dummy_type(name))


def add_nccl() -> None:
    distributed: Any = sys.modules["torch._C._distributed_c10d"]
    bindings().add_nccl(distributed)
    construct = distributed.TCPStore.__init__

    # Debian's build has no libuv, and torchrun has no way to ask for the other server.
    def without_libuv(*arguments: object, **options: object) -> None:
        construct(*arguments, **{**options, "use_libuv": False})

    distributed.TCPStore.__init__ = without_libuv


# torch._C looks for a GPU library only once, so it must find this one loaded.
BEFORE: dict[str, Callable[[], object]] = {
    "torch._C": bindings,
    "torch.cuda": add_cuda,
    "torch.distributed.distributed_c10d": add_nccl,
}


class Hook:
    """A finder that finds nothing."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in BEFORE:
            BEFORE.pop(name)()


sys.meta_path.insert(0, Hook())
