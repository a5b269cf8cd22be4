#include "gpu/fault.h"

#include "gpu/code_object.h"

#include <inttypes.h>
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
    [WJ_FAULT_TRAP] = {"trap (abort or failed assert)", NULL, WJ_QUEUE_TRAP},
    [WJ_FAULT_ILLEGAL] = {"illegal instruction", NULL, WJ_QUEUE_ILLEGAL_INSTRUCTION},
    [WJ_FAULT_UNSUPPORTED] = {"unsupported instruction", NULL, WJ_QUEUE_ILLEGAL_INSTRUCTION},
};

static uint64_t address_of(const wj_fault *fault) {
    return fault->kind == WJ_FAULT_FETCH ? fault->pc : fault->address;
}

static void describe(FILE *text, const char *title, const wj_fault *fault) {
    const fault_facts *facts = &facts_by_kind[fault->kind];
    fprintf(text, "%s in kernel %.*s", facts->headline, LONGEST_TITLE, title);
    if (facts->address_is) {
        const char *access = fault->write ? "write to" : "read from";
        fprintf(text, "\n  %s address 0x%" PRIx64 ", which is %s",
                fault->kind == WJ_FAULT_FETCH ? "jump to" : access, address_of(fault),
                facts->address_is);
    }
    if (fault->kind != WJ_FAULT_FETCH)
        fprintf(text, "\n  instruction at 0x%" PRIx64 ": %s", fault->pc, fault->instruction);
    fprintf(text, "\n  workgroup (%" PRIu32 ", %" PRIu32 ", %" PRIu32 "), wave %" PRIu32,
            fault->workgroup[0], fault->workgroup[1], fault->workgroup[2], fault->wave);
    if (fault->lane >= 0)
        fprintf(text, ", lane %d", fault->lane);
}

void wj_report_fault(wj_queue *queue, const wj_launch *launch, const wj_fault *fault) {
    const fault_facts *facts = &facts_by_kind[fault->kind];
    char report[LONGEST_TITLE + 512] = "";
    FILE *text = fmemopen(report, sizeof report, "w");
    if (text) {
        char *title = wj_kernel_title(queue->gpu->config.memory, launch->descriptor);
        describe(text, title, fault);
        free(title);
        fclose(text);
    }
    if (facts->queue_error)
        wj_queue_fail(queue, facts->queue_error, "%s", report);
    else
        wj_queue_fail_access(queue, address_of(fault), fault->kind == WJ_FAULT_READ_ONLY, "%s",
                             report);
}

void wj_report_bad_launch(wj_queue *queue, const wj_launch *launch, uint32_t error,
                          const char *problem) {
    char *title = wj_kernel_title(queue->gpu->config.memory, launch->descriptor);
    wj_queue_fail(queue, error, "cannot launch kernel %.*s: %s", LONGEST_TITLE, title, problem);
    free(title);
}
