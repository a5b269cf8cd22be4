// Faults for each checker, through an image that lies over a buffer.
#include "cases.h"

#if defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__)
#define OPERANDS(sampler) " v24, v[20:21], %0" sampler " dmask:1\n"
#else
#define OPERANDS(sampler) " v24, [v21, v20], %0" sampler " dmask:1 dim:2D\n"
#endif
#ifdef __GFX12__
#define WAIT "s_wait_loadcnt 0\n"
#define SAMPLE_WAIT "s_wait_samplecnt 0\n"
#define WRONG_WAIT WAIT
#else
#define WAIT "s_waitcnt vmcnt(0)\n"
#define SAMPLE_WAIT WAIT
#define WRONG_WAIT "s_waitcnt lgkmcnt(0)\n"
#endif
#define ASSEMBLY(text, ...) asm volatile(text ::__VA_ARGS__ : "v20", "v21", "v24", "memory")
#define AT_ORIGIN "v_mov_b32 v20, 0\nv_mov_b32 v21, 0\n"
#define IMAGE_LOAD "image_load" OPERANDS("")

constexpr int WIDTH = 64, HEIGHT = 4;

using Image = unsigned __attribute__((address_space(4))) *;
using Place = int __attribute__((ext_vector_type(2)));
using Sampler = unsigned __attribute__((ext_vector_type(4)));
using Descriptor = unsigned __attribute__((ext_vector_type(8)));

// HIP 5.2 has no surfaces, but a texture object starts with the same descriptor.
__device__ inline void put(hipTextureObject_t image, int x, int y, float value) {
    __ockl_image_store_2D(Image(uintptr_t(image)), Place{x, y}, value);
}

KERNEL one_texel_for_two_workgroups(hipTextureObject_t image) {
    put(image, int(threadIdx.x), bug ? 0 : int(blockIdx.x), float(id())); // global-race
}

KERNEL unwritten_coordinate(hipTextureObject_t image, const float *never, float *out) {
    float x = bug ? never[id()] : 0;
    out[id()] = tex2D<float>(image, x, 0); // uninitialized
}

KERNEL unwritten_texel(hipTextureObject_t line, float *out) {
    if (tex1Dfetch<char2>(line, int(id()) + (bug ? 32 : 0)).y == 5) // uninitialized
        out[id()] = 1;
}

// The format has two channels, so the fourth component is a constant.
KERNEL component_of_an_unwritten_texel(hipTextureObject_t line, float *out) {
    float x = __ockl_image_load_1Db(Image(uintptr_t(line)), 32 + int(id()))[bug ? 1 : 3];
    if (x > 5) // uninitialized
        out[id()] = 1;
}

KERNEL texel_for_some_lanes(hipTextureObject_t line, const float *never, float *out) {
    float x = never[id()];
    asm volatile("" : "+v"(x));
    if (id() < hidden(bug ? 16 : 32))
        x = __ockl_image_load_1Db(Image(uintptr_t(line)), int(id()))[0];
    asm volatile("" : "+v"(x));
    if (x > 5) // uninitialized
        out[id()] = 1;
}

// The first word counts 256 bytes, which is a row.
KERNEL image_past_its_buffer(const Descriptor *image) {
    Descriptor moved = *image;
    moved[0] += bug ? HEIGHT : HEIGHT - 1;
    ASSEMBLY(AT_ORIGIN IMAGE_LOAD WAIT, "s"(moved)); // out-of-bounds
}

KERNEL sample_with_the_wrong_wait() {
    ASSEMBLY(AT_ORIGIN "image_sample" OPERANDS(", %1"), "s"(Descriptor{}), "s"(Sampler{})); // with
    if (bug)
        ASSEMBLY(WRONG_WAIT "v_mov_b32 v24, v24", ); // missing-waitcnt
    else
        ASSEMBLY(SAMPLE_WAIT "v_mov_b32 v24, v24", );
}

KERNEL coordinate_still_loading(const float *zero) {
    ASSEMBLY(AT_ORIGIN "global_load_dword v20, %0, off", "v"(zero)); // with
    if (!bug)
        ASSEMBLY(WAIT, );
    ASSEMBLY(IMAGE_LOAD WAIT, "s"(Descriptor{})); // missing-waitcnt
}

// What a store through an image has written counts as written.
KERNEL branch_on_texels(const float *rows, float *out) {
    if (rows[id()] > 1)
        out[id()] = 1;
}

static hipTextureObject_t image_over(float *rows) {
    hipResourceDesc resource = {};
    resource.resType = hipResourceTypePitch2D;
    resource.res.pitch2D = {rows, hipCreateChannelDesc<float>(), WIDTH, HEIGHT, 4 * WIDTH};
    hipTextureDesc how = {};
    hipTextureObject_t image = {};
    HIP(hipCreateTextureObject(&image, &resource, &how, nullptr));
    return image;
}

// Only its first 32 texels are written.
static hipTextureObject_t half_written_line() {
    char2 *texels = unwritten<char2>(64);
    HIP(hipMemset(texels, 0, 32 * sizeof *texels));
    hipResourceDesc resource = {};
    resource.resType = hipResourceTypeLinear;
    resource.res.linear = {texels, hipCreateChannelDesc<char2>(), 64 * sizeof *texels};
    hipTextureDesc how = {};
    hipTextureObject_t line = {};
    HIP(hipCreateTextureObject(&line, &resource, &how, nullptr));
    return line;
}

template <bool bug> void launch_all() {
    constexpr size_t TEXELS = size_t{WIDTH} * HEIGHT;
    float *rows = unwritten<float>(TEXELS), *out = zeros<float>(32);
    hipTextureObject_t image = image_over(rows);
    one_texel_for_two_workgroups<bug><<<2, 32>>>(image);
    branch_on_texels<bug><<<1, 32>>>(rows, out);
    unwritten_coordinate<bug><<<1, 32>>>(image, unwritten<float>(32), out);
    hipTextureObject_t line = half_written_line();
    unwritten_texel<bug><<<1, 32>>>(line, out);
    component_of_an_unwritten_texel<bug><<<1, 32>>>(line, out);
    texel_for_some_lanes<bug><<<1, 32>>>(line, unwritten<float>(32), out);
    sample_with_the_wrong_wait<bug><<<1, 32>>>();
    coordinate_still_loading<bug><<<1, 32>>>(out);
    image_past_its_buffer<bug><<<1, 32>>>(reinterpret_cast<const Descriptor *>(image));
}

MAIN
