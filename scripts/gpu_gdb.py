"""Builds Debian's gdb with AMD's debugger library, which Debian's own build leaves out.

Run by itself, it prints the program's path.
"""

import os
import tempfile
from pathlib import Path

import harness

STACK = "rocm7"
ARCHIVE = "/usr/src/gdb.tar.xz"
BUILD_SECONDS = 3600
OPTIONS = (
    "--with-amd-dbgapi",
    "--enable-targets=x86_64-linux-gnu,amdgcn-amd-amdhsa",
    "--with-system-zlib",
    "--with-system-readline",
    *(f"--without-{name}" for name in ("python", "guile", "debuginfod", "zstd")),
    *(f"--disable-{name}" for name in ("nls", "sim", "gdbserver", "tui", "werror", "unit-tests")),
    "--disable-dependency-tracking",
    "CFLAGS=-O0",
    "CXXFLAGS=-O0",
)


def build() -> Path:
    harness.install(STACK, "amd-dbgapi-dev")
    tools = "gdb-source make pkgconf bison flex libgmp-dev libmpfr-dev libreadline-dev zlib1g-dev"
    harness.install(STACK, *tools.split(), "libexpat1-dev", "xz-utils", rocm=False)
    query = ["dpkg-query", "-W", "gdb-source", "amd-dbgapi-dev"]
    gdb = harness.cache_entry("gdb", [harness.execute(query, stack=STACK).check().stdout, *OPTIONS])
    with harness.locked(gdb), tempfile.TemporaryDirectory(dir=gdb.parent) as folder:
        if not gdb.exists():
            script = f"""cd "$0" && tar -xf {ARCHIVE} && mkdir objects && cd objects &&
                ../gdb/configure "$@" && make -j{os.cpu_count()} MAKEINFO=true all-gdb"""
            command = [*harness.NICE, "sh", "-c", script, folder, *OPTIONS]
            harness.execute(command, stack=STACK, timeout=BUILD_SECONDS).check()
            Path(folder, "objects/gdb/gdb").rename(gdb)
    return gdb


if __name__ == "__main__":
    print(build())
