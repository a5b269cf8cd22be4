// Approximations, division and roots over the whole range of floats. A few random operands would
// miss a polynomial that is slightly off, or a wrong border between two cases.
#include "check.h"

#ifndef SAMPLES
#define SAMPLES (1u << 17)
#endif

// Every power of two with its nearest neighbours, then any bits, then numbers of ordinary size.
BOTH float sample(unsigned i) {
    if (i < 512 * 8)
        return bits_as<float>((i / 8 << 23) + i % 8 - 4);
    uint32_t bits = mix(i);
    return bits_as<float>(i % 2 ? bits : (bits & 0x87ffffff) + 0x3c000000);
}

BOTH double wide_sample(unsigned i) {
    return bits_as<double>(uint64_t(bits_as<uint32_t>(sample(i))) << 32 | mix(~i));
}

// The instruction alone: a compiler may wrap a builtin in scaling.
#define INSTRUCTION(name)                                                                          \
    name, [] __device__(unsigned i) {                                                              \
        float result;                                                                              \
        asm(name " %0, %1\n s_nop 1" : "=v"(result) : "v"(sample(i)));                             \
        return result;                                                                             \
    }

double flushed(double x) {
    return fabs(x) < std::numeric_limits<float>::min() ? copysign(0, x) : x;
}

double sine_of_turns(double x) {
    double turns = remainder(x, 1);
    return sin(2 * M_PI * (fabs(turns) > 0.25 ? copysign(0.5, turns) - turns : turns));
}

bool within_one_ulp(float got, double exact) {
    if (!std::isfinite(float(exact)) || exact == 0)
        return got == float(exact) || (std::isnan(got) && std::isnan(exact));
    return fabs(got - exact) <= ldexp(1, std::max(ilogb(exact), -126) - 23);
}

template <class F> void sweep(const char *name, F instruction, double (*exact)(double)) {
    Buffer<float> out(SAMPLES);
    tabulate_kernel<<<blocks_for(SAMPLES), 256>>>(out.data, SAMPLES, instruction);
    auto got = out.read();
    for (unsigned i = 0; i < SAMPLES; i++) {
        checks++;
        if (!within_one_ulp(got[i], exact(sample(i))) && failures++ < 10)
            fprintf(stderr, "%s of %a is %a, not %a\n", name, sample(i), got[i], exact(sample(i)));
    }
}

int main() {
    sweep(INSTRUCTION("v_rcp_f32"), [](double x) { return flushed(1 / flushed(x)); });
    sweep(INSTRUCTION("v_rsq_f32"), [](double x) { return 1 / sqrt(flushed(x)); });
    sweep(INSTRUCTION("v_sqrt_f32"), [](double x) { return sqrt(flushed(x)); });
    sweep(INSTRUCTION("v_exp_f32"), [](double x) { return flushed(exp2(x)); });
    sweep(INSTRUCTION("v_log_f32"), [](double x) { return log2(flushed(x)); });
    sweep(INSTRUCTION("v_sin_f32"), sine_of_turns);
    sweep(INSTRUCTION("v_cos_f32"),
          [](double x) { return sine_of_turns(0.25 - fabs(remainder(x, 1))); });

    agree("float division", SAMPLES,
          [] __host__ __device__(unsigned i) { return sample(i) / sample(mix(i) % SAMPLES); });
    agree("double division", SAMPLES, [] __host__ __device__(unsigned i) {
        return wide_sample(i) / wide_sample(mix(i) % SAMPLES);
    });
    agree("double root", SAMPLES,
          [] __host__ __device__(unsigned i) { return sqrt(wide_sample(i)); });
    return finish();
}
