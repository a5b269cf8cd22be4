// Host memory goes through buffers of wavejit's own. The driver refuses a range that is only partly
// registered, and could not survive the program's unmapping one in the middle of a copy.
#include "backend/cuda/transfers.h"

#include "backend/cuda/card.h"
#include "util/util.h"

#include <pthread.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 20 };

// The host works on one piece while the card does on the other.
typedef struct staging {
    uint8_t pieces[2][PIECE_BYTES];
    struct staging *next;
} staging;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static staging *spare;

static staging *take_staging(void) {
    pthread_mutex_lock(&lock);
    staging *taken = spare;
    spare = taken ? taken->next : NULL;
    pthread_mutex_unlock(&lock);
    wj_card_address unused;
    return taken ? taken : wj_card_allocate_host(sizeof *taken, &unused);
}

static void give_back(staging *used) {
    pthread_mutex_lock(&lock);
    used->next = spare;
    spare = used;
    pthread_mutex_unlock(&lock);
}

static void await(void) {
    WJ_CUDA(cuStreamSynchronize, WJ_OWN_STREAM);
}

void wj_card_upload(wj_card_address to, const uint8_t *from, uint64_t size) {
    staging *buffers = take_staging();
    for (uint64_t done = 0; done < size; done += PIECE_BYTES) {
        uint8_t *piece = buffers->pieces[done / PIECE_BYTES % 2];
        memcpy(piece, from + done, WJ_MIN(size - done, PIECE_BYTES));
        await();
        WJ_CUDA(cuMemcpyHtoDAsync, to + done, piece, WJ_MIN(size - done, PIECE_BYTES),
                WJ_OWN_STREAM);
    }
    await();
    give_back(buffers);
}

void wj_card_download(uint8_t *to, wj_card_address from, uint64_t size) {
    staging *buffers = take_staging();
    for (uint64_t next = 0; next < size + PIECE_BYTES; next += PIECE_BYTES) {
        unsigned index = next / PIECE_BYTES % 2;
        uint64_t last = next - PIECE_BYTES;
        await();
        if (next < size)
            WJ_CUDA(cuMemcpyDtoHAsync, buffers->pieces[index], from + next,
                    WJ_MIN(size - next, PIECE_BYTES), WJ_OWN_STREAM);
        if (next)
            memcpy(to + last, buffers->pieces[!index], WJ_MIN(size - last, PIECE_BYTES));
    }
    give_back(buffers);
}

// Ranges that overlap go in pieces that do not, in the order that memmove would.
void wj_card_copy(wj_card_address to, wj_card_address from, uint64_t size) {
    uint64_t distance = to < from ? from - to : to - from;
    for (uint64_t done = 0, piece; done < size && distance; done += piece) {
        piece = WJ_MIN(size - done, distance);
        uint64_t at = to < from ? done : size - done - piece;
        WJ_CUDA(cuMemcpyDtoDAsync, to + at, from + at, piece, WJ_OWN_STREAM);
    }
    await();
}

void wj_card_fill(wj_card_address to, uint32_t pattern, uint64_t size) {
    for (uint64_t end = to + size; to < end;) {
        uint64_t dwords = to % 4 ? 0 : (end - to) / 4;
        if (dwords) {
            WJ_CUDA(cuMemsetD32Async, to, pattern, dwords, WJ_OWN_STREAM);
            to += 4 * dwords;
        } else {
            WJ_CUDA(cuMemsetD8Async, to++, (uint8_t)pattern, 1, WJ_OWN_STREAM);
            pattern = pattern >> 8 | pattern << 24;
        }
    }
    await();
}
