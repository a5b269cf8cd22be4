"""Gathers what a build needs from Debian: PyTorch's source and its CPU build."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import harness

STACK = "rocm7"
# Debian 13 has PyTorch 2.6 and the Python for it, but too old a ROCm. Its root is visible in ours.
CPU_STACK = "debian13"
CPU_PREFIX = harness.CACHE / "roots" / CPU_STACK / "usr"
CPU_PACKAGES = (
    *("libtorch-dev", "python3-torch", "python3-pytest", "dpkg-dev"),
    *("pybind11-dev", "libfmt-dev", "nlohmann-json3-dev", "libgloo-dev", "libpython3-dev"),
)
PACKAGES = ("ninja-build", "iproute2", "librccl-dev", "libroctx-dev")
FETCH_SOURCE = r"""mkdir -p lists/partial
sed -n 's/^deb \(.* trixie main\)$/deb-src \1/p' /etc/apt/sources.list >sources.list
own="-o Dir::Etc::SourceList=$PWD/sources.list -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD"
apt-get -qq $own update
apt-get -qq $own source "pytorch=$1"
mv pytorch-*/ tree
rm -rf lists sources.list pytorch_* ./*.bin
cd tree
python3 tools/amd_build/build_amd.py"""
# Only PyTorch uses these. Their interfaces change under one soname, and another suite may put a
# newer PyTorch in the stack.
ALWAYS_BORROWED = ("libgloo", "libonnx", "libtensorpipe", "libdnnl", "libpthreadpool", "libcpuinfo")
# Prints NAME PATH for each library that Python, NumPy or PyTorch loads.
LIST_LIBRARIES = r"""cd /usr/lib
ldd /usr/bin/python3 python3.*/lib-dynload/*.so x86_64-linux-gnu/libtorch*.so \
    $(find python3/dist-packages/numpy python3/dist-packages/torch -name '*.cpython*.so') |
    awk '$2 == "=>" && $3 ~ /^\// { print $1, $3 }' | sort -u |
    while read -r name path; do echo "$name" "$(readlink -f "$path")"; done
echo libtorch_python.so.2.6 "$(readlink -f x86_64-linux-gnu/libtorch_python.so)"
"""


def _install() -> str:
    """Returns the version of Debian's PyTorch."""
    harness.install(CPU_STACK, *CPU_PACKAGES)
    harness.install(STACK, *PACKAGES)
    query = ["dpkg-query", "-W", "-f", "${source:Version}", "libtorch-dev"]
    return harness.execute(query, stack=CPU_STACK).check().stdout


@contextmanager
def whole_or_absent(folder: Path) -> Iterator[Path]:
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    yield partial
    partial.rename(folder)


def shell(stack: str, folder: Path, script: str, *arguments: str | Path) -> str:
    command: list[harness.Argument] = ["sh", "-ec", f'cd "$0"\n{script}', folder, *arguments]
    return harness.execute(command, timeout=1800, stack=stack).check().stdout


def _borrow_libraries(folder: Path) -> None:
    """Where both stacks have a library, ROCm needs the newer one, and PyTorch can use it.

    Other suites add libraries to the stack, with plugins that the older ones cannot load.
    """
    folder.mkdir(exist_ok=True)
    ours = harness.execute(["ldconfig", "-p"], stack=STACK).check().stdout.split()
    theirs = dict(map(str.split, shell(CPU_STACK, folder, LIST_LIBRARIES).splitlines()))
    wanted = {name for name in theirs if name not in ours or name.startswith(ALWAYS_BORROWED)}
    present = {path.name for path in folder.iterdir()}
    for name in present - wanted:
        (folder / name).unlink()
    for name in wanted - present:
        (folder / name).symlink_to(CPU_PREFIX.parent / theirs[name].lstrip("/"))


def fetch(name: str) -> Path:
    """A build's folder in the cache, with source/tree, hipified, and borrowed/."""
    version = _install()
    place = harness.CACHE / f"{name}-{version}"
    with harness.locked(place):
        if not (place / "source").exists():
            with whole_or_absent(place / "source") as folder:
                shell(CPU_STACK, folder, FETCH_SOURCE, version)
        _borrow_libraries(place / "borrowed")
    return place
