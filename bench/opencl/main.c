// Times workloads on one platform, checks them, and prints a JSON object of seconds.
#include "../programs/common.h"
#include "device.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "usage: opencl [-l] [-n | -b] [-p SECONDS | -r RUNS] [WORKLOAD... | launch]\n"
    "  -l  list the workloads\n"
    "  -n  run native C, not the kernels\n"
    "  -b  run native C with the best algorithm, where that is not the kernels'\n"
    "  -p  stop once the least time has been steady for this long; 0.3 by default\n"
    "  -r  time exactly this many runs";

static bool native, best_algorithm;
static double patience = 0.3;
static int fixed_runs;
static const workload *chosen;

static void run(void *context) {
    job *work = context;
    if (native)
        (best_algorithm && chosen->best ? chosen->best : chosen->native)(
            work->buffers[work->output].data, work->inputs);
    else
        device_run(work);
}

static double least_seconds(void (*action)(void *), job *work) {
    if (!fixed_runs)
        return steady_seconds(action, work, patience);
    double best = 1e9;
    for (int i = 0; i < fixed_runs; i++) {
        double start = seconds();
        action(work);
        double taken = seconds() - start;
        best = taken < best ? taken : best;
    }
    return best;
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
    spoil(work);
    double best = least_seconds(run, work);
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

static double measure_launch(void) {
    job *work = job_prepare(&(workload){.prepare = prepare_empty});
    device_load(work);
    double best = least_seconds(launch_many, work) / LAUNCHES;
    device_unload(work);
    return best;
}

static void report(const char *name, double time) {
    static const char *separator = "{";
    printf("%s\"%s\": %.4g", separator, name, time);
    fflush(stdout);
    separator = ",\n ";
}

// NULL stands for all of them.
static void measure(const char *name) {
    bool found = false;
    for (size_t i = 0; families[i]; i++)
        for (chosen = families[i]; chosen->name; chosen++)
            if (name ? !strcmp(name, chosen->name) : !best_algorithm || chosen->best) {
                report(chosen->name, measure_chosen());
                found = true;
            }
    if (!native && (!name || !strcmp(name, "launch")))
        report("launch", measure_launch());
    else if (!found)
        FAIL("there is no workload '%s'", name);
}

static void list_workloads(void) {
    for (size_t i = 0; families[i]; i++)
        for (const workload *listed = families[i]; listed->name; listed++)
            puts(listed->name);
}

int main(int argc, char **argv) {
    for (int option; (option = getopt(argc, argv, "blnp:r:")) != -1;) {
        switch (option) {
        case 'b': native = best_algorithm = true; break;
        case 'l': list_workloads(); return 0;
        case 'n': native = true; break;
        case 'p': patience = atof(optarg); break;
        case 'r': fixed_runs = atoi(optarg); break;
        default: FAIL("%s", usage);
        }
    }
    if (!native)
        device_open(realpath("/proc/self/exe", NULL));
    if (optind == argc)
        measure(NULL);
    for (int i = optind; i < argc; i++)
        measure(argv[i]);
    puts("}");
}
