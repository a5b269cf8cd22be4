// Uses OpenCL's images in every shape, and times a bilinear resize. Each result goes to a file in
// the folder that it is given, as floats, so that two platforms can be compared.
#include "../programs/common.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#define CL(call) succeed(call, #call)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SET(kernel, index, value)                                                                  \
    CL(clSetKernelArg(kernel, index, sizeof(void *), (void *)&(value)))

__asm__(".pushsection .rodata\n"
        "kernel_source: .incbin \"kernels.cl\"\n"
        ".byte 0\n"
        ".popsection");
extern const char kernel_source[];

enum { POINTS = 512, MOST_TEXELS = 512, ROUNDS = 5 };

typedef struct {
    const char *name;
    cl_mem_object_type type;
    size_t size[3]; // The first axis that is not filtered counts layers.
    unsigned axes;
} shape;

typedef struct {
    const char *name, *suffix;
    cl_image_format format;
} format;

static const shape shapes[] = {
    {"image1d", CL_MEM_OBJECT_IMAGE1D, {32, 1, 1}, 1},
    {"image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY, {16, 3, 1}, 1},
    {"image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, {64, 1, 1}, 1},
    {"image2d", CL_MEM_OBJECT_IMAGE2D, {16, 8, 1}, 2},
    {"image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, {8, 4, 3}, 2},
    {"image3d", CL_MEM_OBJECT_IMAGE3D, {8, 4, 4}, 3},
};

static const format formats[] = {
    {"rgba8", "f", {CL_RGBA, CL_UNORM_INT8}},        {"rgba32f", "f", {CL_RGBA, CL_FLOAT}},
    {"bgra8", "f", {CL_BGRA, CL_UNORM_INT8}},        {"rgba16s", "f", {CL_RGBA, CL_SNORM_INT16}},
    {"rgba8i", "i", {CL_RGBA, CL_SIGNED_INT8}},      {"rgba32i", "i", {CL_RGBA, CL_SIGNED_INT32}},
    {"rgba16u", "ui", {CL_RGBA, CL_UNSIGNED_INT16}},
};

static const char *folder;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_int status;
static unsigned short seed[3];

static void succeed(cl_int result, const char *what) {
    if (result != CL_SUCCESS)
        FAIL("OpenCL error %d: %s", result, what);
}

static void *made(void *object) {
    succeed(status, "creating an object");
    return object;
}

static void save(const char *name, const float *values, size_t count) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(values, sizeof *values, count, file) == count && !fclose(file));
}

static void open_device(void) {
    cl_platform_id platform;
    cl_device_id device;
    CL(clGetPlatformIDs(1, &platform, NULL));
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = made(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    queue = made(clCreateCommandQueue(context, device, 0, &status));
    program =
        made(clCreateProgramWithSource(context, 1, &(const char *){kernel_source}, NULL, &status));
    if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        FAIL("the kernels do not build:\n%s", log);
    }
}

static cl_mem buffer_of(void *data, size_t bytes) {
    return made(clCreateBuffer(context, data ? CL_MEM_COPY_HOST_PTR : 0, bytes, data, &status));
}

static cl_mem image_of(const shape *its, const format *texels) {
    cl_image_desc description = {.image_type = its->type,
                                 .image_width = its->size[0],
                                 .image_height = its->axes > 1 ? its->size[1] : 0,
                                 .image_depth = its->axes > 2 ? its->size[2] : 0,
                                 .image_array_size = its->axes < 3 ? its->size[its->axes] : 0};
    if (its->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        description.buffer = buffer_of(NULL, its->size[0] * sizeof(cl_float4));
    return made(clCreateImage(context, 0, &texels->format, &description, NULL, &status));
}

static cl_kernel kernel_for(const char *action, const shape *its, const format *texels) {
    char name[64];
    snprintf(name, sizeof name, "%s%s_%s", action, texels->suffix, its->name);
    return made(clCreateKernel(program, name, &status));
}

// Some colours are too large for the format.
static void paint(cl_mem image, const shape *its, const format *texels) {
    union {
        float real;
        int whole;
    } colours[4 * MOST_TEXELS];
    for (size_t i = 0; i < COUNT(colours); i++) {
        if (*texels->suffix == 'f')
            colours[i].real = (float)(erand48(seed) * 1.5 - 0.25);
        else
            colours[i].whole = *texels->suffix == 'i' ? (int)(nrand48(seed) % 400) - 200
                                                      : (int)(nrand48(seed) % 80000);
    }
    cl_kernel kernel = kernel_for("write", its, texels);
    cl_mem source = buffer_of(colours, sizeof colours);
    SET(kernel, 0, image);
    SET(kernel, 1, source);
    CL(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, its->size, (size_t[]){1, 1, 1}, 0, NULL,
                              NULL));
}

// What the host sees of an image.
static void save_bytes(const char *name, cl_mem image, const size_t size[3]) {
    size_t count;
    CL(clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof count, &count, NULL));
    count *= size[0] * size[1] * size[2];
    unsigned char *bytes = allocate(count);
    float *values = allocate(count * sizeof *values);
    CL(clEnqueueReadImage(queue, image, CL_TRUE, (size_t[3]){0}, size, 0, 0, bytes, 0, NULL, NULL));
    for (size_t i = 0; i < count; i++)
        values[i] = bytes[i];
    save(name, values, count);
    free(values);
    free(bytes);
}

// The points are odd sixteenths of texels, which a GPU's eight bits hold exactly.
static void read_points(const char *name, cl_mem image, const shape *its, const format *texels,
                        cl_addressing_mode mode, cl_filter_mode filter) {
    bool is_normalised = mode == CL_ADDRESS_REPEAT || mode == CL_ADDRESS_MIRRORED_REPEAT;
    cl_float4 points[POINTS] = {0};
    for (unsigned i = 0; i < 3 * POINTS; i++) {
        long size = (long)its->size[i % 3];
        float at = (float)(2 * (nrand48(seed) % (24 * size)) + 1 - 16 * size) / 16;
        points[i / 3].s[i % 3] = is_normalised && i % 3 < its->axes ? at / (float)size : at;
    }
    cl_kernel kernel = kernel_for("read", its, texels);
    cl_sampler sampler = made(clCreateSampler(context, is_normalised, mode, filter, &status));
    cl_mem where = buffer_of(points, sizeof points), out = buffer_of(NULL, sizeof points);
    SET(kernel, 0, image);
    SET(kernel, 1, sampler);
    SET(kernel, 2, where);
    SET(kernel, 3, out);
    CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){POINTS}, &(size_t){1}, 0, NULL,
                              NULL));
    union {
        float reals[4 * POINTS];
        int wholes[4 * POINTS];
    } got;
    CL(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof got, &got, 0, NULL, NULL));
    for (unsigned i = 0; i < 4 * POINTS && *texels->suffix != 'f'; i++)
        got.reals[i] = (float)got.wholes[i];
    save(name, got.reals, COUNT(got.reals));
}

static void try_image(const shape *its, const format *texels) {
    static const struct {
        const char *name;
        cl_addressing_mode mode;
    } modes[] = {{"edge", CL_ADDRESS_CLAMP_TO_EDGE},
                 {"border", CL_ADDRESS_CLAMP},
                 {"repeat", CL_ADDRESS_REPEAT},
                 {"mirror", CL_ADDRESS_MIRRORED_REPEAT}};
    bool has_sampler = its->type != CL_MEM_OBJECT_IMAGE1D_BUFFER;
    char name[128];
    cl_mem image = image_of(its, texels);
    paint(image, its, texels);
    snprintf(name, sizeof name, "%s %s bytes", its->name, texels->name);
    save_bytes(name, image, its->size);
    for (size_t i = 0; i < (has_sampler ? COUNT(modes) : 1); i++) {
        for (int linear = 0; linear <= (has_sampler && *texels->suffix == 'f'); linear++) {
            snprintf(name, sizeof name, "%s %s %s %s", its->name, texels->name, modes[i].name,
                     linear ? "linear" : "nearest");
            read_points(name, image, its, texels, modes[i].mode,
                        linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
        }
    }
}

static const shape small = {"", CL_MEM_OBJECT_IMAGE2D, {1280, 720, 1}, 2},
                   large = {"", CL_MEM_OBJECT_IMAGE2D, {1920, 1080, 1}, 2};

static void resize(void *kernel) {
    CL(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, large.size, (size_t[]){32, 8}, 0, NULL,
                              NULL));
    CL(clFinish(queue));
}

static double time_resize(const format *texels) {
    bool has_floats = texels->format.image_channel_data_type == CL_FLOAT;
    size_t count = 4 * small.size[0] * small.size[1];
    float *noise = allocate(count * sizeof *noise);
    for (size_t i = 0; i < count; i++) {
        if (has_floats)
            noise[i] = (float)erand48(seed);
        else
            ((unsigned char *)noise)[i] = (unsigned char)nrand48(seed);
    }
    cl_mem from = image_of(&small, texels), to = image_of(&large, texels);
    CL(clEnqueueWriteImage(queue, from, CL_TRUE, (size_t[3]){0}, small.size, 0, 0, noise, 0, NULL,
                           NULL));
    cl_kernel kernel = made(clCreateKernel(program, "resize", &status));
    cl_sampler sampler =
        made(clCreateSampler(context, true, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, &status));
    SET(kernel, 0, from);
    SET(kernel, 1, sampler);
    SET(kernel, 2, to);
    double least = least_seconds(resize, kernel, 0.5, ROUNDS);
    size_t sample[] = {large.size[0], 16, 1};
    if (has_floats) {
        CL(clEnqueueReadImage(queue, to, CL_TRUE, (size_t[3]){0}, sample, 0, 0, noise, 0, NULL,
                              NULL));
        save("resized floats", noise, 4 * sample[0] * sample[1]);
    } else {
        save_bytes("resized bytes", to, sample);
    }
    free(noise);
    return least;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    folder = argv[1];
    open_device();
    for (size_t i = 0; i < COUNT(shapes) * COUNT(formats); i++)
        try_image(&shapes[i / COUNT(formats)], &formats[i % COUNT(formats)]);
    double of_bytes = time_resize(&formats[0]), of_floats = time_resize(&formats[1]);
    printf("{\"%s\": %g, \"%s\": %g}\n", formats[0].name, of_bytes, formats[1].name, of_floats);
}
