#include "backend/cpu/watch/looks.h"

#include "backend/cpu/engine/sides.h"
#include "backend/cpu/handlers/access.h"
#include "check/journal.h"
#include "check/lanes.h"
#include "check/looks/lines.h"
#include "check/looks/looks.h"
#include "check/looks/watched.h"
#include "check/source_lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define WORK_ITEM "work-item (%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")"

enum { MOST_DWORDS = 4, VALUE_TEXT_BYTES = 200 };

// Gives its place in the grid, and says whether the user has chosen it.
static bool find_work_item(const wj_wave *wave, unsigned lane, uint32_t item[3]) {
    uint32_t index = wave->scalars[WJ_SREG_WAVE_INDEX] * wave->lanes + lane;
    for (unsigned axis = 0; axis < 3; index /= wave->place->size[axis++])
        item[axis] = wave->place->id[axis] * wave->kernel->launch.workgroup[axis] +
                     index % wave->place->size[axis];
    return wj_is_chosen_item(item);
}

static void print(const wj_wave *wave, uint64_t pc, unsigned lane, const uint32_t item[3],
                  const char *line) {
    wj_side side = wj_side_of(wave, pc, "pause", (int)lane);
    wj_lane_record *variables = wj_record_lane(side.kernel, wave, pc, (int)lane);
    if (variables)
        variables->line = (uint32_t)strtoul(strrchr(line, ':') + 1, NULL, 10);
    wj_finding finding = {
        .kind = WJ_FINDING_PRINT, .sides = &side, .side_count = 1, .variables = variables};
    if (!variables && !wj_has_variables(side.kernel))
        finding.advice = "the debug information has no variables; rebuild with -g -O0";
    wj_report(&finding, WORK_ITEM " is at %s", item[0], item[1], item[2], line);
    free(variables);
}

void wj_print_at_line(const wj_wave *wave, uint64_t pc, uint64_t lanes) {
    WJ_FOR_LANES (line, wj_printed_lines_at(wave->kernel->info.code.identity, pc)) {
        WJ_FOR_LANES (lane, wj_has_shown_enough((unsigned)line) ? 0 : lanes) {
            uint32_t item[3];
            if (find_work_item(wave, (unsigned)lane, item) && wj_may_show((unsigned)line))
                print(wave, pc, (unsigned)lane, item, wj_run()->looks.lines[line]);
        }
    }
}

// Nothing says what type the bytes have, so this gives the likely ones.
static void write_value(char text[VALUE_TEXT_BYTES], const void *bytes, unsigned size) {
    union {
        uint64_t bits;
        double real;
        int32_t numbers[MOST_DWORDS];
        float reals[MOST_DWORDS];
    } value = {.numbers = {0}};
    memcpy(&value, bytes, WJ_MIN(size, sizeof value));
    FILE *file = wj_require_memory(fmemopen(text, VALUE_TEXT_BYTES, "w"));
    if (size < 4)
        fprintf(file, "%" PRIu64 " (0x%0*" PRIx64 ")", value.bits, 2 * (int)size, value.bits);
    for (unsigned i = 0; i < WJ_MIN(size / 4, MOST_DWORDS); i++)
        fprintf(file, "%s%" PRId32 " (0x%08" PRIx32 ", float %.9g)", i ? ", " : "",
                value.numbers[i], (uint32_t)value.numbers[i], (double)value.reals[i]);
    if (size == 8)
        fprintf(file, "; or long %" PRId64 ", double %.17g", (int64_t)value.bits, value.real);
    fclose(file);
}

static void write_operand(char text[VALUE_TEXT_BYTES], wj_wave *wave, const wj_step *step,
                          unsigned operand, unsigned lane) {
    const wj_row *rows = wj_at(wave, step->arg[operand]);
    uint32_t data[MOST_DWORDS] = {0};
    for (unsigned i = 0;
         i < MOST_DWORDS && 4 * i < step->access.bytes && step->arg[operand] != WJ_ABSENT; i++)
        data[i] = rows[i][lane];
    write_value(text, data, step->access.bytes);
}

static void report_write(wj_wave *wave, const wj_step *step, const wj_targets *targets,
                         unsigned lane, wj_finding finding, const uint32_t item[3]) {
    bool is_store = wj_step_op(step) == WJ_OP_STORE;
    bool compares = !is_store && (step->access.atomic == WJ_ATOMIC_COMPARE_SWAP ||
                                  step->access.atomic == WJ_ATOMIC_FCOMPARE_SWAP);
    char value[VALUE_TEXT_BYTES], old[VALUE_TEXT_BYTES], expected[VALUE_TEXT_BYTES] = "",
                                                         where[WJ_WHERE_BYTES] = "";
    write_operand(value, wave, step, WJ_ARG_DATA, lane);
    if (compares)
        write_operand(expected, wave, step, WJ_ARG_DATA2, lane);
    write_value(old, (const void *)targets->host[lane], targets->bytes);
    if (finding.allocation)
        (void)snprintf(where, sizeof where, ", offset %" PRIu64 " of its allocation",
                       finding.address - finding.allocation->base);
    wj_side side = wj_side_of(wave, wj_pc_of(wave, step), wj_action_of(step), (int)lane);
    char *advice = wj_format("before the wave's instruction, it held %s", old);
    finding.advice = advice;
    finding.sides = &side;
    wj_report(&finding, WORK_ITEM " %s %u byte%s at 0x%" PRIx64 "%s%s %s%s%s", item[0], item[1],
              item[2], is_store ? "writes" : "updates", targets->bytes,
              targets->bytes > 1 ? "s" : "", finding.address, where,
              is_store ? ":" : ", with the operand", value, compares ? ", only if it holds " : "",
              expected);
    free(advice);
}

void wj_report_watched_writes(wj_wave *wave, const wj_step *step, const wj_targets *targets) {
    WJ_FOR_LANES (lane, targets->global) {
        uint64_t address = wj_address_of_target(wave, step, targets->host[lane]);
        wj_allocation allocation;
        uint32_t item[3];
        unsigned watches = wj_watches_of(address, targets->bytes, &allocation);
        bool shows = false;
        WJ_FOR_LANES (index, watches && find_work_item(wave, (unsigned)lane, item) ? watches : 0)
            shows |= wj_may_show(WJ_MOST_LOOKS + (unsigned)index);
        if (shows)
            report_write(wave, step, targets, (unsigned)lane,
                         (wj_finding){WJ_FINDING_WRITE, address,
                                      allocation.size ? &allocation : NULL, .side_count = 1},
                         item);
    }
}
