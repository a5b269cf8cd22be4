// Debian's source has no Composable Kernel. PyTorch calls these only if it is the preferred
// library.
#include <ATen/native/hip/ck_bgemm.h>
#include <ATen/native/hip/ck_gemm.h>

#define LEFT_OUT(function, ARGUMENTS, type)                                                        \
    template <> void at::native::function<type>(ARGUMENTS(type)) {                                 \
        C10_THROW_ERROR(NotImplementedError, "this build of PyTorch has no Composable Kernel");    \
    }

LEFT_OUT(gemm_internal_ck, CUDABLAS_GEMM_ARGTYPES, double)
LEFT_OUT(gemm_internal_ck, CUDABLAS_GEMM_ARGTYPES, float)
LEFT_OUT(gemm_internal_ck, CUDABLAS_GEMM_ARGTYPES, at::Half)
LEFT_OUT(gemm_internal_ck, CUDABLAS_GEMM_ARGTYPES, at::BFloat16)
LEFT_OUT(bgemm_internal_ck, CUDABLAS_BGEMM_ARGTYPES, at::BFloat16)
