"""PyTorch's own hipify step, for files that its build leaves alone or that are not in its tree."""

import sys
import tempfile
from pathlib import Path

import harness
from slim_torch import build

RUN = """import sys
from hipify.hipify_python import hipify
_, project, file = sys.argv
result = hipify(project, output_directory=project, includes=[file], hip_clang_launch=True)[file]
print(result.hipified_path)"""
# hipify chooses its rules by a file's folder.
C10, TORCH = "c10/cuda/test/impl", "torch/test"


def hipified(source: Path, rules: str) -> str:
    with tempfile.TemporaryDirectory() as temporary:
        copy = Path(temporary, "project", rules, source.name)
        copy.parent.mkdir(parents=True)
        copy.write_text(source.read_text())
        # Its neighbours in torch/utils would hide modules of the standard library.
        Path(temporary, "hipify").symlink_to(build.tree() / "torch/utils/hipify")
        command = [sys.executable, "-c", RUN, f"{temporary}/project", str(copy)]
        result = harness.execute(command, env={"PYTHONPATH": temporary}).check()
        return Path(result.stdout.splitlines()[-1]).read_text()
