#include "job.h"

#include "../programs/common.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

static job current;
static uint64_t random_state;

static void *add_buffer(size_t size, bool is_input) {
    REQUIRE(current.buffer_count < MAX_BUFFERS);
    void *data = allocate(size);
    current.buffers[current.buffer_count++] = (buffer){data, size, is_input};
    if (is_input)
        current.inputs[current.input_count++] = data;
    return data;
}

void *random_bytes(size_t size) {
    uint32_t *words = add_buffer(round_up(size, 4), true);
    for (size_t i = 0; 4 * i < size; i++)
        words[i] = next_random(&random_state);
    return words;
}

float *random_floats(size_t count, float low, float high) {
    float *values = add_buffer(count * sizeof *values, true);
    for (size_t i = 0; i < count; i++)
        values[i] = low + (high - low) * 0x1p-32 * next_random(&random_state);
    return values;
}

double *random_doubles(size_t count, double low, double high) {
    double *values = add_buffer(count * sizeof *values, true);
    for (size_t i = 0; i < count; i++)
        values[i] = low + (high - low) * 0x1p-32 * next_random(&random_state);
    return values;
}

void *temporary(size_t size) {
    return add_buffer(size, false);
}

void *output(size_t count, element_type type, double tolerance) {
    static const size_t sizes[] = {[U8] = 1, [U32] = 4, [F32] = 4, [F64] = 8};
    current.output = current.buffer_count;
    current.output_count = count;
    current.output_type = type;
    current.tolerance = tolerance;
    return add_buffer(count * sizes[type], false);
}

static int buffer_index(const void *data) {
    int index = 0;
    while (index < current.buffer_count && current.buffers[index].data != data)
        index++;
    REQUIRE(index < current.buffer_count);
    return index;
}

void launch(const char *kernel, range items, const char *types, ...) {
    REQUIRE(current.launch_count < MAX_LAUNCHES && strlen(types) <= MAX_ARGUMENTS);
    kernel_launch *added = &current.launches[current.launch_count++];
    *added = (kernel_launch){.kernel = kernel, .types = types, .items = items};
    va_list values;
    va_start(values, types);
    for (int i = 0; types[i]; i++) {
        if (types[i] == 'b')
            added->arguments[i].integer = buffer_index(va_arg(values, void *));
        else if (types[i] == 'i')
            added->arguments[i].integer = va_arg(values, int);
        else
            added->arguments[i].real = va_arg(values, double);
    }
    va_end(values);
}

job *job_prepare(const workload *chosen) {
    for (int i = 0; i < current.buffer_count; i++)
        free(current.buffers[i].data);
    current = (job){0};
    random_state = 1;
    chosen->prepare();
    return &current;
}

void job_spoil(job *work) {
    for (int i = 0; i < work->buffer_count; i++)
        if (!work->buffers[i].is_input)
            memset(work->buffers[i].data, 0xee, work->buffers[i].size);
}

static double element(const void *data, element_type type, size_t i) {
    switch (type) {
    case U8: return ((const uint8_t *)data)[i];
    case U32: return ((const uint32_t *)data)[i];
    case F32: return ((const float *)data)[i];
    default: return ((const double *)data)[i];
    }
}

void job_check(const job *work, const char *name, const double *want) {
    for (size_t i = 0; i < work->output_count; i++) {
        double got = element(work->buffers[work->output].data, work->output_type, i);
        if (!(fabs(got - want[i]) <= work->tolerance * (1 + fabs(want[i]))))
            FAIL("%s: element %zu is %.17g, not %.17g", name, i, got, want[i]);
    }
}
