#include "device.h"

#include "../programs/common.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define CL(call) succeed(call, #call)

__asm__(".pushsection .rodata\n"
        "kernel_source: .incbin \"kernels.cl\"\n"
        ".byte 0\n"
        ".popsection");
extern const char kernel_source[];

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_mem memories[MAX_BUFFERS];
static cl_kernel kernels[MAX_LAUNCHES];

static void succeed(cl_int status, const char *what) {
    if (status != CL_SUCCESS)
        FAIL("OpenCL error %d: %s", status, what);
}

static bool load_binary(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    fseek(file, 0, SEEK_END);
    size_t size = ftell(file);
    unsigned char *binary = allocate(size);
    REQUIRE(pread(fileno(file), binary, size, 0) == (ssize_t)size);
    fclose(file);
    program = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary,
                                        NULL, NULL);
    free(binary);
    return program && clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS;
}

static void save_binary(const char *path) {
    size_t size;
    CL(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = allocate(size);
    CL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    char partial[PATH_MAX + 16];
    snprintf(partial, sizeof partial, "%s.%d", path, getpid());
    FILE *file = fopen(partial, "wb");
    REQUIRE(file && fwrite(binary, 1, size, file) == size && !fclose(file));
    REQUIRE(!rename(partial, path));
    free(binary);
}

static void build_source(void) {
    cl_int status;
    program = clCreateProgramWithSource(context, 1, &(const char *){kernel_source}, NULL, &status);
    succeed(status, "creating the program");
    if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        FAIL("the kernels do not build:\n%s", log);
    }
}

void device_open(const char *stem) {
    cl_platform_id platform;
    cl_int status;
    CL(clGetPlatformIDs(1, &platform, NULL));
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    succeed(status, "creating a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    succeed(status, "creating a queue");

    // PoCL has a cache of its own, and does its best only from source.
    cl_device_type type;
    CL(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    if (!(type & CL_DEVICE_TYPE_GPU)) {
        build_source();
        return;
    }
    char name[256], path[PATH_MAX];
    CL(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    snprintf(path, sizeof path, "%s.%s.co", stem, name);
    if (!load_binary(path)) {
        build_source();
        save_binary(path);
    }
}

static void write_buffers(const job *work, bool inputs) {
    for (int i = 0; i < work->buffer_count; i++) {
        const buffer *from = &work->buffers[i];
        if (from->is_input == inputs)
            CL(clEnqueueWriteBuffer(queue, memories[i], CL_TRUE, 0, from->size, from->data, 0, NULL,
                                    NULL));
    }
}

void device_load(const job *work) {
    cl_int status;
    for (int i = 0; i < work->buffer_count; i++) {
        memories[i] =
            clCreateBuffer(context, CL_MEM_READ_WRITE, work->buffers[i].size, NULL, &status);
        succeed(status, "creating a buffer");
    }
    write_buffers(work, true);
    for (int i = 0; i < work->launch_count; i++) {
        const kernel_launch *call = &work->launches[i];
        kernels[i] = clCreateKernel(program, call->kernel, &status);
        succeed(status, call->kernel);
        for (int j = 0; call->types[j]; j++) {
            if (call->types[j] == 'b')
                CL(clSetKernelArg(kernels[i], j, sizeof(cl_mem),
                                  &memories[call->arguments[j].integer]));
            else
                CL(clSetKernelArg(kernels[i], j, sizeof call->arguments[j], &call->arguments[j]));
        }
    }
}

void device_reset(const job *work) {
    write_buffers(work, false);
}

void device_run(const job *work) {
    for (int i = 0; i < work->launch_count; i++) {
        const range *items = &work->launches[i].items;
        CL(clEnqueueNDRangeKernel(queue, kernels[i], items->dimensions, NULL, items->global,
                                  items->local, 0, NULL, NULL));
    }
    CL(clFinish(queue));
}

void device_read_output(job *work) {
    buffer *to = &work->buffers[work->output];
    CL(clEnqueueReadBuffer(queue, memories[work->output], CL_TRUE, 0, to->size, to->data, 0, NULL,
                           NULL));
}

void device_unload(const job *work) {
    for (int i = 0; i < work->launch_count; i++)
        CL(clReleaseKernel(kernels[i]));
    for (int i = 0; i < work->buffer_count; i++)
        CL(clReleaseMemObject(memories[i]));
}
