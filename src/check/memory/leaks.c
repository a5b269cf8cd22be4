// The runtime allocates for itself too, during any of its calls, and the program cannot free that.
// So a leak is the last allocation of a call whose purpose is to allocate.
#include "check/memory/leaks.h"

#include "check/findings.h"
#include "util/pattern.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

#define ALLOCATING_CALLS "Malloc\nAlloc\n^hsa_amd_memory_pool_allocate\n"

// The index of the program's own first frame.
static unsigned depth_of_runtime(void *const *stack) {
    unsigned depth = 0;
    Dl_info place;
    for (unsigned i = 0; i < WJ_HOST_FRAMES && stack[i]; i++)
        if (dladdr(stack[i], &place) && wj_matches_any(WJ_RUNTIME_LIBRARIES, place.dli_fname))
            depth = i + 1;
    return depth;
}

static const uint8_t *relative_to_end(const uint8_t *end) {
    int32_t distance;
    memcpy(&distance, end - sizeof distance, sizeof distance);
    return end + distance;
}

static bool is_mapped(const void *address) {
    Dl_info place;
    return dladdr(address, &place);
}

// HIP 6 and later leave their entry points by a jump, so only the x86 call says which it was.
static const void *callee_of(const uint8_t *return_address) {
    static const uint8_t branch_target[] = {0xf3, 0x0f, 0x1e, 0xfa};
    enum { CALL = 0xe8, BOUNDS_PREFIX = 0xf2, INDIRECT = 0xff, CALL_SLOT = 0x15, JUMP_SLOT = 0x25 };
    const uint8_t *end = return_address, *stub = relative_to_end(end);
    if (end[-5] == CALL && is_mapped(stub)) {
        stub += memcmp(stub, branch_target, sizeof branch_target) ? 0 : sizeof branch_target;
        end = stub + (*stub == BOUNDS_PREFIX) + 6;
    }
    bool has_slot = end[-6] == INDIRECT && (end[-5] == CALL_SLOT || end[-5] == JUMP_SLOT) &&
                    is_mapped(relative_to_end(end));
    return has_slot ? *(const void *const *)relative_to_end(end) : NULL;
}

static bool allocates(const void *code) {
    Dl_info place;
    return dladdr(code, &place) && place.dli_sname &&
           wj_matches_any(ALLOCATING_CALLS, place.dli_sname);
}

static void report_leak(const wj_allocation *allocation) {
    void *const *stack = allocation->made->frames;
    unsigned depth = depth_of_runtime(stack);
    if (!allocation->on_device || !depth || !is_mapped(stack[depth]))
        return;
    static const wj_host_stack none;
    void *const *next = (allocation->made_next ? allocation->made_next : &none)->frames;
    bool was_last = next[depth_of_runtime(next)] != stack[depth] ||
                    memcmp((const void *)next, (const void *)stack, depth * sizeof *stack) == 0;
    if (was_last && (allocates(stack[depth - 1]) || allocates(callee_of(stack[depth]))))
        wj_report(&(wj_finding){.kind = WJ_FINDING_LEAK, .allocation = allocation},
                  "%" PRIu64 " bytes of device memory were never freed", allocation->size);
}

void wj_report_leaks(void) {
    wj_for_live_allocations(report_leak);
}
