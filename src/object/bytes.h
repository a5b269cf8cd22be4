// Bounded reads of bytes that may hold anything, at any alignment.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    uint64_t size;
} wj_bytes;

static inline bool wj_bytes_hold(wj_bytes bytes, uint64_t offset, uint64_t size) {
    return offset <= bytes.size && size <= bytes.size - offset;
}

// Empty unless all of the part is there.
static inline wj_bytes wj_bytes_part(wj_bytes bytes, uint64_t offset, uint64_t size) {
    return size && wj_bytes_hold(bytes, offset, size) ? (wj_bytes){bytes.data + offset, size}
                                                      : (wj_bytes){0};
}

static inline wj_bytes wj_bytes_from(wj_bytes bytes, uint64_t offset) {
    return wj_bytes_part(bytes, offset, bytes.size - offset);
}

static inline bool wj_bytes_read(wj_bytes bytes, uint64_t offset, void *to, size_t size) {
    if (!wj_bytes_hold(bytes, offset, size))
        return false;
    if (size)
        memcpy(to, bytes.data + offset, size);
    return true;
}

// Reads one of an array's items.
static inline bool wj_bytes_item(wj_bytes array, uint64_t index, void *to, size_t size) {
    return index < array.size / size && wj_bytes_read(array, index * size, to, size);
}

// "" unless the string ends within the bytes.
static inline const char *wj_bytes_string(wj_bytes bytes, uint64_t offset) {
    wj_bytes rest = wj_bytes_from(bytes, offset);
    return rest.data && memchr(rest.data, '\0', rest.size) ? (const char *)rest.data : "";
}
