"""Compiles a slim PyTorch, and programs that use it, into the cache.

It has the HIP layers that the acceptance suites need, and no arithmetic, so it takes minutes.
"""

import functools
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import harness
from pytorch import package, sources, toolchain
from pytorch.sources import STACK
from pytorch.toolchain import write_if_changed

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
# PyTorch includes their headers, and the parts that are built call none of them.
ONLY_HEADERS = (
    *("hipblas", "hipblas-common", "hipblaslt", "rocblas", "hipsparse", "hipsolver", "hipfft"),
    *("hiprand", "rocrand", "miopen", "rocthrust", "rocprim", "hipcub", "rocm-core"),
)
FETCH_HEADERS = r"""apt-get -qq -t experimental download "$@"
for package in *.deb; do dpkg-deb -x "$package" .; done
rm -r ./*.deb usr/lib"""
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
    folder = sources.fetch("pytorch")
    harness.install(STACK, "libgtest-dev", "libgmock-dev")
    with harness.locked(folder):
        if not (folder / "rocm").exists():
            with sources.whole_or_absent(folder / "rocm") as partial:
                packages = [f"lib{name}-dev" for name in ONLY_HEADERS]
                sources.shell(STACK, partial, FETCH_HEADERS, *packages)
    return folder


def tree() -> Path:
    return toolchain.tree(place())


def _flags() -> list[str]:
    rocm = place() / "rocm/usr/include"
    return toolchain.flags(place(), rocm, ["TORCH_USE_HIP_DSA"], [rocm])


@functools.cache
def _preamble() -> str:
    libraries = [f"-L{place()}/lib", f"-L{place()}/borrowed"]
    libraries += [*toolchain.CPU_LIBRARIES, "-lamdhip64"]
    variables = {"clang": [str(toolchain.clang())], "flags": _flags(), "libraries": libraries}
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
    harness.execute(toolchain.ninja(folder), timeout=BUILD_SECONDS, stack=STACK).check()


@functools.cache
def libraries() -> Path:
    """The folder of libc10_hip.so and libtorch_hip.so."""
    c10 = sorted([*tree().glob("c10/hip/*.cpp"), *tree().glob("c10/hip/impl/*Impl.cpp")])
    torch = [tree() / folder / name for folder in TORCH_HIP for name in TORCH_HIP[folder].split()]
    own = HERE / "operators.cpp", HERE / "left_out.cpp", HERE / "isolate_llvm.cpp"
    shared = "-shared -Wl,--no-undefined"
    with harness.locked(place()):
        if not (place() / "lib" / "libtorch_hip.so").exists():
            print(f"dev: building PyTorch's HIP layers in {place()}", file=sys.stderr)
        toolchain.configure_headers(place())
        edges = _edges("lib/libc10_hip.so", c10, flags="-DC10_HIP_BUILD_MAIN_LIB", link=shared)
        edges += _edges(
            "lib/libtorch_hip.so",
            [*torch, *(toolchain.copy_into(place(), source) for source in own)],
            flags="-DTORCH_HIP_BUILD_MAIN_LIB",
            link=f"{shared} -lc10_hip -lrccl -lhiprtc",
            after="lib/libc10_hip.so",
        )
        # libtorch_hip loads this by name, for a few calls of the HIP driver interface.
        stub = [tree() / "aten/src/ATen/hip/nvrtc_stub/ATenNVRTC.cpp"]
        edges += _edges("lib/libcaffe2_nvrtc.so", stub, flags="", link=f"{shared} -lhiprtc")
        _ninja(place(), edges)
    return place() / "lib"


@functools.cache
def python_module() -> Path:
    """The folder of _wavejit_torch.so, and of the sitecustomize.py that joins it to torch."""
    folder = place() / "python"
    flags = shlex.join(toolchain.python_flags(place()))
    link = f"-shared -L{libraries()} -ltorch_hip -lc10_hip -l:libtorch_python.so.2.6"
    with harness.locked(folder):
        bindings = toolchain.copy_into(place(), HERE / "bindings.cpp")
        inputs = [*(tree() / name for name in TORCH_PYTHON), bindings]
        _ninja(folder, _edges("site/_wavejit_torch.so", inputs, flags=flags, link=link))
        write_if_changed(folder / "site/sitecustomize.py", (HERE / "import_hook.py").read_text())
    return folder / "site"


def environment() -> dict[str, str]:
    """For programs that are linked with the libraries."""
    return {"LD_LIBRARY_PATH": f"{libraries()}:{place() / 'borrowed'}"}


def commands() -> Path:
    """A folder with a python and a torchrun that have the slim PyTorch. They run in STACK."""
    paths = {**environment(), "PYTHONPATH": str(python_module())}
    return package.write_commands(place() / "bin", paths, {})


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
