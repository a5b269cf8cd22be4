// Textures and surfaces through the runtime's own descriptors and copy kernels. Texels are small
// whole numbers and coordinates are quarters, so every filtered value is exact.
#include "check.h"

// HIP 5.2 has no surfaces.
#define HAS_SURFACES (HIP_VERSION >= 50700000)
// Unoptimised, the device library keeps instructions that gfx90a lacks, and does not compile.
#ifdef __OPTIMIZE__
constexpr bool IS_OPTIMISED = true;
#else
constexpr bool IS_OPTIMISED = false;
#endif
#if __HIP_NO_IMAGE_SUPPORT || (defined(__gfx90a__) && !defined(__OPTIMIZE__))
#define WITH_IMAGES(...)
#else
#define WITH_IMAGES(...) __VA_ARGS__
#endif

constexpr int WIDTH = 16, HEIGHT = 8, DEPTH = 4, POINTS = 1024;
constexpr int SIZES[] = {WIDTH, HEIGHT, DEPTH};

enum class Shape : uint8_t { LINE, PLANE, VOLUME, LAYERS };

// In texels, from over a whole image before it to as far after it.
BOTH float place(unsigned point, int axis) {
    int size = axis == 0 ? WIDTH : axis == 1 ? HEIGHT : DEPTH;
    return float(mix(3 * point + axis) % (16 * size)) / 4 - 1.5F * float(size);
}

__global__ void sample(hipTextureObject_t texture, Shape shape, float3 scale, float *out) {
    unsigned i = global_id();
    [[maybe_unused]] float x = place(i, 0) * scale.x, y = place(i, 1) * scale.y,
                           z = place(i, 2) * scale.z;
    WITH_IMAGES(out[i] = shape == Shape::LINE     ? tex1D<float>(texture, x)
                         : shape == Shape::PLANE  ? tex2D<float>(texture, x, y)
                         : shape == Shape::VOLUME ? tex3D<float>(texture, x, y, z)
                                                  : tex2DLayered<float>(texture, x, y, i % DEPTH));
}

#if HAS_SURFACES
__global__ void transpose(hipSurfaceObject_t from, hipSurfaceObject_t to) {
    [[maybe_unused]] int x = int(threadIdx.x), y = int(threadIdx.y);
    WITH_IMAGES(float texel; surf2Dread(&texel, from, 4 * x, y); surf2Dwrite(texel, to, 4 * y, x));
}
#endif

static const std::vector<float> &texels() {
    static const auto values =
        tabulate(size_t{WIDTH} * HEIGHT * DEPTH, [](unsigned i) { return float(mix(i) % 1000); });
    return values;
}

// Gives -1 for the border.
static int addressed(int at, int size, hipTextureAddressMode mode) {
    int twice = (at % (2 * size) + 2 * size) % (2 * size);
    switch (mode) {
    case hipAddressModeWrap: return twice % size;
    case hipAddressModeMirror: return twice < size ? twice : 2 * size - 1 - twice;
    case hipAddressModeClamp: return std::clamp(at, 0, size - 1);
    default: return at < size ? std::max(at, -1) : -1;
    }
}

// As the CUDA programming guide defines it, under "Texture Fetching".
static float filtered(unsigned point, Shape shape, const hipTextureDesc &how) {
    int axes = shape == Shape::LINE ? 1 : shape == Shape::VOLUME ? 3 : 2;
    bool is_linear = how.filterMode == hipFilterModeLinear;
    float sum = 0;
    for (int corner = 0; corner < (is_linear ? 1 << axes : 1); corner++) {
        int index = shape == Shape::LAYERS ? int(point % DEPTH) * WIDTH * HEIGHT : 0;
        float weight = 1;
        for (int axis = 0, stride = 1; axis < axes; stride *= SIZES[axis++]) {
            float at = place(point, axis) - (is_linear ? 0.5F : 0), share = at - std::floor(at);
            int side = corner >> axis & 1;
            int texel = addressed(int(std::floor(at)) + side, SIZES[axis], how.addressMode[0]);
            weight *= texel < 0 ? 0 : !is_linear ? 1 : side ? share : 1 - share;
            index += std::max(texel, 0) * stride;
        }
        sum += weight * texels()[index];
    }
    return sum;
}

static void check_samplers(const hipResourceDesc &resource, Shape shape) {
    Buffer<float> out(POINTS);
    for (auto mode :
         {hipAddressModeWrap, hipAddressModeMirror, hipAddressModeClamp, hipAddressModeBorder}) {
        for (auto filter : {hipFilterModePoint, hipFilterModeLinear}) {
            if (filter == hipFilterModeLinear && shape >= Shape::VOLUME &&
                strstr(properties().gcnArchName, "gfx90a"))
                continue; // Newer HIPs refuse it.
            hipTextureDesc how = {};
            std::fill_n(how.addressMode, 3, mode);
            how.filterMode = filter;
            how.normalizedCoords = mode == hipAddressModeWrap || mode == hipAddressModeMirror;
            float3 scale = how.normalizedCoords ? float3{1.F / WIDTH, 1.F / HEIGHT, 1.F / DEPTH}
                                                : float3{1, 1, 1};
            hipTextureObject_t texture = {};
            HIP(hipCreateTextureObject(&texture, &resource, &how, nullptr));
            sample<<<blocks_for(POINTS), 256>>>(texture, shape, scale, out.data);
            expect("samples", out.read(),
                   tabulate(POINTS, [&](unsigned i) { return filtered(i, shape, how); }));
            HIP(hipDestroyTextureObject(texture));
        }
    }
}

static hipResourceDesc array_of(size_t width, size_t height, size_t depth, unsigned flags) {
    hipResourceDesc resource = {};
    hipChannelFormatDesc format = hipCreateChannelDesc<float>();
    resource.resType = hipResourceTypeArray;
    HIP(hipMalloc3DArray(&resource.res.array.array, &format, {width, height, depth}, flags));
    hipMemcpy3DParms copy = {};
    copy.dstArray = resource.res.array.array;
    copy.extent = {width, std::max(height, size_t{1}), std::max(depth, size_t{1})};
    copy.srcPtr = {const_cast<float *>(texels().data()), 4 * width, width, copy.extent.height};
    copy.kind = hipMemcpyHostToDevice;
    HIP(hipMemcpy3D(&copy));
    return resource;
}

static void check_arrays() {
    check_samplers(array_of(WIDTH, 0, 0, 0), Shape::LINE);
    check_samplers(array_of(WIDTH, HEIGHT, 0, 0), Shape::PLANE);
    check_samplers(array_of(WIDTH, HEIGHT, DEPTH, 0), Shape::VOLUME);
    check_samplers(array_of(WIDTH, HEIGHT, DEPTH, hipArrayLayered), Shape::LAYERS);
}

static void check_pitched_memory() {
    constexpr size_t PITCH = 256;
    Buffer<float> rows(tabulate(PITCH / 4 * HEIGHT, [](unsigned i) {
        return i % (PITCH / 4) < WIDTH ? texels()[i / (PITCH / 4) * WIDTH + i % (PITCH / 4)] : -1;
    }));
    hipResourceDesc resource = {};
    resource.resType = hipResourceTypePitch2D;
    resource.res.pitch2D = {rows.data, hipCreateChannelDesc<float>(), WIDTH, HEIGHT, PITCH};
    check_samplers(resource, Shape::PLANE);
}

static void check_surfaces() {
#if HAS_SURFACES
    hipResourceDesc from = array_of(WIDTH, HEIGHT, 0, hipArraySurfaceLoadStore),
                    to = array_of(HEIGHT, WIDTH, 0, hipArraySurfaceLoadStore);
    hipSurfaceObject_t source = {}, destination = {};
    HIP(hipCreateSurfaceObject(&source, &from));
    HIP(hipCreateSurfaceObject(&destination, &to));
    transpose<<<1, dim3(WIDTH, HEIGHT)>>>(source, destination);
    std::vector<float> got(size_t{WIDTH} * HEIGHT);
    constexpr size_t ROW = sizeof(float) * HEIGHT;
    HIP(hipMemcpy2DFromArray(got.data(), ROW, to.res.array.array, 0, 0, ROW, WIDTH,
                             hipMemcpyDeviceToHost));
    expect("transposed", got, tabulate(got.size(), [](unsigned i) {
               return texels()[i % HEIGHT * WIDTH + i / HEIGHT];
           }));
#endif
}

int main() {
    setenv("GPU_IMAGE_BUFFER_WAR", "0", 1); // docs/images.md has the reason.
    int claims_images = 0;
    HIP(hipDeviceGetAttribute(&claims_images, hipDeviceAttributeImageSupport, 0));
    hipDeviceProp_t device = properties();
    bool has_images = !strstr(device.gcnArchName, "gfx94") && !strstr(device.gcnArchName, "gfx95");
    REQUIRE(bool(claims_images) == has_images);
    if (has_images && (IS_OPTIMISED || !strstr(device.gcnArchName, "gfx90a"))) {
        check_arrays();
        check_pitched_memory();
        check_surfaces();
    }
    return finish();
}
