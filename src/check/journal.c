#include "check/journal.h"

#include "util/guard.h"
#include "util/log.h"
#include "util/memo.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { GROWTH = 256 << 10 };

static wj_run_settings settings;
static char *folder;

static struct journal {
    pthread_mutex_t lock;
    wj_journal_header *_Atomic header;
    char *path;
    uint64_t room; // Its blocks are allocated, so a full disk cannot raise SIGBUS.
    uint64_t wanted;
} journal = {.lock = PTHREAD_MUTEX_INITIALIZER};
static wj_memo texts;

static void leave_to_parent(void) {
    journal = (struct journal){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void read_settings(void) {
    const char *named = getenv(WJ_RUN_VARIABLE);
    if (!named || !*named)
        return;
    char *path = wj_format("%s/" WJ_SETTINGS_NAME, named);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && read(file, &settings, sizeof settings) == sizeof settings) {
        folder = wj_copy_text(named);
        pthread_atfork(NULL, NULL, leave_to_parent);
    } else {
        wj_log("this process is not watched, because it cannot read %s", path);
    }
    if (file >= 0)
        close(file);
    free(path);
}

const wj_run_settings *wj_run(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return folder ? &settings : NULL;
}

const char *wj_run_folder(void) {
    return folder;
}

bool wj_run_watches(unsigned flags) {
    return wj_run() && settings.watches & flags;
}

static void grow(void *unused) {
    (void)unused;
    int file = open(journal.path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    if (posix_fallocate(file, 0, (off_t)journal.wanted) == 0)
        journal.room = journal.wanted;
    if (journal.room && !journal.header) {
        void *mapped = mmap(NULL, WJ_LARGEST_JOURNAL, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        // The mapping keeps this lock, by which the supervisor knows that more may come.
        if (mapped != MAP_FAILED && madvise(mapped, WJ_LARGEST_JOURNAL, MADV_DONTFORK) == 0)
            (void)flock(file, LOCK_SH);
        journal.header = mapped == MAP_FAILED ? NULL : mapped;
    }
    close(file);
}

static bool make_room(uint64_t size) {
    if (size <= journal.room)
        return true;
    journal.wanted = wj_round_up(size + size / 4, GROWTH);
    if (journal.wanted < WJ_LARGEST_JOURNAL && journal.wanted <= wj_largest_file())
        wj_guard_run_apart(grow, NULL);
    return size <= journal.room;
}

// Needs the lock. Findings that went nowhere would pass for a clean run.
static wj_journal_header *own_header(void) {
    if (journal.header)
        return journal.header;
    // The time tells apart the programs that one process becomes.
    journal.path = wj_format("%s/" WJ_JOURNAL_PREFIX "%d-%llx", folder, getpid(),
                             (unsigned long long)wj_now());
    if (!make_room(sizeof *journal.header) || !journal.header)
        wj_give_up(
            "cannot write %s, through which this process reports; see the room on that disk, "
            "and ulimit -v and -f",
            journal.path);
    wj_journal_header *header = journal.header;
    header->pid = getpid();
    (void)snprintf(header->program, sizeof header->program, "%s", program_invocation_short_name);
    header->used = sizeof *header;
    return header;
}

static wj_record *append(wj_record_kind kind, const void *body, size_t size) {
    pthread_mutex_lock(&journal.lock);
    wj_journal_header *header = own_header();
    uint64_t start = header->used, whole = wj_round_up(sizeof(wj_record) + size, 8);
    wj_record *record = make_room(start + whole) ? (wj_record *)((uint8_t *)header + start) : NULL;
    if (record) {
        *record = (wj_record){(uint32_t)whole, kind};
        memcpy(record + 1, body, size);
        header->used = start + whole;
    } else {
        header->lost++;
    }
    pthread_mutex_unlock(&journal.lock);
    return record;
}

void *wj_journal_add(wj_record_kind kind, const void *record, size_t size) {
    void *copy = append(kind, (const wj_record *)record + 1, size - sizeof(wj_record));
    return copy ? copy : memcpy(wj_allocate(1, size), record, size);
}

wj_text wj_journal_text(const char *text) {
    if (!text)
        return 0;
    size_t size = strlen(text) + 1;
    wj_memo_key key = {XXH64(text, size, 0), size, (uint64_t)getpid()};
    wj_record *record = wj_memo_find(&texts, key);
    if (!record && (record = append(WJ_RECORD_TEXT, text, size)))
        wj_memo_add(&texts, key, record);
    return record ? (wj_text)((uint8_t *)(record + 1) - (uint8_t *)journal.header) : 0;
}

static uint32_t start_of(const wj_record *record) {
    return record ? (uint32_t)((const uint8_t *)record - (const uint8_t *)journal.header) : 0;
}

uint32_t wj_journal_lane(const wj_lane_record *lane) {
    return start_of(
        append(WJ_RECORD_LANE, &lane->record + 1, lane->record.size - sizeof(wj_record)));
}

wj_stack wj_journal_stack(const wj_stack_record *stack) {
    size_t size = sizeof *stack - sizeof(wj_record) + stack->count * sizeof *stack->calls;
    const wj_record *record =
        stack->count || stack->script ? append(WJ_RECORD_STACK, &stack->script, size) : NULL;
    return start_of(record);
}

// Starts the journal if there is none yet.
static wj_journal_header *open_header(void) {
    if (!journal.header) {
        pthread_mutex_lock(&journal.lock);
        own_header();
        pthread_mutex_unlock(&journal.lock);
    }
    return journal.header;
}

unsigned wj_journal_censuses(void) {
    return open_header()->censuses;
}

void wj_journal_note_look(unsigned index, wj_look_progress progress) {
    _Atomic uint8_t *known = &open_header()->looks[index];
    for (uint8_t old = *known;
         old < progress && !atomic_compare_exchange_weak(known, &old, progress);) {
    }
}

void wj_journal_note_pool(unsigned index) {
    open_header()->pools |= 1U << index;
}

void wj_journal_note_chosen(void) {
    open_header()->has_chosen = true;
}
