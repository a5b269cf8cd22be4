// Advice is for the program's own pages. Linux refuses it for any buffer that a GPU has mapped.
// stacks: debian13 rocm7
#include "check.h"

constexpr size_t bytes = 16384;

hipError_t advise(const void *memory) {
    return hipMemAdvise(memory, bytes, hipMemAdviseSetReadMostly, 0);
}

hipError_t ask(const void *memory, int *is_read_mostly) {
    return hipMemRangeGetAttribute(is_read_mostly, sizeof *is_read_mostly,
                                   hipMemRangeAttributeReadMostly, memory, bytes);
}

int main() {
    void *managed, *device, *pinned;
    HIP(hipMallocManaged(&managed, bytes));
    HIP(hipMalloc(&device, bytes));
    HIP(hipHostMalloc(&pinned, bytes));

    int is_read_mostly = 0;
    HIP(advise(managed));
    HIP(ask(managed, &is_read_mostly));
    REQUIRE(is_read_mostly == 1);

    for (const void *buffer : {device, pinned}) {
        REQUIRE(advise(buffer) == hipErrorInvalidValue);
        REQUIRE(ask(buffer, &is_read_mostly) == hipErrorInvalidValue);
        (void)hipGetLastError();
    }
    return finish();
}
