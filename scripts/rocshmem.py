"""Installs shmem/ with pip, as its users do, and builds programs against the library in it."""

import functools
import hashlib
import shutil
import tempfile
from pathlib import Path

import harness

SOURCE = harness.CHECKOUT / "shmem"
PYTHON = "/usr/bin/python3"
BUILD_PACKAGES = ("cmake", "make", "python3-pip", "python3-setuptools", "python3-wheel")
LEFT_BY_BUILDS = ("build", "*.egg-info", "__pycache__")


@functools.cache
def site(stack: str, gpus: str = harness.DEFAULT_GPU) -> Path:
    """A folder for PYTHONPATH. With no `gpus`, the build chooses them."""
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:
        copy = Path(temporary) / "shmem"
        shutil.copytree(SOURCE, copy, ignore=shutil.ignore_patterns(*LEFT_BY_BUILDS))
        files = sorted(path for path in copy.rglob("*") if path.is_file())
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
        folder = harness.cache_entry("site", [harness.compiler_identity(stack), gpus, digest])
        with harness.locked(folder):
            if not folder.exists():
                harness.install(stack, *BUILD_PACKAGES, rocm=False)
                partial = folder.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                pip = [
                    *harness.NICE,
                    PYTHON,
                    "-m",
                    "pip",
                    "install",
                    "--no-index",
                    "--no-build-isolation",
                ]
                harness.execute(
                    [*pip, "--no-compile", "--target", partial, copy],
                    env={"WAVEJIT_SHMEM_GPUS": gpus},
                    timeout=harness.COMPILE_SECONDS,
                    stack=stack,
                ).check()
                partial.rename(folder)
    return folder


def flags(stack: str, gpus: str = harness.DEFAULT_GPU) -> list[str]:
    """They hold a digest of the library, so programs that use them are rebuilt with it."""
    prefix = site(stack, gpus) / "wavejit_rocshmem4py" / "rocshmem4py"
    query = ["pkgconf", "--cflags", "--libs", str(prefix / "lib/pkgconfig/wavejit-shmem.pc")]
    return harness.execute(query).check().stdout.split()


def build_c(source: Path, stack: str) -> Path:
    options = ["-O1", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-pthread"]
    return harness.build_host(source, *options, *flags(stack), "-lamdhip64", stack=stack)


def build_hip(source: Path, stack: str, *options: str) -> Path:
    return harness.build_hip(source, "-O3", *options, *flags(stack), stack=stack)
