"""Which of PyTorch's files go into each library, as patterns in its hipified tree."""

ATEN = "aten/src/ATen"
C10_HIP = {"c10/hip": "*.cpp impl/*Impl.cpp"}
# The lists of aten/src/ATen/CMakeLists.txt and build_variables.bzl.
TORCH_HIP = {
    f"{ATEN}/hip": "*.cpp *.hip detail/*.cpp detail/*.hip impl/*.cpp tunable/*.cpp",
    f"{ATEN}/miopen": "*.cpp",
    f"{ATEN}/native": "miopen/*.cpp cudnn/hip/*.cpp hip/linalg/*.cpp hip/*.cpp hip/*.hip "
    "*/hip/*.cpp */hip/*.hip quantized/cudnn/hip/*.cpp",
    "torch/csrc": "CudaIPCTypes.cpp cuda/comm.cpp cuda/memory_snapshot.cpp cuda/nccl.cpp "
    "cuda/CUDAPluggableAllocator.cpp profiler/stubs/cuda.cpp autograd/functions/comm.cpp "
    "jit/runtime/register_cuda_ops.cpp",
    "torch/csrc/distributed/c10d": "reducer_cuda.cpp NCCLUtils.cpp FlightRecorder.cpp "
    "ProcessGroupNCCL.cpp intra_node_comm.cpp intra_node_comm.cu NanCheck.cu",
}
# It calls a dispatch stub, whose arguments are the CPU variants that libtorch_cpu has.
OWN_FLAGS = {"BatchLinearAlgebra.cpp": "-DHAVE_AVX2_CPU_DEFINITION -DHAVE_AVX512_CPU_DEFINITION"}
# torchgen writes these.
GENERATED = (
    *(f"Register{key}CUDA.cpp" for key in ("", "NestedTensor", "Quantized", "Sparse", "SparseCsr")),
    "UfuncCUDA_add.cu",
)
# Composable Kernel, which Debian's source lacks, and the loader of NVIDIA's run-time compiler.
LEFT_OUT = ("ck_*.hip", "LazyNVRTC.cpp")
# libtorch_hip loads this by name, for hipRTC and a few calls of the HIP driver interface.
NVRTC = {f"{ATEN}/hip/nvrtc_stub": "ATenNVRTC.cpp"}
# The files of libtorch_python that exist only in a GPU build, or that differ in one.
PYTHON = {
    "torch/csrc/cuda": "Event.cpp Module.cpp python_comm.cpp Stream.cpp Graph.cpp MemPool.cpp "
    "shared/cudart.cpp shared/nvtx.cpp shared/cudnn.cpp utils.cpp GdsFile.cpp python_nccl.cpp",
    "torch/csrc": "Module.cpp Generator.cpp Storage.cpp StorageMethods.cpp StorageSharing.cpp "
    "tensor/python_tensor.cpp distributed/c10d/init.cpp",
    ATEN: "DLConvertor.cpp",
}
# Most files include these, and parsing them would be a quarter of the build.
HOST_HEADERS = (
    *("ATen/Dispatch.h", "ATen/TensorUtils.h", "ATen/core/Tensor.h", "ATen/hip/HIPContext.h"),
    *("ATen/native/DispatchStub.h", "ATen/native/TensorIterator.h"),
)
KERNEL_HEADERS = (
    *("hip/hip_runtime.h", *HOST_HEADERS, "ATen/AccumulateType.h", "ATen/NumericUtils.h"),
    *("ATen/native/hip/Loops.cuh", "ATen/hip/Atomic.cuh"),
)
