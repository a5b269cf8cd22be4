// The polynomials that WJ_OP_POLYNOMIAL evaluates. Each is a minimax fit of the relative error.
#pragma once

enum { WJ_MAX_TERMS = 10 };

typedef enum { WJ_FIT_EXP2, WJ_FIT_LOG2, WJ_FIT_SINE } wj_fit;

typedef struct {
    unsigned terms;
    double coefficients[WJ_MAX_TERMS]; // Highest power first, exact in the argument's format.
} wj_polynomial;

static const wj_polynomial wj_polynomials[] = {
    // f32: 2^x, from -1/2 to 1/2.
    [WJ_FIT_EXP2] = {7,
                     {0x1.4183d8p-13, 0x1.5f0a6ap-10, 0x1.3b2dcap-7, 0x1.c6af78p-5, 0x1.ebfbdcp-3,
                      0x1.62e43p-1, 1}},
    // f32: log2(1 + x) / x, less log2(e) as an f32, for 1 + x from the root of 1/2 to that of 2.
    [WJ_FIT_LOG2] = {10,
                     {-0x1.c20eb4p-4, 0x1.7ebc38p-3, -0x1.8810fep-3, 0x1.a2dbdap-3, -0x1.eaa18cp-3,
                      0x1.277eccp-2, -0x1.715afep-2, 0x1.ec7096p-2, -0x1.71547p-1, 0x1.499ab8p-26}},
    // f64: sin(2 pi x) / x in powers of x^2, for x up to 1/4.
    [WJ_FIT_SINE] = {5,
                     {0x1.3db1d6db34p+5, -0x1.324cedc764p+6, 0x1.4668b10502p+6, -0x1.4abbc176e8p+5,
                      0x1.921fb5210ep+2}},
};
