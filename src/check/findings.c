#include "check/findings.h"

#include "check/fetch.h"
#include "check/journal.h"
#include "check/lanes.h"
#include "check/places.h"
#include "util/memo.h"
#include "util/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static wj_memo known;

// A function that is not inlined may be at fault for one caller, and a copy for one launch.
static uint64_t hash_of(const wj_side *side) {
    uint64_t hash = side->pc ^ (uintptr_t)side->kernel->launched_by << 16;
    for (unsigned i = 0; side->calls && i < WJ_MIN(side->calls->depth, WJ_MOST_CALLS); i++)
        hash = hash * UINT64_C(0x9e3779b97f4a7c15) + side->calls->returns[i];
    return hash;
}

static wj_memo_key key_of(const wj_finding *finding) {
    const wj_side *first = finding->sides;
    return (wj_memo_key){hash_of(first), finding->side_count > 1 ? hash_of(first + 1) : 0,
                         (first->kernel->descriptor ^ first->kernel->version << 44) +
                             finding->kind + (finding->if_named ? WJ_FINDING_KIND_COUNT : 0)};
}

bool wj_is_repeat(const wj_finding *finding) {
    wj_finding_record *record = wj_memo_find(&known, key_of(finding));
    if (record)
        atomic_fetch_add_explicit(&record->count, 1, memory_order_relaxed);
    return record;
}

static wj_side_record describe_side(const wj_side *side) {
    wj_side_record record = {.launch = wj_stack_of_host(side->kernel->launched_by),
                             .wave = side->wave,
                             .lane = side->lane};
    if (side->kernel->agent) {
        char *action = wj_format("%s by %s", side->action, side->kernel->agent);
        record.action = wj_journal_text(action);
        free(action);
        return record;
    }
    record.code = wj_gpu_place(side->kernel, side->pc);
    record.calls = wj_stack_of_wave(side->kernel, side->calls);
    record.action = wj_journal_text(side->action);
    record.kernel = wj_kernel_text(side->kernel);
    uint64_t index = side->workgroup;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t count = WJ_MAX(side->kernel->workgroups[axis], 1);
        record.workgroup[axis] = (uint32_t)(index % count);
        index /= count;
    }
    wj_instruction instruction;
    if (wj_decode_at(side->kernel, side->pc, &instruction)) {
        char text[WJ_DISASSEMBLY_SIZE];
        wj_disassemble(&instruction, text, sizeof text);
        record.instruction = wj_journal_text(text);
        if (instruction.family <= WJ_FAMILY_SMEM) // Some of these run as an access of lane 0.
            record.lane = WJ_NOBODY;
    }
    return record;
}

// The others are found at the start of a block, before its statements have run.
static bool is_found_at_instruction(wj_finding_kind kind) {
    return kind != WJ_FINDING_MISSING_WAIT && kind != WJ_FINDING_MISSING_WAIT_STATE &&
           kind != WJ_FINDING_UNALLOCATED_REGISTER;
}

// They are those of the first side whose wave is at hand.
static void keep_variables(const wj_finding *finding, wj_side_record *sides) {
    if (finding->variables) {
        sides->variables = wj_journal_lane(finding->variables);
        return;
    }
    for (unsigned i = 0; i < finding->side_count && is_found_at_instruction(finding->kind); i++) {
        const wj_side *side = &finding->sides[i];
        if (!side->calls || !side->calls->wave)
            continue;
        wj_lane_record *lane =
            wj_record_lane(side->kernel, side->calls->wave, side->pc, sides[i].lane);
        sides[i].variables = lane ? wj_journal_lane(lane) : 0;
        free(lane);
        return;
    }
}

static void describe_allocation(const wj_allocation *allocation, wj_finding_record *record) {
    record->allocation_base = allocation->base;
    record->allocation_size = allocation->size;
    record->made = wj_stack_of_host(allocation->made);
    record->freed = wj_stack_of_host(allocation->freed);
}

void wj_report(const wj_finding *finding, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    size_t size = sizeof(wj_finding_record) + finding->side_count * sizeof(wj_side_record);
    wj_finding_record *record = wj_allocate(1, size);
    record->count = 1;
    record->kind = finding->kind;
    record->address = finding->address;
    record->message = wj_journal_text(message);
    record->advice = wj_journal_text(finding->advice);
    record->if_named = wj_journal_text(finding->if_named);
    record->unless_named = wj_journal_text(finding->unless_named);
    if (finding->flag_read)
        record->flag_read = wj_gpu_place(finding->sides->kernel, finding->flag_read);
    record->gpu = WJ_NOBODY;
    for (unsigned i = finding->side_count; i-- > 0;)
        record->gpu =
            finding->sides[i].kernel->agent ? record->gpu : (int32_t)finding->sides[i].kernel->gpu;
    record->side_count = finding->side_count;
    for (unsigned i = 0; i < finding->side_count; i++)
        record->sides[i] = describe_side(&finding->sides[i]);
    keep_variables(finding, record->sides);
    wj_allocation nearest;
    if (finding->allocation)
        describe_allocation(finding->allocation, record);
    else if (finding->is_global && wj_allocation_near(finding->address, &nearest) &&
             finding->address - nearest.base < nearest.size)
        describe_allocation(&nearest, record);
    void *copy = wj_journal_add(WJ_RECORD_FINDING, record, size);
    if (finding->side_count)
        wj_memo_add(&known, key_of(finding), copy);
    free(record);
}
