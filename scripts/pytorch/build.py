"""Compiles PyTorch's HIP layers, and programs that use them, into the cache."""

import functools
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import harness
from pytorch import sources
from pytorch.sources import CPU_PREFIX, STACK

HERE = Path(__file__).parent
BUILD_SECONDS = 7200
# The parts of libtorch_hip that a process group needs, by folder of the hipified tree.
TORCH_HIP = {
    "aten/src/ATen/hip": "HIPContext.cpp EmptyTensor.cpp CachingHostAllocator.cpp "
    "PeerToPeerAccess.cpp HIPGeneratorImpl.cpp HIPGraph.cpp detail/HIPHooks.cpp "
    "impl/HIPCachingAllocatorMasqueradingAsCUDA.cpp impl/HIPGuardImplMasqueradingAsCUDA.cpp",
    "aten/src/ATen/native/hip": "Resize.cpp FillKernel.hip Copy.hip HIPScalar.hip RecordStream.hip",
    "torch/csrc/cuda": "nccl.cpp",
    "torch/csrc/distributed/c10d": "NCCLUtils.cpp FlightRecorder.cpp ProcessGroupNCCL.cpp "
    "NanCheck.cu",
}
TORCH_PYTHON = ("torch/csrc/cuda/Stream.cpp", "torch/csrc/cuda/Event.cpp")
DEFINITIONS = (
    *("__HIP_PLATFORM_AMD__", "USE_ROCM", "TORCH_USE_HIP_DSA", "HIPBLAS_V2", "HIP_NEW_TYPE_ENUMS"),
    *("USE_DISTRIBUTED", "USE_C10D_NCCL", "USE_NCCL", "USE_C10D_GLOO", "USE_RPC", "USE_TENSORPIPE"),
    *("AT_PER_OPERATOR_HEADERS", "FMT_HEADER_ONLY", "NDEBUG"),
)
RULES = f"""rule host
  command = $clang -O0 $flags $extra -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
rule device
  command = hipcc --offload-arch={harness.DEFAULT_GPU} -O2 -Xarch_host -O0 $flags $extra $
    -MD -MF $out.d -x hip -c $in -o $out
  depfile = $out.d
  deps = gcc
rule link
  command = $clang -fuse-ld=lld $in -o $out -Wl,--no-as-needed $extra $libraries
"""


@functools.cache
def place() -> Path:
    version = sources.install()
    folder = harness.CACHE / f"pytorch-{version}"
    with harness.locked(folder):
        sources.fetch(folder, version)
    return folder


def tree() -> Path:
    """PyTorch's source, after its own hipify step."""
    return place() / "source" / "tree"


def write_if_changed(path: Path, text: str) -> Path:
    """ninja goes by times, and checkouts share its work."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return path


def _version(header: Path, prefix: str) -> list[int]:
    found = dict(re.findall(rf"#define {prefix}_VERSION_(\w+) +(\d+)", header.read_text()))
    return [int(found[part]) for part in ("MAJOR", "MINOR", "PATCH")]


def _flags() -> list[str]:
    rocm = place() / "rocm/usr/include"
    major, minor, patch = _version(rocm / "rocm-core/rocm_version.h", "ROCM")
    versions = f"ROCM_VERSION={major}{minor:02}{patch:02}", f"TORCH_HIP_VERSION={major}{minor:02}"
    folders = tree(), tree() / "aten/src", tree() / "torch/csrc/api/include", place() / "generated"
    return [
        *("-std=c++17", "-fPIC", "-w", "-fclang-abi-compat=17"),
        *(f"-D{name}" for name in (*DEFINITIONS, *versions)),
        *(f"-I{folder}" for folder in (*folders, rocm)),
        # Debian's headers supply what PyTorch's build generates.
        f"-idirafter{CPU_PREFIX}/include",
    ]


def _clang_folder() -> Path:
    return Path(harness.execute(["hipconfig", "--hipclangpath"], stack=STACK).check().stdout)


@functools.cache
def _preamble() -> str:
    libraries = [f"-L{place()}/lib", f"-L{place()}/borrowed"]
    libraries += ["-l:libtorch_cpu.so.2.6", "-l:libc10.so.2.6", "-lamdhip64"]
    variables = {"clang": [f"{_clang_folder()}/clang++"], "flags": _flags(), "libraries": libraries}
    return "".join(f"{name} = {shlex.join(words)}\n" for name, words in variables.items()) + RULES


def _edges(output: str, inputs: Iterable[Path], *, flags: str, link: str, after: str = "") -> str:
    text, objects = "", []
    for source in inputs:
        objects.append(f"objects/{Path(output).name}/{source.name}.o")
        rule = "host" if source.suffix == ".cpp" else "device"
        text += f"build {objects[-1]}: {rule} {source}\n  extra = {flags}\n"
    return f"{text}build {output}: link {' '.join(objects)} | {after}\n  extra = {link}\n"


def _ninja(folder: Path, edges: str) -> None:
    write_if_changed(folder / "build.ninja", _preamble() + edges)
    jobs = len(os.sched_getaffinity(0))
    command: list[harness.Argument] = [*harness.NICE, "ninja", "-C", folder, "-j", jobs, "-k", 0]
    harness.execute(command, timeout=BUILD_SECONDS, stack=STACK).check()


def _generate_headers() -> None:
    for template, header in [
        ("c10/hip/impl/hip_cmake_macros.h.in", "c10/hip/impl/hip_cmake_macros.h"),
        ("aten/src/ATen/hip/HIPConfig.h.in", "ATen/hip/HIPConfig.h"),
    ]:
        text = (tree() / template).read_text().replace("#cmakedefine", "#define")
        text = text.replace("@AT_ROCM_ENABLED@", "1").replace("@NVCC_FLAGS_EXTRA@", "")
        write_if_changed(place() / "generated" / header, re.sub(r"@\w+@", "0", text))
    version = "#include <torch/csrc/api/include/torch/version.h>\n"
    write_if_changed(place() / "generated/torch/version.h", version)


def _own(name: str) -> Path:
    return write_if_changed(place() / "own" / name, (HERE / name).read_text())


@functools.cache
def libraries() -> Path:
    """The folder of libc10_hip.so and libtorch_hip.so."""
    c10 = sorted([*tree().glob("c10/hip/*.cpp"), *tree().glob("c10/hip/impl/*Impl.cpp")])
    torch = [tree() / folder / name for folder in TORCH_HIP for name in TORCH_HIP[folder].split()]
    shared = "-shared -Wl,--no-undefined"
    with harness.locked(place()):
        if not (place() / "lib" / "libtorch_hip.so").exists():
            print(f"dev: building PyTorch's HIP layers in {place()}", file=sys.stderr)
        _generate_headers()
        edges = _edges("lib/libc10_hip.so", c10, flags="-DC10_HIP_BUILD_MAIN_LIB", link=shared)
        edges += _edges(
            "lib/libtorch_hip.so",
            [*torch, *map(_own, ("operators.cpp", "left_out.cpp", "isolate_llvm.cpp"))],
            flags="-DTORCH_HIP_BUILD_MAIN_LIB",
            link=f"{shared} -lc10_hip -lrccl -lhiprtc",
            after="lib/libc10_hip.so",
        )
        # libtorch_hip loads this by name, for a few calls of the HIP driver interface.
        stub = [tree() / "aten/src/ATen/hip/nvrtc_stub/ATenNVRTC.cpp"]
        edges += _edges("lib/libcaffe2_nvrtc.so", stub, flags="", link=f"{shared} -lhiprtc")
        _ninja(place(), edges)
    return place() / "lib"


def _python_flags() -> list[str]:
    headers = next((CPU_PREFIX / "include").glob("python3.*"))
    # Modules share pybind11's classes only if they say that they had the same compiler.
    binary = (place() / "borrowed" / "libtorch_python.so.2.6").read_bytes()
    found = re.search(rb"__pybind11_internals_v\d+(_[a-z]+)(_[a-z]+)(_\w+?)__\0", binary)
    assert found, "libtorch_python does not name its pybind11 ABI"
    names = "COMPILER_TYPE", "STDLIB", "BUILD_ABI"
    abi = [f'-DPYBIND11_{name}="{found[i + 1].decode()}"' for i, name in enumerate(names)]
    return [f"-I{headers}", *abi]


@functools.cache
def python_module() -> Path:
    """The folder of _wavejit_torch.so, and of the sitecustomize.py that joins it to torch."""
    folder = place() / "python"
    flags = shlex.join(_python_flags())
    link = f"-shared -L{libraries()} -ltorch_hip -lc10_hip -l:libtorch_python.so.2.6"
    with harness.locked(folder):
        inputs = [*(tree() / name for name in TORCH_PYTHON), _own("bindings.cpp")]
        _ninja(folder, _edges("site/_wavejit_torch.so", inputs, flags=flags, link=link))
        write_if_changed(folder / "site/sitecustomize.py", (HERE / "import_hook.py").read_text())
    return folder / "site"


def tidy(source: Path) -> None:
    """clang-tidy for C++ that needs PyTorch's headers, which `./dev lint` does not install."""
    program = _clang_folder().parent.name.replace("llvm", "clang-tidy")
    harness.install(STACK, program, rocm=False)
    command: list[harness.Argument] = [
        *harness.NICE,
        program,
        "--quiet",
        "--header-filter=",
        source,
    ]
    # PyTorch's headers form cycles, and its registrations are static objects.
    command += ["--checks=-misc-header-include-cycle,-bugprone-throwing-static-initialization"]
    command += ["--", *_flags(), *_python_flags()]
    harness.execute(command, timeout=BUILD_SECONDS, stack=STACK).check()


def googletest(name: str, texts: Mapping[str, str]) -> Path:
    """A program, from sources and headers by file name. It needs environment() to run."""
    folder = place() / "programs" / name
    flags = f"-I{tree()}/torch/csrc/distributed"
    link = f"-L{libraries()} -ltorch_hip -lc10_hip -lrccl -lgtest_main -lgmock -lgtest"
    with harness.locked(folder):
        written = [write_if_changed(folder / file, text) for file, text in texts.items()]
        inputs = [path for path in written if path.suffix != ".hpp"]
        _ninja(folder, _edges(name, inputs, flags=flags, link=link))
    return folder / name
