// What a workload's `prepare` has asked for.
#pragma once
#include "workload.h"

#include <stdbool.h>

enum { MAX_BUFFERS = 8, MAX_ARGUMENTS = 8, MAX_LAUNCHES = 128 };

typedef struct {
    void *data;
    size_t size;
    bool is_input;
} buffer;

typedef struct {
    const char *kernel, *types;
    range items;
    union {
        int integer; // or a buffer's index
        float real;
    } arguments[MAX_ARGUMENTS];
} kernel_launch;

typedef struct {
    buffer buffers[MAX_BUFFERS];
    void *inputs[MAX_BUFFERS];
    kernel_launch launches[MAX_LAUNCHES];
    int buffer_count, input_count, launch_count, output;
    size_t output_count;
    element_type output_type;
    double tolerance;
} job;

// There is one job at a time: this frees the last.
job *job_prepare(const workload *chosen);
// Overwrites all but the inputs, so that a result cannot be left over from an earlier run.
void job_spoil(job *work);
// Exits unless the output agrees with `want`.
void job_check(const job *work, const char *name, const double *want);
