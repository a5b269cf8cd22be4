// What device.c uses of HIP, as calls of CUDA's driver.
#pragma once
#include <cuda.h>

typedef CUmodule hipModule_t;
typedef CUfunction hipFunction_t;

#define hipSuccess CUDA_SUCCESS
#define hipModuleGetFunction cuModuleGetFunction
#define hipModuleLaunchKernel cuLaunchKernel
#define hipDeviceSynchronize cuCtxSynchronize
#define hipMalloc(pointer, size) cuMemAlloc((CUdeviceptr *)(pointer), size)
#define hipFree(pointer) cuMemFree((CUdeviceptr)(pointer))
#define hipMemcpyHtoD(to, from, size) cuMemcpyHtoD((CUdeviceptr)(to), from, size)
#define hipMemcpyDtoH(to, from, size) cuMemcpyDtoH(to, (CUdeviceptr)(from), size)

static inline int hipModuleLoad(hipModule_t *module, const char *path) {
    CUcontext context;
    return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
           cuModuleLoad(module, path);
}
