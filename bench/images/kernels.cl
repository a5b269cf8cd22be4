kernel void resize(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 place = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(to));
    write_imagef(to, at, read_imagef(from, sampler, place));
}

// The rest read at given points, and write what they are given to an item's own texel.
#define WORK_ITEM (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)
#define NUMBER ((WORK_ITEM.z * get_global_size(1) + WORK_ITEM.y) * get_global_size(0) + WORK_ITEM.x)

#define WRITE(shape, axes, suffix, type)                                                           \
    kernel void write##suffix##_##shape(write_only shape##_t to, global const type *colours) {     \
        write_image##suffix(to, WORK_ITEM.axes, colours[NUMBER]);                                  \
    }

#define SAMPLE(shape, axes, suffix, type)                                                          \
    kernel void read##suffix##_##shape(read_only shape##_t from, sampler_t sampler,                \
                                       global const float4 *points, global type *out) {            \
        out[NUMBER] = read_image##suffix(from, sampler, points[NUMBER].axes);                      \
    }

#define FETCH(shape, axes, suffix, type)                                                           \
    kernel void read##suffix##_##shape(read_only shape##_t from, sampler_t sampler,                \
                                       global const float4 *points, global type *out) {            \
        out[NUMBER] = read_image##suffix(from, (int)NUMBER % get_image_width(from));               \
    }

#define EACH_TYPE(KERNEL, shape, axes)                                                             \
    KERNEL(shape, axes, f, float4) KERNEL(shape, axes, i, int4) KERNEL(shape, axes, ui, uint4)

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

// clang-format off
EACH_TYPE(SAMPLE, image1d, x)          EACH_TYPE(WRITE, image1d, x)
EACH_TYPE(SAMPLE, image1d_array, xy)   EACH_TYPE(WRITE, image1d_array, xy)
EACH_TYPE(SAMPLE, image2d, xy)         EACH_TYPE(WRITE, image2d, xy)
EACH_TYPE(SAMPLE, image2d_array, xyzw) EACH_TYPE(WRITE, image2d_array, xyzw)
EACH_TYPE(SAMPLE, image3d, xyzw)       EACH_TYPE(WRITE, image3d, xyzw)
EACH_TYPE(FETCH, image1d_buffer, x)    EACH_TYPE(WRITE, image1d_buffer, x)
