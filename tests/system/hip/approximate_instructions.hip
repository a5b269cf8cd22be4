// The hardware's own reciprocals and transcendentals, within one unit in the last place, plus
// one for rounding the host's exact value.
#include "expressions.h"

#define NEAR(low, high, device, host)                                                              \
    CHECK_EXPRESSION(float, operands_between<float>(low, high), 2, device, float(host))

int main() {
    NEAR(-1e9, 1e9, __builtin_amdgcn_rcpf(a), 1.0 / a);
    NEAR(1e-9, 1e3, __builtin_amdgcn_rsqf(a), 1 / sqrt(double(a)));
    NEAR(0, 1e20, __builtin_amdgcn_sqrtf(a), sqrt(double(a)));
    NEAR(2, 1e6, __log2f(a), log2(double(a)));
    // The argument counts whole turns.
    NEAR(0.1, 0.4, __builtin_amdgcn_sinf(a), sin(2 * M_PI * a));
    NEAR(-0.15, 0.15, __builtin_amdgcn_cosf(a), cos(2 * M_PI * a));
    NEAR(1, 100, __builtin_amdgcn_fractf(a), a - floorf(a));
    NEAR(-2, 2, __saturatef(a), std::clamp(a, 0.0f, 1.0f));
    return finish();
}
