// 2D and 3D copies of a box inside a larger array, from pageable and from pinned memory.
#include "check.h"

constexpr size_t pitch = 256, rows = 24, slices = 5, bytes = pitch * rows * slices;

void check_box(const uint8_t *source, size_t width, size_t x) {
    const size_t height = 11, depth = 3;
    Buffer<uint8_t> flat(bytes), solid(bytes);
    std::vector<uint8_t> want(bytes), back(bytes), want_back(bytes);

    HIP(hipMemcpy2D(flat.data + x, pitch, source, 200, width, height, hipMemcpyHostToDevice));
    HIP(hipMemcpy2DAsync(back.data(), 300, flat.data + x, pitch, width, height,
                         hipMemcpyDeviceToHost, nullptr));
    HIP(hipStreamSynchronize(nullptr));
    for (size_t y = 0; y < height; y++) {
        memcpy(&want[y * pitch + x], source + y * 200, width);
        memcpy(&want_back[y * 300], source + y * 200, width);
    }
    expect("2D to the GPU", flat.read(), want);
    expect("2D to the host", back, want_back);

    hipMemcpy3DParms copy = {};
    copy.srcPtr = make_hipPitchedPtr(const_cast<uint8_t *>(source), pitch, pitch, rows);
    copy.dstPtr = make_hipPitchedPtr(solid.data, pitch, pitch, rows);
    copy.dstPos = make_hipPos(x, 2, 1);
    copy.extent = make_hipExtent(width, height, depth);
    copy.kind = hipMemcpyHostToDevice;
    HIP(hipMemcpy3D(&copy));
    want.assign(bytes, 0);
    for (size_t z = 0; z < depth; z++)
        for (size_t y = 0; y < height; y++)
            memcpy(&want[((z + 1) * rows + y + 2) * pitch + x], source + (z * rows + y) * pitch,
                   width);
    expect("3D", solid.read(), want);
}

int main() {
    auto pageable = tabulate(bytes, [](unsigned i) { return uint8_t(mix(i)); });
    uint8_t *pinned;
    HIP(hipHostMalloc(&pinned, bytes));
    memcpy(pinned, pageable.data(), bytes);
    for (const uint8_t *source : {pageable.data(), pinned}) {
        check_box(source, 128, 16);
        check_box(source, 77, 3);
    }
    return finish();
}
