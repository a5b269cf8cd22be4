// Times workloads on one platform, checks them, and prints a JSON object of seconds.
#include "../programs/common.h"
#include "device.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "usage: opencl [-f] [-l] [-n | -b] [-r RUNS] [WORKLOAD... | launch]\n"
    "  -f  also time each workload's first launch, as \"WORKLOAD first\"\n"
    "  -l  list the workloads\n"
    "  -n  run native C, not the kernels\n"
    "  -b  run native C with the best algorithm, where that is not the kernels'\n"
    "  -r  time this many runs with no warm-up, and not 10 after 0.3 seconds of it";

static bool native, best_algorithm, times_first;
static double warm_up = 0.3;
static int runs = 10;
static const workload *chosen;

static void run(void *context) {
    job *work = context;
    if (native)
        (best_algorithm && chosen->best ? chosen->best : chosen->native)(
            work->buffers[work->output].data, work->inputs);
    else
        device_run(work);
}

static void report(const char *name, const char *suffix, double time) {
    static const char *separator = "{";
    printf("%s\"%s%s\": %.4g", separator, name, suffix, time);
    fflush(stdout);
    separator = ",\n ";
}

static void spoil(job *work) {
    job_spoil(work);
    if (!native)
        device_reset(work);
}

// The run that is checked comes last, so that it uses the code that was timed.
static double measure_chosen(void) {
    job *work = job_prepare(chosen);
    double *want = allocate(work->output_count * sizeof *want);
    chosen->reference(want, work->inputs);
    if (!native)
        device_load(work);
    spoil(work); // Every page has now been written to.
    if (times_first)
        report(chosen->name, " first", least_seconds(run, work, 0, 1));
    double best = least_seconds(run, work, warm_up, runs);
    spoil(work);
    run(work);
    if (!native) {
        device_read_output(work);
        device_unload(work);
    }
    job_check(work, chosen->name, want);
    free(want);
    return best;
}

enum { LAUNCHES = 200 };

static void prepare_empty(void) {
    launch("empty", line(64, 64), "");
}

static void launch_many(void *work) {
    for (int i = 0; i < LAUNCHES; i++)
        device_run(work);
}

static job *load_empty(void) {
    job *work = job_prepare(&(workload){.prepare = prepare_empty});
    device_load(work);
    return work;
}

static double measure_launch(void) {
    job *work = load_empty();
    double best = least_seconds(launch_many, work, warm_up, runs) / LAUNCHES;
    device_unload(work);
    return best;
}

// The runtime leaves some of its set-up until a kernel is launched.
static void start_device(void) {
    device_open(realpath("/proc/self/exe", NULL));
    job *work = load_empty();
    device_run(work);
    device_unload(work);
}

// NULL stands for all of them.
static void measure(const char *name) {
    bool found = false;
    for (size_t i = 0; families[i]; i++)
        for (chosen = families[i]; chosen->name; chosen++)
            if (name ? !strcmp(name, chosen->name) : !best_algorithm || chosen->best) {
                report(chosen->name, "", measure_chosen());
                found = true;
            }
    if (!native && (!name || !strcmp(name, "launch")))
        report("launch", "", measure_launch());
    else if (!found)
        FAIL("there is no workload '%s'", name);
}

static void list_workloads(void) {
    for (size_t i = 0; families[i]; i++)
        for (const workload *listed = families[i]; listed->name; listed++)
            puts(listed->name);
}

int main(int argc, char **argv) {
    for (int option; (option = getopt(argc, argv, "bflnr:")) != -1;) {
        switch (option) {
        case 'b': native = best_algorithm = true; break;
        case 'f': times_first = true; break;
        case 'l': list_workloads(); return 0;
        case 'n': native = true; break;
        case 'r': runs = atoi(optarg), warm_up = 0; break;
        default: FAIL("%s", usage);
        }
    }
    REQUIRE(runs > 0);
    if (!native)
        start_device();
    if (optind == argc)
        measure(NULL);
    for (int i = optind; i < argc; i++)
        measure(argv[i]);
    puts("}");
}
