// Every input is 0. The twins make the same values and drop them, or are given them.
#include "cases.h"

#include <cmath>

KERNEL divide_by_zero(const float *in, float *out) {
    float ratio = 1 / in[id()];                  // not-finite
    out[id()] = bug || in[id()] > 0 ? ratio : 0; // with
}

KERNEL overflow_in_softmax(const float *in, float *out) {
    float score = in[id()] + 100, largest = bug ? 0 : in[0] + 100;
    float weight = expf(score - largest); // not-finite
    out[id()] = weight * 0.5F;            // with
}

KERNEL negative_variance(const double *in, double *out) {
    double variance = in[id()] - 1e-9;
    double deviation = sqrt(bug ? variance : fmax(variance, 0.0)); // not-finite
    out[id()] = deviation + 1;                                     // with
}

KERNEL too_large_for_a_half(const float *in, void *out) {
    auto narrow = _Float16(in[id()] + (bug ? 7e4F : 6e4F)); // not-finite
    static_cast<_Float16 *>(out)[id()] = narrow;            // with
}

KERNEL through_lds(const float *in, float *out) {
    __shared__ float tile[128];
    float large = in[id()] + 1e30F;
    tile[id()] = large * (bug ? large : 2); // not-finite
    __syncthreads();
    out[id()] = tile[127 - id()] + 1; // with
}

__global__ void masked_scores(const float *in, float *out) {
    out[id()] = 2 * (id() % 2 ? in[id()] : -INFINITY);
}

__global__ void saturates(const float *in, float *out) {
    out[id()] = 1 / (1 + expf(in[id()] + 200)) + tanhf(in[id()] + 200);
}

template <bool bug> void launch_all() {
    float *in = zeros<float>(128), *out = zeros<float>(128);
    divide_by_zero<bug><<<1, 64>>>(in, out);
    overflow_in_softmax<bug><<<1, 64>>>(in, out);
    negative_variance<bug><<<1, 64>>>(zeros<double>(64), zeros<double>(64));
    too_large_for_a_half<bug><<<1, 64>>>(in, zeros<_Float16>(64));
    through_lds<bug><<<1, 128>>>(in, out);
    masked_scores<<<1, 64>>>(in, out);
    masked_scores<<<1, 64>>>(out, out);
    saturates<<<1, 64>>>(in, out);
}

MAIN
