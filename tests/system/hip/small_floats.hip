// HIP's 8-bit floats and bf16, which use the conversion instructions on the GPU and plain code on
// the host. On gfx950, so do its scaled conversions.
// targets: cdna3+ gfx12
// stacks: rocm7
#include "check.h"
#include "small_float_types.h"

#if __has_include(<hip/hip_ext_ocp.h>)
// Between 2^-20 and 2^12, often with so few bits that it is a tie.
BOTH float number(unsigned i) {
    uint32_t bits = (mix(i) & 0x8fffffff) + (107 << 23);
    return bits_as<float>(i % 2 ? bits : bits & 0xfff80000);
}

template <class Small> BOTH float round_trip(unsigned i) {
#ifdef __HIP_DEVICE_COMPILE__
    // The types that a target lacks exist only on the host.
    constexpr bool fnuz =
        std::is_same_v<Small, __hip_fp8_e4m3_fnuz> || std::is_same_v<Small, __hip_fp8_e5m2_fnuz>;
    if constexpr (fnuz != HIP_FP8_TYPE_FNUZ)
        return 0;
    else
#endif
        return float(Small(number(i)));
}

template <class Small> void check_round_trip(const char *name) {
    agree(name, 8192, [] __host__ __device__(unsigned i) { return round_trip<Small>(i); });
}

// HIP's own host fallbacks drop the scale of 8-bit floats and garble some fp6 items, so the host
// calls the scalar functions under them.
void check_scaled() {
    using fcbx::Encoding;
    agree("scaled e5m2", 8192, [] __host__ __device__(unsigned i) {
#ifdef __gfx950__
        __amd_floatx2_storage_t pair = {number(i), number(i + 1)};
        auto small = __amd_cvt_floatx2_to_fp8x2_scale(pair, __AMD_OCP_E5M2, i % 4);
        return float(__amd_cvt_fp8x2_to_floatx2_scale(small, __AMD_OCP_E5M2, i % 7)[i / 8 % 2]);
#else
        auto small = fcbx::from_float<float, Encoding::E5M2Mx, true>(number(i + i / 8 % 2), i % 4);
        return fcbx::to_float<float, Encoding::E5M2Mx, true>(small, i % 7);
#endif
    });
    agree("stochastic e4m3", 8192, [] __host__ __device__(unsigned i) -> uint8_t {
#ifdef __gfx950__
        return __amd_cvt_float_to_fp8_sr_scale(number(i), __AMD_OCP_E4M3, mix(~i), 4 + i % 3);
#else
        return fcbx::from_float_sr<float, Encoding::E4M3Mx, true>(number(i), mix(~i), 4 + i % 3);
#endif
    });
    agree("scaled fp4", 8192, [] __host__ __device__(unsigned i) {
        __amd_floatx2_storage_t pair = {number(i), number(~i)};
        return __amd_cvt_floatx2_to_fp4x2_scale(pair, __AMD_OCP_E2M1, i % 16 - 8);
    });
    agree("scaled fp6", 1024, [] __host__ __device__(unsigned i) -> float {
#ifdef __gfx950__
        __amd_fp6x32_storage_t small;
        for (unsigned word = 0; word < 6; word++)
            small[word] = mix(6 * i + word);
        return __amd_cvt_fp6x32_to_floatx32_scale(small, __AMD_OCP_E3M2, i % 5)[i % 32];
#else
        unsigned bit = i % 32 * 6, word = 6 * i + bit / 32;
        uint64_t words = mix(word) | uint64_t(mix(word + 1)) << 32;
        return fcbx::to_float<float, Encoding::E3M2, true>(words >> bit % 32 & 63, i % 5);
#endif
    });
}

int main() {
    const hipDeviceProp_t gpu = properties();
    if (!strncmp(gpu.gcnArchName, "gfx942", 6)) {
        check_round_trip<__hip_fp8_e4m3_fnuz>("e4m3 fnuz");
        check_round_trip<__hip_fp8_e5m2_fnuz>("e5m2 fnuz");
    } else {
        check_round_trip<__hip_fp8_e4m3>("e4m3");
        check_round_trip<__hip_fp8_e5m2>("e5m2");
    }
    agree("bf16", 8192,
          [] __host__ __device__(unsigned i) { return float(__float2bfloat16(number(i))); });
    if (!strncmp(gpu.gcnArchName, "gfx950", 6))
        check_scaled();
    return finish();
}
#endif
