"""Compiles PyTorch's HIP libraries and its torch.cuda bindings into the cache.

Debian's libtorch_cpu and libtorch_python are reused, since they would take many times as long.
A ROCm build's libtorch_cpu differs only in a few defaults. Its libtorch_python differs in whole
functions, so those files are compiled into torch._C, whose symbols come before the library's.

ninja keeps each finished object, so a build that is killed goes on from where it was.
"""

import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path

import harness
from pytorch import hide_llvm, package, parts, patches, sources, toolchain
from pytorch.sources import CPU_STACK, STACK
from pytorch.toolchain import tree, write_if_changed

HERE = Path(__file__).parent
ROOT = harness.CACHE / "roots" / STACK
ROCM_HEADERS = ROOT / "usr/include"
ROCM_PACKAGES = (
    *("hipblas", "hipblaslt", "hipsparse", "hipsolver", "rocsolver", "hipfft", "hiprand", "miopen"),
    *("rocthrust", "hipcub", "rocm-core", "rocm-smi"),
)
ROCM_LIBRARIES = (
    *("hipblas", "hipblaslt", "rocblas", "hipsparse", "hipsolver", "hipfft", "MIOpen", "rccl"),
    *("hiprtc", "roctx64"),
)
LINK_BASE = " ".join(("-lamdhip64", *toolchain.CPU_LIBRARIES))
LINK_HIP = " ".join((*(f"-l{name}" for name in ("c10_hip", *ROCM_LIBRARIES)), LINK_BASE))
DEFINITIONS = (
    "__HIP_NO_HALF_OPERATORS__",
    "__HIP_NO_HALF_CONVERSIONS__",
    "TORCH_HIP_BUILD_MAIN_LIB",
)
# Device-side assertions stay off unless PYTORCH_USE_CUDA_DSA is set.
C10_FLAGS = "-DC10_HIP_BUILD_MAIN_LIB -DTORCH_USE_HIP_DSA"
PYTHON_DEFINITIONS = (
    *("THP_BUILD_MAIN_LIB", "USE_C10D", "USE_NUMPY", "USE_KINETO"),
    f"CUDA_ARCH_FLAGS={harness.DEFAULT_GPU}",
)
PYTHON_INCLUDES = ("torch/lib/libshm", "debian/kineto/libkineto/include")
DEFAULT_VARIABLES = {
    # Debian's MIOpen lacks the sources of these kernels, and fails when it chooses one.
    "MIOPEN_DEBUG_CONV_WINOGRAD": "0",
    "MIOPEN_DEBUG_CONV_IMPLICIT_GEMM": "0",
    # A ROCm build of libtorch_cpu prefers hipBLASLt by itself.
    "TORCH_BLAS_PREFER_CUBLASLT": "1",
}
TORCHGEN = 'python3 -m torchgen.gen -d "$1" --per-operator-headers --rocm --generate sources'
# Of the precompiled headers in a folder, clang takes the one that fits the pass. It lists
# no dependencies in the device pass, so that header follows the host's.
RULES = f"""hip = --offload-arch={harness.DEFAULT_GPU} -Xarch_device -O2 -x hip
rule compile
  command = $clang $flags $extra -MD -MF $out.d -c $in -o $out
  description = $out
  depfile = $out.d
  deps = gcc
rule precompile
  command = $clang $flags $extra -S -Xclang -emit-pch -fpch-instantiate-templates $
    -MD -MF $out.d $in -o $out
  description = $out
  depfile = $out.d
  deps = gcc
rule link
  command = $clang -fuse-ld=lld -shared $in -o $out -Llib -Lborrowed -Wl,--no-as-needed $extra
  description = $out
build pch/host/c++: precompile own/host.h
  extra = -x c++
build pch/kernel/host: precompile own/kernel.h
  extra = $hip --cuda-host-only
build pch/kernel/device: precompile own/kernel.h | pch/kernel/host
  extra = $hip --cuda-device-only
"""
HOST = "-Xclang -include-pch -Xclang pch/host", "pch/host/c++"
KERNEL = "$hip -Xclang -include-pch -Xclang pch/kernel", "pch/kernel/host pch/kernel/device"


def _files(place: Path, table: Mapping[str, str]) -> list[Path]:
    found: list[Path] = []
    for folder, patterns in table.items():
        for pattern in patterns.split():
            matches = sorted((tree(place) / folder).glob(pattern))
            assert matches, f"PyTorch's source has no {folder}/{pattern}"
            found += [path for path in matches if not any(map(path.match, parts.LEFT_OUT))]
    return list(dict.fromkeys(found))


def _library(
    place: Path, name: str, inputs: Iterable[Path], *, link: str, flags: str = "", after: str = ""
) -> str:
    """Files with no flags of their own use the precompiled headers."""
    text, objects = "", []
    for source in inputs:
        relative = source.relative_to(place)
        objects.append(f"objects/{relative}.o".replace("source/tree/", ""))
        own = parts.OWN_FLAGS.get(source.name, flags)
        extra, headers = (own, "") if own else HOST if source.suffix == ".cpp" else KERNEL
        text += f"build {objects[-1]}: compile {source} | {headers}\n  extra = {extra}\n"
    return f"{text}build lib/{name}: link {' '.join(objects)} | {after}\n  extra = {link}\n"


def _generate_sources(place: Path) -> list[Path]:
    folder = place / "registrations"
    if not folder.exists():
        with sources.whole_or_absent(folder) as unfinished:
            sources.shell(CPU_STACK, tree(place), TORCHGEN, unfinished)
    return [folder / name for name in parts.GENERATED]


def _edges(place: Path) -> Iterator[str]:
    library = partial(_library, place)
    c10, nvrtc = _files(place, parts.C10_HIP), _files(place, parts.NVRTC)
    yield library("libc10_hip.so", c10, flags=C10_FLAGS, link=f"-z defs {LINK_BASE}")
    yield library("libcaffe2_nvrtc.so", nvrtc, link=f"-z defs -lhiprtc {LINK_BASE}")

    python = [*toolchain.python_flags(place), "-UTORCH_HIP_BUILD_MAIN_LIB"]
    python += [f"-D{name}" for name in PYTHON_DEFINITIONS]
    python += [f"-I{tree(place) / name}" for name in PYTHON_INCLUDES]
    link = f"-Wl,--defsym=PyInit__C=initModule -l:libtorch_python.so.2.6 {LINK_HIP} -ltorch_hip"
    files = _files(place, parts.PYTHON)
    yield library("_C.so", files, flags=shlex.join(python), link=link, after="lib/libtorch_hip.so")

    no_ck = toolchain.copy_into(place, HERE / "no_ck.cpp")
    files = [*_generate_sources(place), no_ck, *_files(place, parts.TORCH_HIP)]
    yield library("libtorch_hip.so", files, link=f"-z defs {LINK_HIP}", after="lib/libc10_hip.so")


def _copy_cpu_library(place: Path) -> None:
    if not (place / "cpu").exists():
        name = "libtorch_cpu.so.2.6"
        llvm = ROOT / f"usr/lib/x86_64-linux-gnu/libLLVM-{toolchain.llvm_version()}.so"
        with sources.whole_or_absent(place / "cpu") as folder:
            hide_llvm.copy(place / "borrowed" / name, llvm, folder / name)


def flags(place: Path) -> list[str]:
    return [*toolchain.flags(place, ROCM_HEADERS), *(f"-D{name}" for name in DEFINITIONS)]


def configure(place: Path) -> None:
    """Writes build.ninja, and all that it needs."""
    harness.install(STACK, *(f"lib{name}-dev" for name in ROCM_PACKAGES))
    harness.install(CPU_STACK, "libcpp-httplib-dev")
    patches.apply(tree(place))
    toolchain.configure_headers(place)
    # hipify misses one use of this name.
    config = (place / "generated/ATen/hip/HIPConfig.h").read_text()
    write_if_changed(place / "generated/ATen/cuda/CUDAConfig.h", config)
    for name, headers in ("host.h", parts.HOST_HEADERS), ("kernel.h", parts.KERNEL_HEADERS):
        write_if_changed(place / "own" / name, "".join(f"#include <{each}>\n" for each in headers))
    variables = f"clang = {toolchain.clang()}\nflags = {shlex.join(flags(place))}\n"
    write_if_changed(place / "build.ninja", variables + RULES + "".join(_edges(place)))


@cache
def place() -> Path:
    return sources.fetch("pytorch-full")


@cache
def environment() -> dict[str, str]:
    """Builds what is missing, and gives the search paths of programs that use it."""
    with harness.locked(place()):
        configure(place())
        command = [harness.CHECKOUT / "dev", "in", STACK, *toolchain.ninja(place())]
        if (place() / "lib/_C.so").exists():
            command.append("--quiet")
        else:
            print("dev: building PyTorch; if this is stopped, it resumes", file=sys.stderr)
        if subprocess.run(list(map(str, command)), stdout=sys.stderr, check=False).returncode:
            raise harness.CommandError("ninja failed")
        _copy_cpu_library(place())
        package.assemble(place(), ROCM_HEADERS)
    return {"LD_LIBRARY_PATH": ":".join(f"{place()}/{name}" for name in ("lib", "cpu", "borrowed"))}


def commands() -> Path:
    """A folder with a python and a torchrun that have this build. They run in STACK."""
    paths = {**environment(), "PYTHONPATH": str(place() / "site")}
    return package.write_commands(place() / "bin", paths, DEFAULT_VARIABLES)
