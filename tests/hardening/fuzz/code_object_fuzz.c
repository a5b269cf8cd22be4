// Reads a file as `wavejit disasm` and the launcher do, and as code that a runtime has loaded.
#include "fuzz.h"
#include "object/build_id.h"
#include "object/bundle.h"
#include "object/compressed.h"
#include "object/loaded.h"
#include "report/code_lines.h"

enum { BASE = 0x10000 };

static void check_line(const wj_code_line *line, void *context) {
    wj_bytes image = ((const wj_code_object *)context)->elf.image;
    REQUIRE(line->bytes >= image.data && line->end <= image.data + image.size);
    REQUIRE(!line->label || strlen(line->label) < image.size);
}

static void read_object(const wj_code_object *object, void *context) {
    (void)context;
    if (object->target < WJ_TARGET_COUNT)
        wj_visit_instructions(object, check_line, (void *)object);
}

static void read_loaded(const uint8_t *data, size_t size) {
    wj_address_map *map = wj_address_map_create();
    wj_address_map_insert(map, (wj_region){BASE, size, (uint8_t *)data, false, false});
    for (uint64_t address = BASE; address < BASE + size; address += 256) {
        char name[64];
        wj_name_code(map, address, name, sizeof name);
        free(wj_kernel_title(map, address));
    }
    wj_address_map_destroy(map);
}

// The start of a sound bundle is the same whether or not the rest is decompressed.
static void read_compressed(wj_bytes bytes) {
    enum { LARGEST = 1 << 20 };
    wj_compressed bundle;
    uint8_t start[100];
    if (!wj_compressed_open(bytes, &bundle))
        return;
    size_t size = wj_decompress_start(&bundle, start, sizeof start);
    REQUIRE(size <= WJ_MIN(sizeof start, bundle.plain_size));
    if (!bundle.plain_size || bundle.plain_size > LARGEST)
        return;
    uint8_t *plain = wj_allocate(bundle.plain_size, 1);
    const uint8_t *end = wj_decompress_all(&bundle, plain);
    REQUIRE(!end || (end <= bytes.data + bytes.size && memcmp(start, plain, size) == 0));
    free(plain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = as_file((input){data, size});
    wj_visit_code_objects(path, read_object, NULL);
    wj_bundle_targets targets;
    wj_read_bundle_targets(path, &targets);
    wj_bundle_runs_on(&targets, wj_device_preset(0));
    wj_file_build_id(path);
    read_compressed((wj_bytes){data, size});
    if (size)
        read_loaded(data, size);
    return 0;
}
