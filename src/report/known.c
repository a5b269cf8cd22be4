#include "report/known.h"

#include "check/records.h"
#include "util/pattern.h"
#include "util/util.h"

#define BEFORE_BARRIER "^LDS *must precede the barrier$\n"
#define AT_DIFFERENT_BARRIERS "meet at different barriers$\n"

// docs/findings.md has the evidence for each.
static const wj_known_finding known[] = {
    {"Tensile", "it clears registers by reading far past LDS, where hardware gives zero",
     "lds-overrun\n", .kernels = "^Cijk_\n^Custom_Cijk_\n", .action = "^" WJ_FAR_READ "\n"},
    {"Tensile", "it leaves fewer wait states around a matrix instruction than the manual asks for",
     "missing-wait-state\n", .kernels = "^Cijk_\n", .instructions = "^v_mfma_\n"},
    {"rocFFT", "work-items with no part in a pass load past LDS, and drop what they get",
     "lds-overrun\n", .kernels = "^fft_rtc_\n", .action = "^read$\n",
     .launcher = "/librocfft.so\n"},
    {"rocSOLVER", "potf2 writes a root over the pivot while other waves may still read that",
     "lds-race\n", .kernels = "rocsolver::*potf2_kernel_small<\n"},
    {"rocPRIM", "a merge stores an index for each work-item, past those that it reserved",
     "out-of-bounds\n", .action = "^write$\n",
     .files = "/rocprim/device/detail/device_merge.hpp$\n",
     .functions = "^partition_kernel_impl<\n"},
    {"rocPRIM", "a merge loads one key past its range, and drops it", "lds-overrun\nlds-race\n",
     .files = "/rocprim/\n", .functions = "^serial_merge<\n"},
    {"rocRAND", "the surplus element of MT19937's tail wraps round to the first", "global-race\n",
     .files = "/rng/mt19937.hpp$\n", .functions = "^generate_kernel<\n"},
    {"rocBLAS", "every work-item of a check of numerics tests and sets one flag, with no atomics",
     "global-race\n", .kernels = "rocblas_check_numerics_\n", .launcher = "/librocblas.so\n"},
    {"RCCL", "the last line of an odd count is reduced whole, though half was never loaded",
     "uninitialized\n", "from a register$\n", .files = "/prims_ll.h$\n"},
    {"RCCL", "a workgroup with nothing to move saves its steps while its other waves load them",
     "global-race\n", .files = "/prims_ll.h$\n", .functions = "^~Primitives\n"},
    {"RCCL", "it fills a channel's table of peers on one stream, while another may still clear it",
     "global-race\n", "by a copy races with an earlier write by a kernel$\n",
     .kernels = "^__amd_rocclr_fillBuffer\n", .launcher = "/librccl.so\n"},
    {"XLA", "its sort has barriers with no wait for the LDS accesses before them",
     "missing-waitcnt\n", BEFORE_BARRIER, .kernels = "^sort\n",
     .launcher = "/xla_rocm_plugin.so\n"},
    {"libgomp", "the first thread of a team meets the others at barriers of its own",
     "divergent-barrier\n", AT_DIFFERENT_BARRIERS, .files = "/libgomp/\n"},
    {"libgomp", "every team sets the same global settings, while others read them", "global-race\n",
     .files = "/libgomp/\n", .functions = "^gomp_gcn_enter_kernel$\n^GOMP_teams4$\n"},
    {"libgomp", "it releases a lock without waiting for the stores that were made under it",
     "global-race\n", .advice = "^only a release is missing\n", .flag_files = "/libgomp/\n"},
    {"Kokkos", "the last workgroup of a reduction reads the others' sums with no acquire",
     "global-race\n", .advice = "^only an acquire is missing\n",
     .allocator = "^Kokkos::Impl::HIPInternal::scratch_space(\n"},
    {"Kokkos", "every insertion tests and sets a map's flag, with no atomics", "global-race\n",
     .files = "/Kokkos_UnorderedMap.hpp$\n", .functions = "^insert<\n"},
    {"Kokkos", "LLVM drops the wait of a barrier that starts the loop of a team's scan",
     "missing-waitcnt\n", BEFORE_BARRIER, .files = "/Kokkos_HIP_Team.hpp$\n",
     .functions = "^team_broadcast<\n"},
    {"GCC", "an OpenACC gang's first worker meets the others at barriers of its own",
     "divergent-barrier\n", AT_DIFFERENT_BARRIERS, .kernels = "._omp_fn.\n"},
};

static bool member_matches(json_object *object, const char *key, const char *patterns) {
    return !patterns ||
           (wj_json_text(object, key) && wj_matches_any(patterns, wj_json_text(object, key)));
}

static bool side_matches(json_object *side, const wj_known_finding *entry) {
    json_object *frame = wj_json_element(side, "frames", 0);
    return !(entry->kernels && wj_json_element(side, "callers", 0)) &&
           (!wj_json_text(side, "kernel") || member_matches(side, "kernel", entry->kernels)) &&
           member_matches(wj_json_element(side, "launch", 0), "module", entry->launcher) &&
           member_matches(side, "action", entry->action) &&
           member_matches(frame, "file", entry->files);
}

static bool was_allocated_by(json_object *finding, const char *patterns) {
    bool was = !patterns;
    WJ_FOR_ELEMENTS (call, json_object_object_get(finding, "allocation"), "made")
        was |= member_matches(call, "symbol", patterns);
    return was;
}

const wj_known_finding *wj_known_finding_like(json_object *finding) {
    json_object *flag = wj_json_element(json_object_object_get(finding, "flag_read"), "frames", 0);
    for (const wj_known_finding *entry = known; entry < known + WJ_COUNT(known); entry++) {
        bool matches = member_matches(finding, "kind", entry->kinds) &&
                       member_matches(finding, "message", entry->message) &&
                       member_matches(finding, "advice", entry->advice) &&
                       was_allocated_by(finding, entry->allocator) &&
                       member_matches(flag, "file", entry->flag_files) &&
                       wj_json_element(finding, "sides", 0);
        bool has_culprit = false;
        WJ_FOR_ELEMENTS (side, finding, "sides") {
            matches &= side_matches(side, entry);
            has_culprit |=
                member_matches(side, "instruction", entry->instructions) &&
                member_matches(wj_json_element(side, "frames", 0), "function", entry->functions);
        }
        if (matches && has_culprit)
            return entry;
    }
    return NULL;
}
