// Every field of a kernel descriptor is honoured, refused here by name, or has no effect.
//
// setup.c and the back ends honour the three sizes, the entry's offset, the counts of registers,
// the float modes with DX10_CLAMP, IEEE_MODE and FP16_OVFL, the wave's size, the preloaded
// arguments, and every bit that enables an initial register.
//
// These have no effect that a correct kernel could see:
// - PRIORITY, BULKY, WG_RR_EN, FWD_PROGRESS, GLG_EN, WGP_MODE and TG_SPLIT say where and when waves
//   run. All waves here make progress, and those of a workgroup share a unit, which each allows.
// - PRIV, TRAP_PRESENT and CDBG_USER concern trap handlers and debuggers, and none runs. tinygrad
//   sets PRIV on gfx11.
// - MEM_ORDERED and IMAGE_OP order image instructions, which stop the kernel by name.
// - INST_PREF_SIZE and DISABLE_PERF only change timing and counters.
// - ACCUM_OFFSET splits one file of registers in two. The halves are apart here, so it shows only
//   in GPR_ALLOC.
// - DYNAMIC_VGPR: a wave can always reach all its registers.
// - USES_DYNAMIC_STACK is for the runtime, which then puts a larger size in the packet.
// - GRANULATED_LDS_SIZE is replaced by the packet's size. A PM4 queue reads it itself.
// - Reserved bits, and the fields of other targets. Real descriptors do set some: ROCr's own
//   kernels count their SGPRs on RDNA. A target that cannot preload runs the kernel's own prologue.
#include "exec/descriptor.h"

#include "util/util.h"

enum { DESCRIPTOR_ALIGNMENT = 64, ENTRY_ALIGNMENT = 256, UNDEFINED_WORK_ITEM_IDS = 3 };

typedef struct {
    uint8_t word; // 1 or 2, of COMPUTE_PGM_RSRC.
    uint8_t first, count;
    const char *problem;
} refusal;

#define NOT_EMULATED(field) "its descriptor sets " field ", which is not emulated"
static const refusal refusals[] = {
    {1, 22, 1, NOT_EMULATED("DEBUG_MODE")},
    {2, 13, 1, NOT_EMULATED("ENABLE_EXCEPTION_ADDRESS_WATCH")},
    {2, 14, 1, NOT_EMULATED("ENABLE_EXCEPTION_MEMORY")},
    {2, 24, 1, NOT_EMULATED("ENABLE_EXCEPTION_IEEE_754_FP_INVALID_OPERATION")},
    {2, 25, 1, NOT_EMULATED("ENABLE_EXCEPTION_FP_DENORMAL_SOURCE")},
    {2, 26, 1, NOT_EMULATED("ENABLE_EXCEPTION_IEEE_754_FP_DIVISION_BY_ZERO")},
    {2, 27, 1, NOT_EMULATED("ENABLE_EXCEPTION_IEEE_754_FP_OVERFLOW")},
    {2, 28, 1, NOT_EMULATED("ENABLE_EXCEPTION_IEEE_754_FP_UNDERFLOW")},
    {2, 29, 1, NOT_EMULATED("ENABLE_EXCEPTION_IEEE_754_FP_INEXACT")},
    {2, 30, 1, NOT_EMULATED("ENABLE_EXCEPTION_INT_DIVIDE_BY_ZERO")},
};

const char *wj_descriptor_problem(const wj_descriptor *d, uint64_t address, wj_target target) {
    const uint32_t words[] = {d->resources1, d->resources2};
    const wj_target_facts *facts = &wj_facts[target];
    if (address % DESCRIPTOR_ALIGNMENT)
        return "its descriptor is not aligned to 64 bytes";
    if ((address + (uint64_t)d->entry_offset) % ENTRY_ALIGNMENT)
        return "its first instruction is not aligned to 256 bytes";
    if (wj_field(d->resources2, 1, 5) > WJ_MAX_USER_SCALARS)
        return "its descriptor's USER_SGPR_COUNT is more than 16";
    if (wj_field(d->resources2, 11, 2) == UNDEFINED_WORK_ITEM_IDS)
        return "its descriptor's ENABLE_VGPR_WORKITEM_ID is 3, which is undefined";
    for (const refusal *r = refusals; r < refusals + WJ_COUNT(refusals); r++)
        if (wj_field(words[r->word - 1], r->first, r->count))
            return r->problem;
    if (facts->shared_vgprs && wj_field(d->resources3, 0, 4))
        return NOT_EMULATED("SHARED_VGPR_COUNT");
    if (facts->traps_at_start_and_end && wj_field(d->resources3, 10, 1))
        return NOT_EMULATED("TRAP_ON_START");
    if (facts->traps_at_start_and_end && wj_field(d->resources3, 11, 1))
        return NOT_EMULATED("TRAP_ON_END");
    return NULL;
}
