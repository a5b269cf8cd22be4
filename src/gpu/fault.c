#include "gpu/fault.h"

#include "check/findings.h"
#include "check/journal.h"
#include "check/source_lines.h"
#include "object/loaded.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// Leaves room for the rest of a report after a template's name.
#define LONGEST_TITLE 600

typedef struct {
    const char *headline;
    const char *address_is; // What is wrong with the address, when there is one.
    uint32_t queue_error;   // 0 for those that hardware raises as page faults.
} fault_facts;

static const fault_facts facts_by_kind[] = {
    [WJ_FAULT_UNMAPPED] = {"memory fault", "not mapped for this GPU", 0},
    [WJ_FAULT_READ_ONLY] = {"memory fault", "read-only", 0},
    [WJ_FAULT_APERTURE] = {"memory fault", "outside every aperture", WJ_QUEUE_BAD_APERTURE},
    [WJ_FAULT_SCRATCH] = {"memory fault",
                          "outside the work-item's private memory (stack overflow?)", 0},
    [WJ_FAULT_MISALIGNED] = {"memory fault", "not aligned for an atomic", WJ_QUEUE_BAD_APERTURE},
    [WJ_FAULT_FETCH] = {"memory fault", "not mapped for this GPU", 0},
    [WJ_FAULT_REVOKED] = {"memory fault", "host memory that has been unmapped or protected", 0},
    [WJ_FAULT_HALT] = {"halt (no debugger will resume the wave)", NULL, WJ_QUEUE_TRAP},
    [WJ_FAULT_TRAP] = {"trap (abort or failed assert)", NULL, WJ_QUEUE_TRAP},
    [WJ_FAULT_ILLEGAL] = {"illegal instruction", NULL, WJ_QUEUE_ILLEGAL_INSTRUCTION},
    [WJ_FAULT_UNSUPPORTED] = {"unsupported instruction", NULL, WJ_QUEUE_ILLEGAL_INSTRUCTION},
    [WJ_FAULT_IMAGE] = {"invalid or unsupported image descriptor", NULL,
                        WJ_QUEUE_ILLEGAL_INSTRUCTION},
    [WJ_FAULT_IMAGE_FORMAT] = {"unsupported image format", NULL, WJ_QUEUE_ILLEGAL_INSTRUCTION},
    [WJ_FAULT_SAMPLER] = {"unsupported sampler", NULL, WJ_QUEUE_ILLEGAL_INSTRUCTION},
};

static uint64_t address_of(const wj_fault *fault) {
    return fault->kind == WJ_FAULT_FETCH ? fault->pc : fault->address;
}

static const char *action_of(const wj_fault *fault) {
    return fault->kind == WJ_FAULT_FETCH ? "jump to" : fault->write ? "write to" : "read from";
}

static void describe(FILE *text, const wj_kernel_code *code, const wj_fault *fault) {
    const fault_facts *facts = &facts_by_kind[fault->kind];
    char *title = wj_kernel_title(code->memory, code->descriptor);
    fprintf(text, "%s in kernel %.*s", facts->headline, LONGEST_TITLE, title);
    free(title);
    if (facts->address_is)
        fprintf(text, "\n  %s address 0x%" PRIx64 ", which is %s", action_of(fault),
                address_of(fault), facts->address_is);
    if (fault->kind != WJ_FAULT_FETCH && fault->kind != WJ_FAULT_REVOKED)
        fprintf(text, "\n  instruction at 0x%" PRIx64 ": %s", fault->pc, fault->instruction);
    fprintf(text, "\n  workgroup (%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")", fault->workgroup[0],
            fault->workgroup[1], fault->workgroup[2]);
    if (fault->kind == WJ_FAULT_REVOKED)
        return;
    fprintf(text, ", wave %" PRIu32, fault->wave);
    if (fault->lane >= 0)
        fprintf(text, ", lane %d", fault->lane);
    char *lines = wj_source_lines(code->memory, fault->pc, fault->variables);
    fputs(lines ? lines : "", text);
    free(lines);
}

static void tell_supervisor(const wj_kernel_code *code, const wj_fault *fault) {
    const fault_facts *facts = &facts_by_kind[fault->kind];
    const uint32_t *id = fault->workgroup, *count = code->workgroups;
    wj_side side = {code,
                    fault->pc,
                    "fault",
                    id[0] + count[0] * (id[1] + (uint64_t)count[1] * id[2]),
                    fault->kind == WJ_FAULT_REVOKED ? -1 : (int)fault->wave,
                    fault->lane,
                    &fault->calls};
    wj_finding finding = {
        .kind = WJ_FINDING_FAULT, .sides = &side, .side_count = 1, .variables = fault->variables};
    if (!facts->address_is) {
        wj_report(&finding, "%s", facts->headline);
        return;
    }
    wj_allocation near;
    char where[WJ_WHERE_BYTES] = "";
    finding.address = address_of(fault);
    if (fault->kind == WJ_FAULT_UNMAPPED && wj_allocation_near(fault->address, &near)) {
        finding.allocation = &near;
        wj_say_where(&near, fault->address, where);
        if (wj_run_watches(WJ_CHECK_MEMORY) && fault->address - near.base >= near.size)
            finding.kind = WJ_FINDING_OUT_OF_BOUNDS;
        else if (wj_run_watches(WJ_CHECK_MEMORY) && near.state != WJ_LIVE)
            finding.kind = WJ_FINDING_USE_AFTER_FREE;
    }
    wj_report(&finding, "%s: %s address 0x%" PRIx64 ", which is %s%s%s", facts->headline,
              action_of(fault), finding.address, facts->address_is, *where ? ", " : "", where);
}

void wj_report_fault(wj_queue *queue, const wj_kernel_info *kernel, const wj_fault *fault) {
    const fault_facts *facts = &facts_by_kind[fault->kind];
    if (queue->stopped)
        return;
    char report[WJ_LONGEST_FAILURE] = "";
    FILE *text = fmemopen(report, sizeof report - 1, "w");
    if (wj_run())
        tell_supervisor(&kernel->code, fault);
    if (text && wj_run())
        fputs(facts->headline, text);
    else if (text)
        describe(text, &kernel->code, fault);
    if (text)
        fclose(text);
    if (facts->queue_error)
        wj_queue_fail(queue, facts->queue_error, "%s", report);
    else
        wj_queue_fail_access(queue, address_of(fault), fault->kind == WJ_FAULT_READ_ONLY, "%s",
                             report);
}

void wj_report_bad_launch(wj_queue *queue, const wj_launch *launch, uint32_t error,
                          const char *format, ...) {
    char problem[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    char *title = wj_kernel_title(queue->gpu->config.memory, launch->descriptor);
    wj_queue_fail(queue, error, "cannot launch kernel %.*s: %s", LONGEST_TITLE, title, problem);
    free(title);
}
