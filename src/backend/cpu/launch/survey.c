#include "backend/cpu/launch/survey.h"

#include "backend/cpu/launch/start.h"
#include "check/fetch.h"
#include "check/lanes.h"
#include "check/race/polls.h"

enum { LOOK_AHEAD = 16 };

// Nothing marks a poll of LDS as it runs, so this looks for one where the wave goes on.
static void find_lds_poll(const wj_wave *wave, wj_standing *standing) {
    const wj_kernel_code *code = &wave->kernel->info.code;
    uint64_t exec = wj_read64(wave->scalars + WJ_SREG_EXEC) & wave->all_lanes, pc = standing->pc;
    wj_instruction in;
    for (unsigned i = 0; i < LOOK_AHEAD && exec && wj_decode_at(code, pc, &in); i++) {
        if (in.family == WJ_FAMILY_DS && in.address.kind && wj_synchronises(code, pc, true)) {
            standing->state = WJ_POLLING_LDS;
            standing->pc = pc;
            standing->address =
                wave->vectors[in.address.reg][__builtin_ctzll(exec)] + (uint32_t)in.offset;
            return;
        }
        pc += 4U * in.word_count;
    }
}

wj_standing wj_survey_wave(const wj_wave *wave, bool at_barrier) {
    wj_standing standing = {.workgroup = wave->place->index,
                            .wave = wave->scalars[WJ_SREG_WAVE_INDEX],
                            .pc = wave->resume->key.pc};
    if (at_barrier) {
        standing.state = WJ_AT_BARRIER;
        standing.pc = wj_barrier_of(wave);
    } else if (!wave->poll_pc) {
        find_lds_poll(wave, &standing);
    } else {
        uint64_t in_lds = wave->polled - (uintptr_t)wave->lds;
        uint64_t global = wj_address_map_address_of(wave->config->memory, wave->polled);
        standing.pc = wave->poll_pc;
        standing.state = in_lds < wave->lds_bytes ? WJ_POLLING_LDS : WJ_POLLING;
        standing.address = in_lds < wave->lds_bytes ? in_lds : global ? global : wave->polled;
    }
    return standing;
}

void wj_describe_fault(const wj_wave *wave, wj_fault *fault) {
    memcpy(fault->workgroup, wave->place->id, sizeof fault->workgroup);
    fault->wave = wave->scalars[WJ_SREG_WAVE_INDEX];
    fault->calls = wave->calls;
    fault->calls.wave = NULL;
    wj_name_instruction(&wave->kernel->info.code, fault);
    fault->variables = wj_record_lane(&wave->kernel->info.code, wave, fault->pc, fault->lane);
}
