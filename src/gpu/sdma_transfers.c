#include "gpu/sdma_transfers.h"

#include "check/init/definedness.h"
#include "check/init/host_writes.h"
#include "check/journal.h"
#include "gpu/bulk_copy.h"
#include "gpu/streams.h"
#include "util/util.h"

#include <string.h>

enum { SWAP_BYTES = 4096 };

// The host address of `address`, with `size` cut down to what is contiguous there.
static uint8_t *find_piece(wj_queue *queue, uint64_t address, uint64_t *size, bool write,
                           wj_memory_use use) {
    wj_region region = queue->transferred[write];
    if (address - region.base >= region.size &&
        !wj_queue_find(queue, address, write, use,
                       write ? "an SDMA transfer's destination" : "an SDMA transfer's source",
                       &region))
        return NULL;
    queue->transferred[write] = region;
    *size = WJ_MIN(*size, region.size - (address - region.base));
    return region.host + (address - region.base);
}

static void announce_write(const wj_queue *queue, const uint8_t *host, uint64_t size) {
    const wj_gpu_callbacks *callbacks = &queue->gpu->config.callbacks;
    if (callbacks->will_write)
        callbacks->will_write(callbacks->context, host, size);
}

bool wj_sdma_copy(wj_queue *queue, uint64_t to, uint64_t from, uint64_t size) {
    const wj_gpu_callbacks *callbacks = &queue->gpu->config.callbacks;
    for (uint64_t done = 0, piece; done < size; done += piece) {
        piece = size - done;
        const uint8_t *source = find_piece(queue, from + done, &piece, false, WJ_FOR_TRANSFER);
        uint8_t *destination =
            source ? find_piece(queue, to + done, &piece, true, WJ_FOR_TRANSFER) : NULL;
        if (!destination)
            return false;
        wj_transfer_access(queue, source, piece, false, NULL);
        wj_transfer_access(queue, destination, piece, true, callbacks->copy ? NULL : source);
        if (wj_run_watches(WJ_CHECK_INIT))
            wj_notice_host_writes(queue->gpu->config.memory, (uintptr_t)source, piece);
        if (callbacks->copy && callbacks->copy(destination, source, piece))
            continue;
        announce_write(queue, destination, piece);
        wj_bulk_copy(destination, source, piece);
    }
    wj_copy_definedness(to, from, size);
    return true;
}

// The init check's shadow of `address`, with `size` cut down as in find_piece.
static uint8_t *find_shadow(uint64_t address, uint64_t *size, bool write) {
    wj_region shadow = wj_shadow_at(address, write);
    *size = WJ_MIN(*size, shadow.size - (address - shadow.base));
    return shadow.host + (address - shadow.base);
}

static void swap_definedness(uint64_t a, uint64_t b, uint64_t size) {
    static const uint8_t defined[SWAP_BYTES];
    for (uint64_t done = 0, piece; done < size; done += piece) {
        uint8_t saved[SWAP_BYTES];
        piece = size - done;
        const uint8_t *from = find_shadow(a + done, &piece, false);
        uint8_t *to = find_shadow(b + done, &piece, true);
        memcpy(saved, from, piece);
        wj_copy_definedness(a + done, b + done, piece);
        memcpy(to, saved, piece);
        if (memcmp(saved, defined, piece) != 0)
            wj_note_undefined(b + done);
    }
}

bool wj_sdma_swap(wj_queue *queue, uint64_t a, uint64_t b, uint64_t size) {
    for (uint64_t done = 0, piece; done < size; done += piece) {
        uint8_t saved[SWAP_BYTES];
        piece = WJ_MIN(size - done, sizeof saved);
        uint8_t *first = find_piece(queue, a + done, &piece, true, WJ_FOR_GOOD);
        queue->transferred[false] = queue->transferred[true];
        uint8_t *second = first ? find_piece(queue, b + done, &piece, true, WJ_FOR_GOOD) : NULL;
        if (!second)
            return false;
        wj_transfer_access(queue, first, piece, true, NULL);
        wj_transfer_access(queue, second, piece, true, NULL);
        if (wj_run_watches(WJ_CHECK_INIT)) {
            wj_notice_host_writes(queue->gpu->config.memory, (uintptr_t)first, piece);
            wj_notice_host_writes(queue->gpu->config.memory, (uintptr_t)second, piece);
            swap_definedness(a + done, b + done, piece);
        }
        memcpy(saved, first, piece);
        memmove(first, second, piece); // Two GPU addresses may name the same bytes.
        memcpy(second, saved, piece);
    }
    return true;
}

bool wj_sdma_fill(wj_queue *queue, uint64_t to, uint32_t pattern, uint64_t size) {
    const wj_gpu_callbacks *callbacks = &queue->gpu->config.callbacks;
    for (uint64_t done = 0, piece; done < size; done += piece) {
        piece = size - done;
        uint8_t *bytes = find_piece(queue, to + done, &piece, true, WJ_FOR_TRANSFER);
        if (!bytes)
            return false;
        wj_transfer_access(queue, bytes, piece, true, NULL);
        uint32_t turned = (uint32_t)(((uint64_t)pattern << 32 | pattern) >> done % 4 * 8);
        if (callbacks->fill && callbacks->fill(bytes, turned, piece))
            continue;
        if (!pattern && callbacks->is_blank &&
            callbacks->is_blank(callbacks->context, bytes, piece))
            continue;
        announce_write(queue, bytes, piece);
        wj_fill(bytes, turned, piece);
    }
    wj_mark_defined(to, size);
    return true;
}
