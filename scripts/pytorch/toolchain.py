"""How anything is compiled against PyTorch's hipified source and Debian's CPU libraries."""

import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path

import harness
from pytorch.sources import CPU_PREFIX, STACK

CPU_LIBRARIES = ("-l:libtorch_cpu.so.2.6", "-l:libc10.so.2.6")
PLATFORM = ("__HIP_PLATFORM_AMD__", "USE_ROCM")
FEATURES = (
    *("HIPBLAS_V2", "HIP_NEW_TYPE_ENUMS"),
    *("USE_DISTRIBUTED", "USE_C10D_NCCL", "USE_NCCL", "USE_C10D_GLOO", "USE_RPC", "USE_TENSORPIPE"),
    *("AT_PER_OPERATOR_HEADERS", "FMT_HEADER_ONLY", "NDEBUG"),
)
# What CMake would make of each template.
CONFIGURED = {
    "c10/hip/impl/hip_cmake_macros.h": "c10/hip/impl/hip_cmake_macros.h.in",
    "ATen/hip/HIPConfig.h": "aten/src/ATen/hip/HIPConfig.h.in",
}


def write_if_changed(path: Path, text: str) -> Path:
    """ninja goes by times, and checkouts share its work."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return path


def copy_into(place: Path, source: Path) -> Path:
    """A checkout's file is compiled from a copy, so that the build is the same for any checkout."""
    return write_if_changed(place / "own" / source.name, source.read_text())


def tree(place: Path) -> Path:
    """PyTorch's source, after its own hipify step."""
    return place / "source" / "tree"


def configure_headers(place: Path) -> None:
    for header, template in CONFIGURED.items():
        text = (tree(place) / template).read_text().replace("#cmakedefine", "#define")
        text = text.replace("@AT_ROCM_ENABLED@", "1").replace("@NVCC_FLAGS_EXTRA@", "")
        write_if_changed(place / "generated" / header, re.sub(r"@\w+@", "0", text))
    version = "#include <torch/csrc/api/include/torch/version.h>\n"
    write_if_changed(place / "generated/torch/version.h", version)


def version_in(header: Path, prefix: str) -> list[int]:
    found = dict(re.findall(rf"#define {prefix}_VERSION_(\w+) +(\d+)", header.read_text()))
    return [int(found[part]) for part in ("MAJOR", "MINOR", "PATCH")]


def flags(
    place: Path, rocm_headers: Path, definitions: Iterable[str] = (), includes: Iterable[Path] = ()
) -> list[str]:
    major, minor, patch = version_in(rocm_headers / "rocm-core/rocm_version.h", "ROCM")
    versions = f"ROCM_VERSION={major}{minor:02}{patch:02}", f"TORCH_HIP_VERSION={major}{minor:02}"
    folders = [tree(place) / name for name in ("", "aten/src", "torch/csrc/api/include")]
    return [
        *("-std=c++17", "-fPIC", "-w", "-fclang-abi-compat=17"),
        *(f"-D{name}" for name in (*PLATFORM, *definitions, *FEATURES, *versions)),
        *(f"-I{folder}" for folder in (*folders, place / "generated", *includes)),
        # Debian's headers supply what PyTorch's build generates.
        f"-idirafter{CPU_PREFIX}/include",
    ]


def python_flags(place: Path) -> list[str]:
    headers = next((CPU_PREFIX / "include").glob("python3.*"))
    # Modules share pybind11's classes only if they say that they had the same compiler.
    binary = (place / "borrowed" / "libtorch_python.so.2.6").read_bytes()
    found = re.search(rb"__pybind11_internals_v\d+(_[a-z]+)(_[a-z]+)(_\w+?)__\0", binary)
    assert found, "libtorch_python does not name its pybind11 ABI"
    names = "COMPILER_TYPE", "STDLIB", "BUILD_ABI"
    abi = [f'-DPYBIND11_{name}="{found[i + 1].decode()}"' for i, name in enumerate(names)]
    return [f"-I{headers}", *abi]


@functools.cache
def clang() -> Path:
    folder = harness.execute(["hipconfig", "--hipclangpath"], stack=STACK).check().stdout
    return Path(folder, "clang++")


def llvm_version() -> str:
    return clang().parent.parent.name.removeprefix("llvm-")


def ninja(folder: Path) -> list[harness.Argument]:
    """The command that builds all that it can in a folder. It runs in STACK."""
    return [*harness.NICE, "ninja", "-C", folder, "-j", len(os.sched_getaffinity(0)), "-k", 0]


def tidy(source: Path, options: Iterable[str]) -> None:
    """clang-tidy for C++ that needs PyTorch's headers, which `./dev lint` does not install."""
    program = f"clang-tidy-{llvm_version()}"
    harness.install(STACK, program, rocm=False)
    # PyTorch's headers form cycles, and its registrations are static objects.
    checks = "--checks=-misc-header-include-cycle,-bugprone-throwing-static-initialization"
    command = [*harness.NICE, program, "--quiet", "--header-filter=", checks, str(source)]
    harness.execute([*command, "--", *options], timeout=1800, stack=STACK).check()
