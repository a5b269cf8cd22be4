// Memory that the program maps itself: in a row, twice, for two GPUs, and in another process.
// wavejit: --gpus 2
// stacks: rocm7
#include "partner.h"
#include "stir.h"

#if HIP_VERSION_MAJOR >= 6
const unsigned count = 1 << 19;
const size_t bytes = count * sizeof(unsigned);
using Handle = hipMemGenericAllocationHandle_t;

Handle create(int gpu) {
    hipMemAllocationProp wanted = {};
    wanted.type = hipMemAllocationTypePinned;
    wanted.requestedHandleType = hipMemHandleTypePosixFileDescriptor;
    wanted.location = {hipMemLocationTypeDevice, gpu};
    Handle handle;
    HIP(hipMemCreate(&handle, bytes, &wanted, 0));
    return handle;
}

unsigned *reserve(size_t pieces) {
    void *address;
    HIP(hipMemAddressReserve(&address, pieces * bytes, 0, nullptr, 0));
    return static_cast<unsigned *>(address);
}

void map(unsigned *address, Handle handle) {
    HIP(hipMemMap(address, bytes, 0, handle, 0));
    for (int gpu : {0, 1}) {
        hipMemAccessDesc access = {{hipMemLocationTypeDevice, gpu}, hipMemAccessFlagsProtReadWrite};
        HIP(hipMemSetAccess(address, bytes, &access, 1));
    }
}

std::vector<unsigned> fetch(const unsigned *data, size_t pieces = 1) {
    std::vector<unsigned> values(pieces * count);
    HIP(hipDeviceSynchronize());
    HIP(hipMemcpy(values.data(), data, pieces * bytes, hipMemcpyDeviceToHost));
    return values;
}

void importer(const Line &line) {
    int descriptor;
    Handle handle;
    line.receive<char>(&descriptor);
    line.meet();
    HIP(hipMemImportFromShareableHandle(&handle, reinterpret_cast<void *>(intptr_t(descriptor)),
                                        hipMemHandleTypePosixFileDescriptor));
    close(descriptor);
    unsigned *data = reserve(1);
    map(data, handle);
    stir_on_gpu(data, count, 3);
    expect("kept by a descriptor alone", fetch(data), stirred(random_words(count, 3), 3));
}

void map_in_a_row_and_twice() {
    Handle first = create(0), second = create(1);
    unsigned *row = reserve(2), *alias = reserve(1);
    map(row, first);
    map(row + count, second);
    map(alias, second);
    auto values = random_words(2 * size_t(count));
    HIP(hipMemcpy(row, values.data(), 2 * bytes, hipMemcpyHostToDevice));
    stir_on_gpu(row + 7, 2 * count - 7, 1); // So that one wave touches both pieces.
    stir_on_gpu(row, 7, 1);
    expect("a row", fetch(row, 2), values = stirred(values, 1));

    HIP(hipSetDevice(1));
    values.erase(values.begin(), values.begin() + count);
    stir_on_gpu(alias, count, 2);
    expect("an alias", fetch(row + count), values = stirred(values, 2));
    HIP(hipSetDevice(0));

    HIP(hipMemUnmap(row, bytes));
    map(row, second);
    stir_on_gpu(row, count, 3);
    expect("an address used again", fetch(alias), stirred(values, 3));
    for (unsigned *address : {row, row + count, alias})
        HIP(hipMemUnmap(address, bytes));
    HIP(hipMemRelease(first));
    HIP(hipMemRelease(second));
    HIP(hipMemAddressFree(row, 2 * bytes));
    HIP(hipMemAddressFree(alias, bytes));
}

size_t free_bytes() {
    size_t free, total;
    HIP(hipMemGetInfo(&free, &total));
    return free;
}

void export_to(const Partner &line) {
    Handle handle = create(0);
    unsigned *data = reserve(1);
    map(data, handle);
    HIP(hipMemcpy(data, random_words(count, 3).data(), bytes, hipMemcpyHostToDevice));
    int descriptor;
    HIP(hipMemExportToShareableHandle(&descriptor, handle, hipMemHandleTypePosixFileDescriptor, 0));
    line.send('.', descriptor);
    close(descriptor);
    size_t before = free_bytes();
    HIP(hipMemUnmap(data, bytes));
    HIP(hipMemRelease(handle));
    REQUIRE(free_bytes() == before);
    line.meet();
    REQUIRE(line.status() == 0);
    REQUIRE(free_bytes() == before + bytes);
}

int main() {
    Partner line(importer);
    map_in_a_row_and_twice();
    export_to(line);
    return finish();
}
#endif
