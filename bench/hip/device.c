// Runs jobs with HIP. The kernels of every GPU are in one bundle beside the program.
#include "../opencl/device.h"

#include "../programs/common.h"

#include <hip/hip_runtime_api.h>
#include <limits.h>
#include <stdio.h>

#define HIP(call) REQUIRE((call) == hipSuccess)

static hipModule_t module;
static void *memories[MAX_BUFFERS];
static hipFunction_t functions[MAX_LAUNCHES];

void device_open(const char *stem) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.co", stem);
    HIP(hipModuleLoad(&module, path));
}

static void copy_in(const job *work, bool inputs) {
    for (int i = 0; i < work->buffer_count; i++)
        if (work->buffers[i].is_input == inputs)
            HIP(hipMemcpyHtoD(memories[i], work->buffers[i].data, work->buffers[i].size));
}

void device_load(const job *work) {
    for (int i = 0; i < work->buffer_count; i++)
        HIP(hipMalloc(&memories[i], work->buffers[i].size));
    copy_in(work, true);
    for (int i = 0; i < work->launch_count; i++)
        HIP(hipModuleGetFunction(&functions[i], module, work->launches[i].kernel));
}

void device_reset(const job *work) {
    copy_in(work, false);
}

void device_run(const job *work) {
    for (int i = 0; i < work->launch_count; i++) {
        kernel_launch call = work->launches[i];
        void *arguments[MAX_ARGUMENTS];
        for (int j = 0; call.types[j]; j++)
            arguments[j] = call.types[j] == 'b' ? (void *)&memories[call.arguments[j].integer]
                                                : (void *)&call.arguments[j];
        unsigned grid[3] = {1, 1, 1}, group[3] = {1, 1, 1};
        for (unsigned axis = 0; axis < call.items.dimensions; axis++) {
            group[axis] = call.items.local[axis];
            grid[axis] = call.items.global[axis] / group[axis];
        }
        HIP(hipModuleLaunchKernel(functions[i], grid[0], grid[1], grid[2], group[0], group[1],
                                  group[2], 0, NULL, arguments, NULL));
    }
    HIP(hipDeviceSynchronize());
}

void device_read_output(job *work) {
    buffer *to = &work->buffers[work->output];
    HIP(hipMemcpyDtoH(to->data, memories[work->output], to->size));
}

void device_unload(const job *work) {
    for (int i = 0; i < work->buffer_count; i++)
        HIP(hipFree(memories[i]));
}
