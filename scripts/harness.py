"""Builds HIP programs and runs them on wavejit, for the tests, acceptance suites and benchmarks."""

import contextlib
import fcntl
import functools
import hashlib
import importlib
import os
import pkgutil
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

sys.path.append(str(Path(__file__).resolve().parent.parent / "src" / "target"))
import target_table

CHECKOUT = Path(__file__).resolve().parent.parent
BUILD = CHECKOUT / "build"
WAVEJIT = BUILD / "bin" / "wavejit"
CACHE = Path(os.environ.get("WAVEJIT_DEV_CACHE", Path.home() / ".cache" / "wavejit-dev"))
# Nothing that runs from here may touch the user's own cache of compiled code.
os.environ["WAVEJIT_CACHE_DIR"] = str(BUILD / "code-cache")
STACKS = tuple(target_table.STACKS)
SIMD_NEEDS = {
    "portable": set(),
    "avx2": {"avx2", "fma", "f16c"},
    "avx512": {"avx512f", "avx512bw", "avx512dq", "avx512vl"},
}
HOST_FEATURES = set(Path("/proc/cpuinfo").read_text().split())
SIMD_PATHS = [name for name, needs in SIMD_NEEDS.items() if needs <= HOST_FEATURES]
# The variables that choose each tier. Compiled code needs AVX2.
ENGINES = {"interpreter": {"WAVEJIT_ENGINE": "interpreter"}}
if "avx2" in HOST_FEATURES:
    ENGINES["quick"] = {"WAVEJIT_ENGINE": "jit", "WAVEJIT_DISABLE": "llvm"}
    ENGINES["jit"] = {"WAVEJIT_ENGINE": "jit"}
TARGETS = target_table.load()
GPUS = tuple(TARGETS.chips)  # In the order of wj_target.
DEFAULT_GPU = GPUS[0]
ONE_OF_EACH_FAMILY = tuple(dict.fromkeys(TARGETS.first_in_family.values()))
# Builds give way to running tests, but must still get somewhere beside busy loops.
NICE = ("nice", "-n", "3")
COMPILE_SECONDS = 900
SANITIZERS = {"address": "address,undefined,fuzzer-no-link", "thread": "thread"}
MPI_HEADERS = "usr/lib/x86_64-linux-gnu/openmpi/include"  # In a stack's root.
RCCL_ON_LOOPBACK = {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
# Runs a command in a network namespace that has only loopback. mpirun uses that where it must.
ON_LOOPBACK = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh")
AS_ROOT = ("sudo",) if os.geteuid() else ()
COMMON_HEADERS = ("hip/hip_runtime.h", "algorithm", "atomic", "cstdio", "limits", "vector")

Argument = str | int | Path
# For every run, as when a whole suite runs under a checker.
COMMON_OPTIONS: list[Argument] = []


class CommandError(Exception):
    """A command failed, or ran out of time."""


@dataclass(frozen=True)
class Result:
    command: list[str]
    returncode: int
    stdout: str
    stderr: str

    def __str__(self) -> str:
        return f"{shlex.join(self.command)}\nstatus {self.returncode}\n{self.stdout}{self.stderr}"

    def check(self) -> "Result":
        if self.returncode != 0:
            raise CommandError(str(self))
        return self


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Excludes other processes that lock the same path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def execute(
    command: Sequence[Argument],
    *,
    env: Mapping[str, str] | None = None,
    timeout: float = 120,
    stack: str = "host",
) -> Result:
    """Runs a command in a stack. Running out of time ends its process group, and raises."""
    prefix: list[Argument] = [] if stack == "host" else [CHECKOUT / "dev", "in", stack]
    words = [str(word) for word in (*prefix, *command)]
    # Files rather than pipes, which a detached descendant could hold open.
    with (
        tempfile.TemporaryFile("w+", errors="replace") as stdout,
        tempfile.TemporaryFile("w+", errors="replace") as stderr,
        subprocess.Popen(
            words,
            env={**os.environ, "HIP_PLATFORM": "amd", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            process_group=0,
        ) as process,
    ):
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(timeout)
        finally:
            timed_out = process.poll() is None
            if timed_out:
                os.killpg(process.pid, signal.SIGKILL)
        stdout.seek(0)
        stderr.seek(0)
        result = Result(words, process.wait(), stdout.read(), stderr.read())
    if timed_out:
        raise CommandError(f"timed out after {timeout} s: {result}")
    return result


def run(
    program: Argument,
    *arguments: Argument,
    options: Sequence[Argument] = (),
    env: Mapping[str, str] | None = None,
    timeout: float = 120,
    stack: str = "host",
) -> Result:
    """Runs `wavejit OPTIONS -- PROGRAM ARGUMENTS`."""
    command = [WAVEJIT, *COMMON_OPTIONS, *options, "--", program, *arguments]
    return execute(command, env=env, timeout=timeout, stack=stack)


def run_ranks(
    count: int,
    *command: Argument,
    options: Sequence[Argument] = (),
    env: Mapping[str, str] | None = None,
    timeout: float = 120,
    stack: str = "host",
) -> list[Result]:
    """Runs copies of a command on the same GPUs, with torchrun's variables. None ends another."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        script = """for rank in $(seq 0 $((WORLD_SIZE - 1))); do
            RANK=$rank LOCAL_RANK=$rank sh -c '"$@"; echo $? >"$0.status"' "$0/$rank" "$@" \\
                >"$0/$rank.out" 2>"$0/$rank.err" &
        done; wait"""
        env = {"WORLD_SIZE": str(count), "TORCHELASTIC_RUN_ID": folder, **(env or {})}

        def read(rank: int, kind: str) -> str:
            return Path(folder, f"{rank}.{kind}").read_text(errors="replace")

        arguments = "-c", script, folder, *command
        try:
            run("sh", *arguments, options=options, env=env, timeout=timeout, stack=stack).check()
        except CommandError as error:
            logs = [path.read_text(errors="replace") for path in sorted(Path(folder).iterdir())]
            raise CommandError("\n".join([str(error), *logs])) from None
        words = [str(word) for word in command]
        return [
            Result(words, int(read(rank, "status")), read(rank, "out"), read(rank, "err"))
            for rank in range(count)
        ]


def install(stack: str, *packages: str, rocm: bool = True) -> None:
    """Adds the packages that a stack's root lacks. In rocm7, only ROCm's need be experimental."""
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status}\n", *packages]
    states = execute(query, timeout=COMPILE_SECONDS, stack=stack).stdout.split()
    if states != ["installed"] * len(packages):
        apt = ["apt-get", "-qq", "-y", "-o", "DPkg::Lock::Timeout=600"]
        env = {"DEBIAN_FRONTEND": "noninteractive"}
        apt = [*AS_ROOT, *apt] if stack == "host" else apt
        with locked(CACHE / f"apt-{stack}"):  # apt does not wait for its indexes or downloads.
            if stack != "host":  # An earlier installation may have been cut short.
                execute(["dpkg", "--configure", "-a"], env=env, timeout=1800, stack=stack)
            execute([*apt, "update"], timeout=COMPILE_SECONDS, stack=stack)
            apt += ["-t", "experimental"] if rocm and stack == "rocm7" else []
            execute([*apt, "install", *packages], env=env, timeout=1800, stack=stack).check()


@functools.cache
def compiler_identity(stack: str) -> str:
    """`hipcc --version` takes a second; the package versions say as much."""
    packages = ["dpkg-query", "-W", "hipcc", "libamdhip64-dev", "rocm-device-libs*"]
    identity = execute(packages, timeout=COMPILE_SECONDS, stack=stack).stdout
    return identity or execute(["hipcc", "--version"], stack=stack).check().stdout


def _with_local_headers(source: Path, seen: set[Path]) -> Iterator[Path]:
    if source not in seen and source.is_file():
        seen.add(source)
        yield source
        for name in re.findall(r'^\s*#\s*include\s*"([^"]+)"', source.read_text(), re.MULTILINE):
            yield from _with_local_headers((source.parent / name).resolve(), seen)


def _source_facts(source: Path) -> list[str]:
    """The path counts, because `__FILE__` and debug information put it in the program."""
    path = source.resolve(strict=True)
    return [str(path), *(each.read_text() for each in _with_local_headers(path, set()))]


def cache_entry(name: str, facts: Iterable[str]) -> Path:
    return CACHE / "hip" / hashlib.sha256("\0".join(facts).encode()).hexdigest()[:20] / name


def cached_text(name: str, text: str) -> Path:
    path = cache_entry(name, [text])
    with locked(path):
        if not path.exists():
            path.write_text(text)
    return path


def _hipcc(stack: str, *arguments: Argument) -> Result:
    return execute([*NICE, "hipcc", *arguments], timeout=COMPILE_SECONDS, stack=stack)


def _precompiled_headers(options: list[str], stack: str) -> Path:
    """A folder with a precompiled header per pass, from which clang takes the one that fits."""
    header = cache_entry("common.h", [compiler_identity(stack), *options, *COMMON_HEADERS])
    folder = header.with_suffix(".pch")
    with locked(folder):
        if not folder.exists():
            header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS))
            partial = header.with_suffix(".partial")
            partial.mkdir(exist_ok=True)
            for side in ("host", "device"):
                emit = [f"--cuda-{side}-only", "-S", "-Xclang", "-emit-pch"]
                _hipcc(stack, *options, *emit, "-x", "hip", header, "-o", partial / side).check()
            partial.rename(folder)
    return folder


def build_hip(source: Path, *flags: str, gpu: str = DEFAULT_GPU, stack: str = "host") -> Path:
    """Compiles with hipcc, unless the cache has the same sources, flags and compiler.

    The key covers the headers that `#include "..."` finds beside the including file.
    """
    options = [f"--offload-arch={gpu}", "-std=c++17", *flags]
    output = cache_entry(source.stem, [compiler_identity(stack), *options, *_source_facts(source)])
    with locked(output):
        if output.exists():
            return output
        partial = output.with_suffix(".partial")
        command: list[Argument] = [source, *options, "-o", partial]
        # Parsing HIP's headers is two thirds of a small program's build. Other flags could change
        # their meaning, and clang refuses the result once a system header has been upgraded.
        built = False
        if source.suffix == ".hip" and re.fullmatch(
            "-O.(-fno-offload-uniform-block)?", "".join(flags)
        ):
            headers = _precompiled_headers(options, stack)
            built = not _hipcc(
                stack, "-Xclang", "-include-pch", "-Xclang", headers, *command
            ).returncode
        if not built:
            _hipcc(stack, *command).check()
        return partial.rename(output)


def build_hip_text(text: str, *flags: str, gpu: str = DEFAULT_GPU, stack: str = "host") -> Path:
    """Like build_hip, for a program given as a string."""
    return build_hip(cached_text("program.hip", text), *flags, gpu=gpu, stack=stack)


def mpi_flags(stack: str) -> list[str]:
    """How to build against the stack's Open MPI, whose libraries differ between versions."""
    libraries = execute(["mpicc", "--showme:link"], stack=stack).check().stdout.split()
    return [f"-I/{MPI_HEADERS}", *libraries]


def build_with_mpi(source: Path, stack: str) -> Path:
    """Like build_hip, for a program that uses RCCL and runs under mpirun in a namespace."""
    install(stack, "librccl-dev", "libopenmpi-dev", "openmpi-bin", "iproute2", "hostname", "mount")
    return build_hip(source, "-O3", *mpi_flags(stack), "-lrccl", stack=stack)


def build_host(source: Path, *flags: str, stack: str = "host") -> Path:
    """Like build_hip, for C or C++ with no device code, which GCC builds much sooner."""
    output = cache_entry(source.stem, [compiler_identity(stack), *flags, *_source_facts(source)])
    with locked(output):
        if not output.exists():
            partial = output.with_suffix(".partial")
            compiler = ["gcc", "-std=gnu17"] if source.suffix == ".c" else ["g++", "-std=c++17"]
            command: list[Argument] = [*NICE, *compiler, source, *flags, "-o", partial]
            execute(command, timeout=COMPILE_SECONDS, stack=stack).check()
            partial.rename(output)
    return output


def build_native(target: str, sanitizer: str | None = None) -> Path:
    """Builds one CMake target, tests included, and returns the build folder."""
    folder = BUILD / sanitizer if sanitizer else BUILD
    with locked(folder / "ninja"):
        settings = folder / "CMakeCache.txt"
        if not (folder / "build.ninja").exists() or "TESTS:BOOL=ON" not in settings.read_text():
            options = ["-DWAVEJIT_TESTS=ON"]
            if sanitizer:
                options += [f"-DWAVEJIT_SANITIZE={SANITIZERS[sanitizer]}"]
                options += ["-DCMAKE_C_COMPILER=clang-19"]
            execute(["cmake", "-S", CHECKOUT, "-B", folder, "-G", "Ninja", *options]).check()
        execute(["ninja", "-C", folder, target], timeout=900).check()
    return folder


def unit_tests(folder: str = "*") -> list[str]:
    """The CMake targets of the programs in tests/unit."""
    sources = CHECKOUT.glob(f"tests/unit/{folder}/*_test.c")
    return sorted(f"{source.parent.name}_{source.stem}" for source in sources)


def modules_of(package: ModuleType) -> dict[str, ModuleType]:
    """Suites and benchmarks are found this way. The file a_b.py gives the name a-b."""
    return {
        found.name.replace("_", "-"): importlib.import_module(f"{package.__name__}.{found.name}")
        for found in pkgutil.iter_modules(package.__path__)
    }


def summary(passed: int, failed: int, skipped: int = 0) -> str:
    return f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else "")
