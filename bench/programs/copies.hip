// Bytes a second of memcpy, and of hipMemcpy in each direction.
#include "measure.h"

#include <vector>

constexpr size_t size = 256 << 20;

void measure(const char *name, void *to, const void *from) {
    double best = best_seconds([&] {
        HIP(hipMemcpy(to, from, size, hipMemcpyDefault));
        HIP(hipDeviceSynchronize());
    });
    printf(", \"%s\": %g", name, size / best);
}

int main() {
    std::vector<unsigned> source(size / sizeof(unsigned)), pageable(source.size());
    for (size_t i = 0; i < source.size(); i++)
        source[i] = i * 2654435761;
    void *pinned, *first, *second, *third;
    HIP(hipHostMalloc(&pinned, size));
    for (void **device : {&first, &second, &third})
        HIP(hipMalloc(device, size));

    void *volatile observed = pageable.data();
    printf("{\"memcpy\": %g", size / best_seconds([&] { memcpy(observed, source.data(), size); }));
    memset(observed, 0, size);

    // One chain, so that the comparison at its end checks every copy.
    measure("pageable to device", first, source.data());
    measure("device to pinned", pinned, first);
    measure("pinned to device", second, pinned);
    measure("device to device", third, second);
    measure("device to pageable", pageable.data(), third);
    printf("}\n");
    REQUIRE(pageable == source);
}
