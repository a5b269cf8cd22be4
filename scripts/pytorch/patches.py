"""What PyTorch 2.6 needs changed for ROCm 7 and for Debian's CPU build. No kernel's logic is."""

from pathlib import Path

from pytorch.toolchain import write_if_changed

ATEN = "aten/src/ATen"
# File, text and its replacement.
PATCHES = (
    # HIP's warpSize is no longer a constant expression.
    ("c10/macros/Macros.h", "#define C10_WARP_SIZE warpSize", "#define C10_WARP_SIZE 64"),
    # hipBLAS 3 has only HIP's names for types.
    (f"{ATEN}/hip/tunable/GemmHipblaslt.h", "hipblasDatatype_t", "hipDataType"),
    # hipRTC no longer puts type traits in std, so kernels compiled at run time need PyTorch's.
    (
        f"{ATEN}/native/hip/jit_utils.cpp",
        "hiprtc_safe() {\n#ifdef USE_ROCM",
        "hiprtc_safe() {\n#if ROCM_VERSION < 70000",
    ),
    # Debian's TCPStore has no libuv server, and torchrun has no way to ask for the other.
    ("torch/csrc/distributed/c10d/init.cpp", "    useLibUV};", "    /*useLibUV=*/false};"),
)


def apply(tree: Path) -> None:
    """A file that has its patch already is left alone."""
    for name, old, new in PATCHES:
        text = (tree / name).read_text().replace(old, new)
        assert new in text, f"{name} does not have '{old}'"
        write_if_changed(tree / name, text)
