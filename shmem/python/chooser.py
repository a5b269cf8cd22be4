"""Installed as rocshmem4py.py. It gives way to AMD's package if that is anywhere on the path, and
otherwise to wavejit's. In one folder, Python itself prefers a package to a module.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path

OWN_FOLDER = "wavejit_rocshmem4py"


def choose() -> ModuleSpec:
    others = [folder for folder in sys.path if Path(folder).name != OWN_FOLDER]
    for folder in [*others, str(Path(__file__).parent / OWN_FOLDER)]:
        spec = PathFinder.find_spec(__name__, [folder])
        if spec and spec.origin and spec.submodule_search_locations:
            return spec
    raise ImportError(f"wavejit-rocshmem4py is damaged: the folder {OWN_FOLDER} is missing")


def load(spec: ModuleSpec) -> None:
    assert spec.loader
    sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


load(choose())
