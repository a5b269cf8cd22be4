// Stores an entry and damages its file. What loads must be what was stored.
#include "exec/cache.h"
#include "exec/eviction.h"
#include "fuzz.h"

#include <fcntl.h>

static void damage(const char *path, input from) {
    int fd = open(path, O_WRONLY);
    REQUIRE(fd >= 0);
    while (from.size) {
        off_t place = take_byte(&from);
        uint8_t byte = (uint8_t)take_byte(&from);
        REQUIRE(byte ? pwrite(fd, &byte, 1, place) == 1 : ftruncate(fd, place) == 0);
    }
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wj_cache cache;
    wj_cache_open(&cache);
    input from = {data, size};
    uint8_t code[64];
    wj_blob stored = {code, take_byte(&from) % sizeof code + 1, 0}, loaded;
    take(&from, code, stored.size);
    wj_cache_store(&cache, (wj_key){0}, stored);
    char *path = wj_format("%s/%032d" WJ_ENTRY_SUFFIX, cache.folder, 0);
    damage(path, from);
    free(path);
    if (!wj_cache_load(&cache, (wj_key){0}, &loaded)) {
        REQUIRE(from.size);
        return 0;
    }
    REQUIRE(loaded.size == stored.size && !loaded.entry &&
            !memcmp(loaded.bytes, code, stored.size));
    free(loaded.bytes);
    return 0;
}
