// Compressed offload bundles, as `hipcc --offload-compress` makes them: a header, then a whole
// plain bundle as one zlib or zstd stream.
#pragma once

#include "object/bytes.h"

#define WJ_COMPRESSED_MAGIC "CCOB"

typedef struct {
    bool is_zstd;
    wj_bytes stream; // Empty if it is cut short. In version 1, it may run on past its end.
    uint64_t plain_size;
} wj_compressed;

// Whether the bytes start with the magic, and a version and method that are known.
bool wj_compressed_open(wj_bytes bytes, wj_compressed *bundle);

// Decompresses no more than the first `size` bytes need, and returns how many there were.
size_t wj_decompress_start(const wj_compressed *bundle, uint8_t *plain, size_t size);

// Fills `plain_size` bytes, and returns where the stream ended, or NULL if it is damaged.
const uint8_t *wj_decompress_all(const wj_compressed *bundle, uint8_t *plain);
