#include "check/profile/coverage.h"

#include "check/journal.h"
#include "check/places.h"
#include "util/memo.h"

#include <link.h>

static wj_memo covered;

static wj_memo_key key_of(const wj_kernel_code *kernel, uint64_t pc, wj_probe probe) {
    return (wj_memo_key){pc, kernel->identity, (uint64_t)probe.bytes << 8 | probe.kind};
}

bool wj_is_covered(const wj_kernel_code *kernel, uint64_t pc, wj_probe probe) {
    return wj_memo_find(&covered, key_of(kernel, pc, probe));
}

void wj_note_covered(const wj_kernel_code *kernel, uint64_t pc, wj_probe probe) {
    if (wj_is_covered(kernel, pc, probe))
        return;
    wj_note_host_files(kernel->identity);
    bool is_branch = probe.kind == WJ_PROBE_OUTCOME;
    wj_coverage_record record = {.code = wj_gpu_place(kernel, pc),
                                 .what = is_branch ? WJ_COVERS_OUTCOME : WJ_COVERS_CODE,
                                 .number = probe.bytes};
    wj_memo_add(&covered, key_of(kernel, pc, probe),
                wj_journal_add(WJ_RECORD_COVERAGE, &record, sizeof record));
}

static int note_file(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    static wj_memo noted;
    wj_memo_key key = {module->dlpi_addr, (uintptr_t)module->dlpi_name, 0};
    if (wj_memo_find(&noted, key))
        return 0;
    wj_coverage_record record = {.code.file = wj_module_text(module->dlpi_name),
                                 .what = WJ_COVERS_FILE};
    wj_memo_add(&noted, key, wj_journal_add(WJ_RECORD_COVERAGE, &record, sizeof record));
    return 0;
}

void wj_note_host_files(uint64_t identity) {
    static _Atomic uint64_t last;
    if (atomic_exchange(&last, identity) != identity || !identity)
        dl_iterate_phdr(note_file, NULL);
}
