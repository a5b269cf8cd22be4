"""Adds the C library and the generated functions to the package, and makes it importable.

AMD's package has the same import name. This one therefore lives in a folder of its own, where no
file of either can overwrite the other's, and python/chooser.py stands in for it.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

SOURCE = Path(__file__).resolve().parent
FOLDER = "wavejit_rocshmem4py"


def install_library(package: Path) -> None:
    with tempfile.TemporaryDirectory() as build:
        subprocess.run(["cmake", "-S", SOURCE, "-B", build], check=True)
        subprocess.run(["cmake", "--build", build], check=True)
        subprocess.run(["cmake", "--install", build, "--prefix", package], check=True)
    # A wheel has no symbolic links, so the name that the linker looks for becomes a script.
    for link in [path for path in (package / "lib").iterdir() if path.is_symlink()]:
        target = link.readlink()
        link.unlink()
        link.write_text(f"INPUT({target})\n")


class BuildPackage(build_py):  # type: ignore[misc]
    def run(self) -> None:
        super().run()
        root = Path(self.build_lib).resolve()
        package = root / FOLDER / "rocshmem4py"
        install_library(package)
        generator = SOURCE / "python" / "generate_families.py"
        subprocess.run([sys.executable, generator, package / "_families.py"], check=True)
        shutil.copy(SOURCE / "python" / "chooser.py", root / "rocshmem4py.py")
        # Type checkers cannot follow the chooser, but they do follow this.
        (root / f"{FOLDER}.pth").write_text(f"{FOLDER}\n")


class BinaryDistribution(Distribution):  # type: ignore[misc]
    def has_ext_modules(self) -> bool:
        return True


setup(cmdclass={"build_py": BuildPackage}, distclass=BinaryDistribution)
