#include "backend/cpu/engine/stats.h"

#include "backend/cpu/jit/service.h"
#include "object/loaded.h"
#include "protocol/settings.h"
#include "util/demangle.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INTERPRETED, COMPILED, TIERS };
enum { KNOWN_ADDRESSES = 1024, NAME_WIDTH = 100, HOTTEST = 10 };

struct wj_kernel_stats {
    char *name;
    uint64_t launches;
    _Atomic uint64_t instructions;
    _Atomic uint64_t time[TIERS];
    wj_kernel_stats *next;
};

typedef struct {
    const wj_backend_config *config;
    uint64_t descriptor;
    wj_kernel_stats *kernel;
} known_address;

bool wj_stats_enabled;

static struct stats {
    pthread_mutex_t lock; // Over what is not atomic.
    wj_kernel_stats *kernels;
    size_t kernel_count;
    known_address known[KNOWN_ADDRESSES];
    _Atomic uint64_t serial_instructions;
} stats;

static _Thread_local struct {
    wj_kernel_stats *kernel;
    unsigned tier;
    unsigned pauses;
    uint64_t since;
    uint64_t time[TIERS];
} running;

static wj_kernel_stats *find_kernel(const wj_backend_config *config, uint64_t descriptor) {
    const char *symbol = wj_kernel_symbol(config->memory, descriptor);
    char *name =
        *symbol ? wj_kernel_name(symbol) : wj_format("(unnamed, at 0x%" PRIx64 ")", descriptor);
    wj_kernel_stats *kernel = stats.kernels;
    while (kernel && strcmp(kernel->name, name) != 0)
        kernel = kernel->next;
    if (kernel) {
        free(name);
        return kernel;
    }
    kernel = wj_allocate(1, sizeof *kernel);
    kernel->name = name;
    kernel->next = stats.kernels;
    stats.kernel_count++;
    return stats.kernels = kernel;
}

wj_kernel_stats *wj_stats_count_launch(const wj_backend_config *config, uint64_t descriptor) {
    pthread_mutex_lock(&stats.lock);
    known_address *known = &stats.known[(descriptor >> 6 ^ descriptor >> 16) % KNOWN_ADDRESSES];
    if (known->config != config || known->descriptor != descriptor)
        *known = (known_address){config, descriptor, find_kernel(config, descriptor)};
    wj_kernel_stats *kernel = known->kernel;
    kernel->launches++;
    pthread_mutex_unlock(&stats.lock);
    return kernel;
}

void wj_stats_forget_addresses(void) {
    pthread_mutex_lock(&stats.lock);
    memset(stats.known, 0, sizeof stats.known);
    pthread_mutex_unlock(&stats.lock);
}

void wj_stats_begin(wj_kernel_stats *kernel) {
    memset(&running, 0, sizeof running);
    running.kernel = kernel;
    running.since = wj_now();
}

void wj_stats_tier(bool compiled) {
    uint64_t now = wj_now();
    running.time[running.tier] += now - running.since;
    running.since = now;
    running.tier = compiled ? COMPILED : INTERPRETED;
}

void wj_stats_end(uint64_t instructions, uint64_t serial_instructions) {
    wj_stats_tier(false);
    for (unsigned tier = 0; tier < TIERS; tier++)
        running.kernel->time[tier] += running.time[tier];
    running.kernel->instructions += instructions;
    stats.serial_instructions += serial_instructions;
}

void wj_stats_pause(void) {
    if (wj_stats_enabled && !running.pauses++)
        wj_stats_tier(running.tier == COMPILED);
}

void wj_stats_resume(void) {
    if (wj_stats_enabled && !--running.pauses)
        running.since = wj_now();
}

// Kernels may still be running at exit, so the report works from a copy.
typedef struct {
    const char *name;
    uint64_t launches;
    uint64_t instructions;
    double milliseconds[TIERS];
} row;

static double total_time(const row *of) {
    return of->milliseconds[INTERPRETED] + of->milliseconds[COMPILED];
}

static int hottest_first(const void *a, const void *b) {
    return (total_time(a) < total_time(b)) - (total_time(a) > total_time(b));
}

static row *copy_rows(size_t *count, row *sum) {
    pthread_mutex_lock(&stats.lock);
    row *rows = wj_allocate(stats.kernel_count, sizeof *rows);
    for (const wj_kernel_stats *kernel = stats.kernels; kernel; kernel = kernel->next) {
        row *copy = &rows[(*count)++];
        copy->name = kernel->name;
        sum->launches += copy->launches = kernel->launches;
        sum->instructions += copy->instructions = kernel->instructions;
        for (unsigned tier = 0; tier < TIERS; tier++)
            sum->milliseconds[tier] += copy->milliseconds[tier] = (double)kernel->time[tier] / 1e6;
    }
    pthread_mutex_unlock(&stats.lock);
    return rows;
}

static void print_totals(FILE *text, const row *sum) {
    fprintf(text, "statistics for %s (process %d)\n", program_invocation_short_name, getpid());
    fprintf(text, "  launches        %" PRIu64 ", running %" PRIu64 " wave instructions\n",
            sum->launches, sum->instructions);
    fprintf(text, "  interpreter     %.2f ms\n", sum->milliseconds[INTERPRETED]);
    fprintf(text, "  compiled code   %.2f ms\n", sum->milliseconds[COMPILED]);
    if (stats.serial_instructions)
        fprintf(text, "  lane by lane    %" PRIu64 " wave instructions\n",
                (uint64_t)stats.serial_instructions);
    fprintf(text, "  compile time    %.2f ms\n", (double)wj_service_totals.compile_time / 1e6);
    static const char *const fates[] = {[WJ_UNIT_QUICK] = "quick units",
                                        [WJ_UNIT_COMPILED] = "units compiled",
                                        [WJ_UNIT_CACHED] = "cache hits",
                                        [WJ_UNIT_RECALLED] = "units recalled",
                                        [WJ_UNIT_FAILED] = "units failed"};
    for (unsigned fate = 0; fate < WJ_UNIT_FATES; fate++)
        if (fate != WJ_UNIT_FAILED || wj_service_totals.units[fate])
            fprintf(text, "  %-15s %" PRIu64 ", of %" PRIu64 " instructions\n", fates[fate],
                    (uint64_t)wj_service_totals.units[fate],
                    (uint64_t)wj_service_totals.instructions[fate]);
}

static void print_row(FILE *text, const row *kernel) {
    double time = total_time(kernel);
    char *name = wj_demangle(kernel->name);
    wj_shorten_name(name, NAME_WIDTH);
    fprintf(text, "\n  %10.2f %8.0f%% %9" PRIu64 " %13" PRIu64 "  %s", time,
            time > 0 ? 100 * kernel->milliseconds[COMPILED] / time : 0, kernel->launches,
            kernel->instructions, name);
    free(name);
}

static void report(void) {
    size_t count = 0;
    row sum = {0};
    row *rows = copy_rows(&count, &sum);
    char buffer[4000] = "";
    FILE *text = count ? fmemopen(buffer, sizeof buffer, "w") : NULL;
    if (text) {
        qsort(rows, count, sizeof *rows, hottest_first);
        print_totals(text, &sum);
        fprintf(text, "  %10s %9s %9s %13s  kernel", "ms", "compiled", "launches", "instructions");
        for (size_t i = 0; i < WJ_MIN(count, HOTTEST); i++)
            print_row(text, &rows[i]);
        fclose(text);
        wj_log("%s", buffer);
    }
    free(rows);
}

static void reset(void) {
    memset(&stats, 0, sizeof stats);
    pthread_mutex_init(&stats.lock, NULL);
}

static void read_setting(void) {
    wj_stats_enabled = wj_settings()->stats;
    if (!wj_stats_enabled)
        return;
    reset();
    pthread_atfork(NULL, NULL, reset);
    atexit(report);
}

void wj_stats_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_setting);
}
