#include "backend/cpu/handlers/image.h"

#include "backend/cpu/handlers/access.h"

#include <math.h>
#include <pthread.h>

static bool refuse(const wj_image_access *access, wj_fault_kind kind) {
    wj_wave *wave = access->wave;
    if (access->targets)
        return false;
    wave->faulted = true;
    *wave->fault = (wj_fault){.kind = kind, .pc = wj_pc_of(wave, access->step), .lane = -1};
    return false;
}

static wj_image_dim dim_of_address(wj_image_form form, wj_image_dim of_image) {
    if (!form.takes_descriptors_dim)
        return form.dim;
    if (of_image == WJ_DIM_3D || of_image == WJ_DIM_CUBE)
        return of_image;
    if (wj_axes_of(of_image) == 1)
        return form.dim;
    return wj_has_layers(form.dim) ? WJ_DIM_2D_ARRAY : WJ_DIM_2D;
}

// NULL unless one region holds all those bytes of the image, and allows the access.
static uint8_t *host_of(const wj_image_access *access, uint64_t offset, uint64_t bytes) {
    uint64_t address = access->image.base + offset;
    const wj_region *region = wj_region_of(access->wave, access->step, address);
    bool allows = region && (region->writable || wj_step_op(access->step) == WJ_OP_LOAD);
    return allows && bytes <= region->size - (address - region->base)
               ? region->host + (address - region->base)
               : NULL;
}

static bool suits_format(const wj_image_access *access) {
    wj_texel_format format = access->image.format;
    if (access->form.action == WJ_IMAGE_UPDATES)
        return !access->image.level_count || format.bytes == access->step->access.bytes;
    return access->form.action != WJ_IMAGE_WRITES || format.number != WJ_SRGB;
}

static bool read_sampler(wj_image_access *access) {
    wj_wave *wave = access->wave;
    const uint32_t *words = wj_at(wave, access->step->arg[WJ_ARG_SCALAR_OFFSET]);
    bool has_footprint = !(access->form.parts & (WJ_WITH_LEVEL | WJ_AT_LEVEL_ZERO));
    return wj_read_sampler(wave->config->target, words, &access->sampler) &&
           !(access->sampler.is_anisotropic && has_footprint);
}

bool wj_begin_image_access(wj_image_access *access) {
    wj_wave *wave = access->wave;
    const uint32_t *words = wj_at(wave, access->step->arg[WJ_ARG_BASE]);
    access->form.bits = access->step->access.offset;
    wj_image_verdict verdict = wj_read_image(wave->config->target, words, &access->image);
    if (verdict == WJ_IMAGE_HAS_OTHER_KIND)
        return refuse(access, WJ_FAULT_IMAGE);
    if (verdict == WJ_IMAGE_HAS_OTHER_FORMAT || !suits_format(access))
        return refuse(access, WJ_FAULT_IMAGE_FORMAT);
    if (access->form.action >= WJ_IMAGE_SAMPLES && !read_sampler(access))
        return refuse(access, WJ_FAULT_SAMPLER);
    access->dim = dim_of_address(access->form, access->image.dim);
    access->address = wj_image_address_of(access->form, access->dim);
    access->host = access->image.level_count ? host_of(access, 0, access->image.bytes) : NULL;
    return true;
}

void wj_note_texel(const wj_image_access *access, unsigned lane, uint64_t offset) {
    wj_targets *targets = access->targets;
    targets->bytes = access->image.format.bytes;
    targets->host[lane] =
        (uintptr_t)(access->host ? access->host + offset : host_of(access, offset, targets->bytes));
    targets->global |= (uint64_t)(targets->host[lane] != 0) << lane;
}

// The texel's centre becomes a point in space, in halves of texels, and is folded over the edge. At
// a corner it crosses the left or the right one.
void wj_cross_cube_edge(int32_t size, int32_t texel[3]) {
    enum { FACES = 6 };
    static const struct {
        uint8_t axes[2];
        int8_t signs[2];
    } faces[FACES] = {{{2, 1}, {-1, -1}}, {{2, 1}, {1, -1}}, {{0, 2}, {1, 1}},
                      {{0, 2}, {1, -1}},  {{0, 1}, {1, -1}}, {{0, 1}, {-1, -1}}};
    int32_t face = texel[2] % FACES, point[3];
    unsigned leaving = (uint32_t)texel[0] < (uint32_t)size;
    texel[!leaving] = WJ_MIN(WJ_MAX(texel[!leaving], 0), size - 1);
    for (unsigned i = 0; i < 2; i++)
        point[faces[face].axes[i]] = faces[face].signs[i] * (2 * texel[i] + 1 - size);
    point[face / 2] = face % 2 ? 1 - size : size - 1;
    int32_t axis = faces[face].axes[leaving], next = 2 * axis + (point[axis] < 0);
    for (unsigned i = 0; i < 2; i++)
        texel[i] = (faces[next].signs[i] * point[faces[next].axes[i]] + size - 1) / 2;
    texel[2] += next - face;
}

static float srgb_values[UINT8_MAX + 1];

static void fill_srgb_values(void) {
    for (unsigned i = 0; i <= UINT8_MAX; i++) {
        double coded = i / (double)UINT8_MAX;
        srgb_values[i] =
            (float)(coded <= 0.04045 ? coded / 12.92 : pow((coded + 0.055) / 1.055, 2.4));
    }
}

const float *wj_srgb_values(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_srgb_values);
    return srgb_values;
}
