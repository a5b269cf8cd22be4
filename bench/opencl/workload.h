// A workload is one problem solved three ways: by GPU kernels, by tuned C with the same algorithm,
// and by a plain reference that checks both. The OpenCL and HIP benchmarks share this driver.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef enum { U8, U32, F32, F64 } element_type;

typedef struct {
    const char *name; // NULL ends a list
    // Makes the buffers and lists the launches. Running them twice must give the same output.
    void (*prepare)(void);
    // `in` holds the inputs in the order in which they were made.
    void (*native)(void *out, void *const *in);
    void (*reference)(double *want, void *const *in);
    void (*best)(void *out, void *const *in); // Only where another algorithm suits a CPU better.
} workload;

// Each program's lists of workloads. NULL ends it.
extern const workload *const families[];

// Buffers live until the workload ends. Inputs are seeded, and may be rewritten in `prepare`.
void *random_bytes(size_t size);
float *random_floats(size_t count, float low, float high);
double *random_doubles(size_t count, double low, double high);
void *temporary(size_t size);
// An element may differ from the reference by tolerance * (1 + |reference|).
void *output(size_t count, element_type type, double tolerance);

typedef struct {
    unsigned dimensions;
    size_t global[3], local[3];
} range;

static inline size_t round_up(size_t count, size_t step) {
    return (count + step - 1) / step * step;
}

static inline range line(size_t count, size_t group) {
    return (range){1, {round_up(count, group)}, {group}};
}

static inline range plane(size_t width, size_t height, size_t x, size_t y) {
    return (range){2, {round_up(width, x), round_up(height, y)}, {x, y}};
}

// `types` has a letter for each argument: b for a buffer, i for an int and f for a float.
void launch(const char *kernel, range items, const char *types, ...);
