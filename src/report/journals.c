#include "report/journals.h"

#include "target/target.h"
#include "util/demangle.h"
#include "util/log.h"
#include "util/util.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALLEST_MAPPING = 1 << 20 };

static bool is_known(const wj_journals *journals, const char *path) {
    for (size_t i = 0; i < journals->count; i++)
        if (strcmp(journals->list[i]->path, path) == 0)
            return true;
    return false;
}

// Records that were handed out point into earlier mappings, so those stay. Each is at least twice
// as long as the last. A journal that could not be read would pass for a clean one.
static void map(wj_journal *journal, uint64_t bytes) {
    if (bytes <= journal->mapped)
        return;
    journal->mapped = WJ_MAX(2 * bytes, SMALLEST_MAPPING);
    int file = open(journal->path, O_RDWR | O_CLOEXEC);
    journal->header =
        file < 0 ? MAP_FAILED
                 : mmap(NULL, journal->mapped, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (journal->header == MAP_FAILED)
        wj_give_up("cannot read the findings in %s: %m", journal->path);
    close(file);
}

// A file that is still being made is left for the next look.
static void take_in(wj_journals *journals, const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    uint64_t used = 0;
    bool is_ready = read(file, &used, sizeof used) == sizeof used && used;
    close(file);
    if (!is_ready)
        return;
    wj_journal *journal = wj_allocate(1, sizeof *journal);
    *journal = (wj_journal){wj_copy_text(path), .size = sizeof(wj_journal_header)};
    map(journal, journal->size);
    journals->list = (wj_journal **)wj_reallocate((void *)journals->list, journals->count + 1,
                                                  sizeof *journals->list);
    journals->list[journals->count++] = journal;
}

static const wj_record *record_at(const wj_journal *journal, uint64_t position) {
    return (const wj_record *)((const uint8_t *)journal->header + position);
}

static bool is_sound(const wj_record *record, uint64_t room) {
    if (room < sizeof *record || record->size > room || record->size % 8)
        return false;
    const wj_finding_record *finding = (const wj_finding_record *)record;
    const wj_block_record *block = (const wj_block_record *)record;
    const wj_span_record *span = (const wj_span_record *)record;
    const wj_stack_record *stack = (const wj_stack_record *)record;
    const wj_lane_record *lane = (const wj_lane_record *)record;
    switch (record->kind) {
    case WJ_RECORD_LANE:
        return record->size >= sizeof *lane && lane->target < WJ_TARGET_COUNT && lane->lanes &&
               lane->depth <= WJ_COUNT(lane->frames);
    case WJ_RECORD_TEXT: return record->size > sizeof *record;
    case WJ_RECORD_FINDING:
        return record->size >= sizeof *finding && finding->kind < WJ_FINDING_KIND_COUNT &&
               finding->side_count <= (record->size - sizeof *finding) / sizeof *finding->sides;
    case WJ_RECORD_SPAN: return record->size >= sizeof *span && span->kind <= WJ_SPAN_WAIT;
    case WJ_RECORD_BLOCK:
        return record->size >= sizeof *block && block->target < WJ_TARGET_COUNT &&
               block->word_count <= (record->size - sizeof *block) / 4;
    case WJ_RECORD_TRAFFIC: return record->size >= sizeof(wj_traffic_record);
    case WJ_RECORD_STACK:
        return record->size >= sizeof *stack &&
               stack->count <= (record->size - sizeof *stack) / sizeof *stack->calls;
    case WJ_RECORD_COVERAGE: return record->size >= sizeof(wj_coverage_record);
    default: return false;
    }
}

static void extend(wj_journal *journal) {
    uint64_t used = journal->header->used;
    struct stat status;
    if (used == journal->size || journal->is_damaged)
        return;
    journal->is_damaged = stat(journal->path, &status) < 0 || used > (uint64_t)status.st_size;
    if (!journal->is_damaged)
        map(journal, used);
    while (!journal->is_damaged && journal->size < used) {
        const wj_record *record = record_at(journal, journal->size);
        journal->is_damaged = !is_sound(record, used - journal->size);
        journal->size += journal->is_damaged ? 0 : record->size;
    }
}

void wj_journals_refresh(wj_journals *journals) {
    DIR *folder = opendir(journals->folder);
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, WJ_JOURNAL_PREFIX, strlen(WJ_JOURNAL_PREFIX)) != 0)
            continue;
        char *path = wj_format("%s/%s", journals->folder, entry->d_name);
        if (!is_known(journals, path))
            take_in(journals, path);
        free(path);
    }
    if (folder)
        closedir(folder);
    for (size_t i = 0; i < journals->count; i++)
        extend(journals->list[i]);
}

bool wj_journals_have_writers(const wj_journals *journals) {
    bool locked = false;
    for (size_t i = 0; i < journals->count && !locked; i++) {
        int file = open(journals->list[i]->path, O_RDWR | O_CLOEXEC);
        locked = file >= 0 && flock(file, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
        if (file >= 0)
            close(file);
    }
    return locked;
}

const void *wj_next_record(const wj_journal *journal, wj_record_kind kind, uint64_t *position) {
    *position = WJ_MAX(*position, sizeof(wj_journal_header));
    while (*position < journal->size) {
        const wj_record *record = record_at(journal, *position);
        if (!is_sound(record, journal->size - *position))
            break;
        *position += record->size;
        if (record->kind == kind)
            return record;
    }
    return NULL;
}

const char *wj_text_in(const wj_journal *journal, wj_text text) {
    const char *start = (const char *)journal->header + text;
    return text && text < journal->size && memchr(start, '\0', journal->size - text) ? start : NULL;
}

static const void *record_in(const wj_journal *journal, uint32_t start, wj_record_kind kind) {
    const wj_record *record = record_at(journal, start);
    bool is_there = start && start < journal->size && start % 8 == 0 &&
                    is_sound(record, journal->size - start) && record->kind == kind;
    return is_there ? record : NULL;
}

const wj_stack_record *wj_stack_in(const wj_journal *journal, wj_stack stack) {
    static const wj_stack_record none;
    return (const wj_stack_record *)record_in(journal, stack, WJ_RECORD_STACK) ?: &none;
}

const wj_lane_record *wj_lane_in(const wj_journal *journal, uint32_t start) {
    return record_in(journal, start, WJ_RECORD_LANE);
}

char *wj_program_of(const wj_journal *journal) {
    return wj_format("%.*s", (int)sizeof journal->header->program, journal->header->program);
}

static char *demangled(const char *symbol) {
    wj_demangle_load_runtime();
    return wj_demangle(symbol);
}

char *wj_kernel_in(const wj_journal *journal, wj_text symbol) {
    const char *name = wj_text_in(journal, symbol);
    return demangled(name && *name ? name : "(unnamed)");
}

void wj_locate_in(const wj_journal *journal, wj_code_place place, wj_location *found) {
    const char *path = wj_text_in(journal, place.file);
    wj_locate(wj_module_at(path ? path : ""), place.offset, found);
}

char *wj_name_place(const wj_journal *journal, wj_code_place place, const wj_location *found) {
    const char *given = wj_text_in(journal, place.symbol);
    if (!found->symbol)
        return given ? wj_copy_text(given) : wj_format("0x%" PRIx64, found->offset);
    char *function = demangled(found->symbol);
    char *name = wj_format("%s+0x%" PRIx64, function, found->offset);
    free(function);
    return name;
}
