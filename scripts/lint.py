"""Runs each formatter and linter over the files that are its business."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, CACHE, CHECKOUT, DEFAULT_GPU, MPI_HEADERS, install, locked

Command = list[str]

HIP_FLAGS = [
    "-x",
    "hip",
    "-std=c++17",
    "--cuda-host-only",
    f"--offload-arch={DEFAULT_GPU}",
    "-nogpulib",
    "--rocm-path=/usr",
]
SHMEM_HEADERS = f"-I{CHECKOUT / 'shmem' / 'include'}"
WORKLOADS = ("bench/opencl/", "bench/hip/", "bench/images/", "tests/external/clients/")
SHMEM_USERS = ("shmem/", "tests/system/shmem/", "examples/halo/", "bench/programs/symmetric_put.c")


def tracked_files() -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=CHECKOUT, text=True).splitlines()
    return [name for name in names if (CHECKOUT / name).is_file()]


def over(command: Command, files: list[str], *suffixes: str) -> list[Command]:
    chosen = [name for name in files if name.endswith(suffixes)]
    return [command + chosen] if chosen else []


def clang_format(files: list[str], fix: bool) -> list[Command]:
    mode = ["-i"] if fix else ["--dry-run", "--Werror"]
    return over(["clang-format-19", *mode], files, ".c", ".h", ".hip", ".cpp", ".hpp", ".cl")


def clang_tidy(files: list[str], _fix: bool) -> list[Command]:
    """Headers are checked through the sources that include them."""
    if not any(name.endswith(".c") for name in files):
        return []
    # For the compilation database and the generated headers.
    subprocess.run([CHECKOUT / "dev", "build", "-DWAVEJIT_TESTS=ON"], check=True)
    database = json.loads((BUILD / "compile_commands.json").read_text())
    built = {entry["file"] for entry in database}
    tidy = ["clang-tidy-19", "--quiet", "-p", str(BUILD)]
    return [[*tidy, name] for name in files if str(CHECKOUT / name) in built]


def rccl_and_mpi_headers() -> Command:
    """The host has no RCCL, so they come from a stack."""
    install("debian13", "librccl-dev", "libopenmpi-dev")
    root = CACHE / "roots" / "debian13"
    return [f"-idirafter{root / 'usr/include'}", f"-isystem{root / MPI_HEADERS}"]


def clang_tidy_hip(files: list[str], _fix: bool) -> list[Command]:
    """HIP's headers take seconds, so a folder's programs are checked as one, in namespaces."""
    sources = [CHECKOUT / name for name in files if name.endswith(".hip")]
    commands = []
    for folder in sorted({source.parent for source in sources}):
        texts = {source: source.read_text() for source in sources if source.parent == folder}
        includes = re.findall(r"^#include .*", "".join(texts.values()), re.MULTILINE)
        programs = [f'namespace {path.stem}_ {{\n#include "{path}"\n}}' for path in texts]
        together = BUILD / "lint" / folder.relative_to(CHECKOUT) / "programs.hip"
        together.parent.mkdir(parents=True, exist_ok=True)
        together.write_text("\n".join([*dict.fromkeys(includes), *programs, ""]))
        tidy = ["clang-tidy-19", "--quiet", "--config-file=.clang-tidy", str(together)]
        commands.append([*tidy, "--", *HIP_FLAGS, SHMEM_HEADERS, "-iquote", str(folder)])
        if "#include <rccl/rccl.h>" in includes:
            commands[-1] += rccl_and_mpi_headers()
    return commands


def clang_tidy_workloads(files: list[str], _fix: bool) -> list[Command]:
    """The C of the OpenCL and HIP benchmarks and of the clients, which CMake does not build."""
    sources = [name for name in files if name.startswith(WORKLOADS) and name.endswith(".c")]
    flags = ["-std=gnu17", "-D_GNU_SOURCE", "-D__HIP_PLATFORM_AMD__", "-march=x86-64-v3"]
    return [["clang-tidy-19", "--quiet", name, "--", *flags] for name in sources]


def clang_tidy_shmem(files: list[str], _fix: bool) -> list[Command]:
    """The C of shmem/ and of its users, which is not in wavejit's own build."""
    sources = [name for name in files if name.startswith(SHMEM_USERS) and name.endswith(".c")]
    flags = ["-std=gnu17", "-D_GNU_SOURCE", '-DWJ_GPUS=""', SHMEM_HEADERS]
    return [["clang-tidy-19", "--quiet", name, "--", *flags] for name in sources]


def ruff(files: list[str], fix: bool) -> list[Command]:
    return [
        *over(["ruff", "check", "--quiet", *(["--fix"] if fix else [])], files, ".py"),
        *over(["ruff", "format", "--quiet", *([] if fix else ["--diff"])], files, ".py"),
    ]


def mypy(files: list[str], _fix: bool) -> list[Command]:
    sources = [name for name in files if not name.startswith("tests/")]
    return over(["mypy", "--no-error-summary"], sources, ".py")


def shellcheck(files: list[str], _fix: bool) -> list[Command]:
    return over(["shellcheck", "--external-sources"], files, ".sh", ".bash", "dev", ".ci/run")


LINTERS: dict[str, Callable[[list[str], bool], list[Command]]] = {
    linter.__name__: linter
    for linter in (
        clang_format,
        ruff,
        shellcheck,
        mypy,
        clang_tidy,
        clang_tidy_hip,
        clang_tidy_workloads,
        clang_tidy_shmem,
    )
}


def complaint(command: Command) -> str:
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False)
    return f"{done.stdout}{done.stderr}{command[0]} failed\n" if done.returncode else ""


def complaints(linter: str, files: list[str], fix: bool = False) -> str:
    threads = 1 if fix else len(os.sched_getaffinity(0))
    with locked(BUILD / "lint" / linter), ThreadPoolExecutor(threads) as pool:
        return "".join(pool.map(complaint, LINTERS[linter](files, fix)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="reformat, and apply ruff's fixes")
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE", help="files or folders")
    arguments = parser.parse_args()
    tracked = tracked_files()
    files: list[str] = []
    for path in arguments.paths or [CHECKOUT]:
        found = [name for name in tracked if (CHECKOUT / name).is_relative_to(path.resolve())]
        if not found:
            parser.error(f"{path} names no file of this checkout")
        files += found
    report = "".join(complaints(linter, files, arguments.fix) for linter in LINTERS)
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
