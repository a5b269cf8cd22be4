// DPP, swizzles, permutes and lane reads, in the forms that every generation has.
#include "check.h"

struct Seen {
    unsigned quad, row_scan, mirrored, rotated, swizzled, pushed, lane_five;
};

template <int control> __device__ unsigned dpp(unsigned value) {
    return __builtin_amdgcn_update_dpp(0, value, control, 0xf, 0xf, false);
}

__global__ void exchange(Seen *out, const unsigned *in) {
    unsigned value = in[threadIdx.x], scan = value;
    scan += dpp<0x111>(scan); // row_shr:1
    scan += dpp<0x112>(scan);
    scan += dpp<0x114>(scan);
    scan += dpp<0x118>(scan);
    out[threadIdx.x] = {dpp<0x1b>(value), // quad_perm:[3,2,1,0]
                        scan,
                        dpp<0x140>(value), // row_mirror
                        dpp<0x123>(value), // row_ror:3
                        unsigned(__builtin_amdgcn_ds_swizzle(value, 0x1f | 21 << 10)),
                        unsigned(__builtin_amdgcn_ds_permute(4 * (__lane_id() ^ 9), value)),
                        unsigned(__builtin_amdgcn_readlane(value, 5))};
}

int main() {
    const unsigned wave = properties().warpSize;
    auto v = random_words(128);
    Buffer<unsigned> in(v);
    Buffer<Seen> out(128);
    exchange<<<1, 128>>>(out.data, in.data);
    expect("lanes", out.read(), tabulate(128, [&](unsigned i) {
               unsigned row = i & ~15, scan = 0;
               for (unsigned j = row; j <= i; j++)
                   scan += v[j];
               return Seen{v[i ^ 3],  scan,     v[i ^ 15],          v[row + (i - 3) % 16],
                           v[i ^ 21], v[i ^ 9], v[i - i % wave + 5]};
           }));
    return finish();
}
