#include "backend/cuda/tally.h"

#include "object/loaded.h"
#include "protocol/settings.h"
#include "util/demangle.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME_WIDTH = 100 };

// Kernels may still be running at exit, so one is only ever added at the head.
struct wj_tally {
    char *symbol;
    const char *problem;
    _Atomic uint64_t launches, time;
    wj_tally *next;
};

static wj_tally *_Atomic first;

static void print(const wj_tally *tally) {
    char *mangled = wj_kernel_name(tally->symbol),
         *name = wj_demangle(*mangled ? mangled : "(unnamed)");
    wj_shorten_name(name, NAME_WIDTH);
    if (tally->problem)
        wj_log("  %9" PRIu64 " on the CPU, because %s: %s", (uint64_t)tally->launches,
               tally->problem, name);
    else
        wj_log("  %9" PRIu64 " on the card, in %.2f ms: %s", (uint64_t)tally->launches,
               (double)tally->time / 1e6, name);
    free(name);
    free(mangled);
}

static void report(void) {
    uint64_t counts[2] = {0};
    for (const wj_tally *each = first; each; each = each->next)
        counts[each->problem != NULL] += each->launches;
    if (first)
        wj_log("launches of %s (process %d): %" PRIu64 " on the card, %" PRIu64 " on the CPU",
               program_invocation_short_name, getpid(), counts[0], counts[1]);
    for (unsigned on_cpu = 0; on_cpu < 2; on_cpu++)
        for (const wj_tally *each = first; each; each = each->next)
            if ((each->problem != NULL) == on_cpu)
                print(each);
}

static void forget(void) {
    first = NULL;
}

static void prepare(void) {
    pthread_atfork(NULL, NULL, forget);
    atexit(report);
}

wj_tally *wj_tally_launch(wj_address_map *memory, const wj_launch *launch, const char *problem) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!wj_settings()->stats)
        return NULL;
    pthread_once(&once, prepare);
    const char *symbol = wj_kernel_symbol(memory, launch->descriptor);
    wj_tally *tally = first;
    while (tally && (tally->problem != problem || strcmp(tally->symbol, symbol) != 0))
        tally = tally->next;
    if (!tally) {
        tally = wj_allocate(1, sizeof *tally);
        *tally = (wj_tally){.symbol = wj_copy_text(symbol), .problem = problem, .next = first};
        first = tally;
    }
    tally->launches++;
    return tally;
}

void wj_tally_time(wj_tally *tally, uint64_t nanoseconds) {
    if (tally)
        tally->time += nanoseconds;
}
