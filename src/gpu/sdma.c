#include "gpu/sdma.h"

#include "base/util.h"
#include "check/definedness.h"
#include "check/host_writes.h"
#include "check/journal.h"
#include "gpu/bulk_copy.h"
#include "gpu/futex.h"
#include "gpu/spans.h"
#include "gpu/wait.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TURN_TIME WJ_MILLISECOND
// Runtimes cut a copy into packets of 4 MiB. Joining them lets memcpy pick its method for the
// whole.
#define LARGEST_JOINED_COPY (UINT64_C(256) << 20)

enum {
    NOP = 0,
    COPY = 1,
    FENCE = 5,
    TRAP = 6,
    POLL = 8,
    ATOMIC = 10,
    FILL = 11,
    TIMESTAMP = 13,
    CACHE_CONTROL = 17
};
enum { ATOMIC_ADD_64 = 47 };

typedef struct command command;

typedef struct {
    const command *command;
    uint64_t bytes;
    uint64_t moved; // By a copy or a fill, once it has run.
    uint32_t words[13];
} packet;

struct command {
    uint8_t opcode;
    uint8_t sub_opcode;
    uint8_t words;
    // Returns whether the packet is finished. NULL when there is nothing to do.
    bool (*run)(wj_queue *queue, packet *self);
};

typedef struct {
    wj_task task;
    wj_queue *queue;
} transfer;

static bool fetch(wj_queue *queue, uint64_t position, packet *fetched);

static uint64_t pair_at(const packet *self, int word) {
    return self->words[word] | (uint64_t)self->words[word + 1] << 32;
}

// The host address of `address`, with `size` cut down to what is contiguous there.
static uint8_t *find_piece(wj_queue *queue, uint64_t address, uint64_t *size, bool write) {
    wj_region region;
    if (!wj_queue_find(queue, address, write,
                       write ? "an SDMA transfer's destination" : "an SDMA transfer's source",
                       &region))
        return NULL;
    *size = WJ_MIN(*size, region.size - (address - region.base));
    return region.host + (address - region.base);
}

static bool copy_bytes(wj_queue *queue, uint64_t to, uint64_t from, uint64_t size) {
    for (uint64_t done = 0, piece; done < size; done += piece) {
        piece = size - done;
        const uint8_t *source = find_piece(queue, from + done, &piece, false);
        uint8_t *destination = source ? find_piece(queue, to + done, &piece, true) : NULL;
        if (!destination)
            return false;
        if (wj_run_watches(WJ_CHECK_INIT))
            wj_notice_host_writes(queue->gpu->config.memory, (uintptr_t)source, piece);
        wj_bulk_copy(destination, source, piece);
    }
    wj_copy_definedness(to, from, size);
    return true;
}

static uint64_t linear_size(const packet *self) {
    return (uint64_t)wj_field(self->words[1], 0, 30) + 1;
}

static bool copy_linear(wj_queue *queue, packet *self) {
    uint64_t from = pair_at(self, 3);
    uint64_t to = pair_at(self, 5);
    uint64_t size = linear_size(self);
    // Joined copies must not overlap, or a later one would miss what an earlier one wrote.
    uint64_t limit = WJ_MIN(from > to ? from - to : to - from, LARGEST_JOINED_COPY);
    packet next;
    while (fetch(queue, queue->next + self->bytes, &next) && next.command == self->command &&
           pair_at(&next, 3) == from + size && pair_at(&next, 5) == to + size &&
           size + linear_size(&next) <= limit) {
        size += linear_size(&next);
        self->bytes += next.bytes;
    }
    self->moved = size;
    return copy_bytes(queue, to, from, size);
}

typedef struct {
    uint64_t origin;
    uint64_t pitch;
    uint64_t slice;
} window;

// How many bits the fields of a rectangle have. The pitch is at the top of its word.
typedef struct {
    unsigned side, depth, pitch, slice;
} rectangle_fields;

static window window_at(const packet *self, int word, rectangle_fields bits) {
    unsigned element_shift = wj_field(self->words[0], 29, 3);
    const uint32_t *fields = &self->words[word + 2];
    uint64_t pitch = ((uint64_t)(fields[1] >> (32 - bits.pitch)) + 1) << element_shift;
    uint64_t slice = ((uint64_t)wj_field(fields[2], 0, bits.slice) + 1) << element_shift;
    uint64_t offset = ((uint64_t)wj_field(fields[0], 0, bits.side) << element_shift) +
                      wj_field(fields[0], 16, bits.side) * pitch +
                      wj_field(fields[1], 0, bits.depth) * slice;
    return (window){pair_at(self, word) + offset, pitch, slice};
}

static bool copy_rectangle(wj_queue *queue, packet *self) {
    static const rectangle_fields older = {14, 11, 19, 28}, from_gfx12 = {16, 14, 16, 32};
    rectangle_fields bits = wj_generation(queue->gpu->config.target) >= 12 ? from_gfx12 : older;
    window from = window_at(self, 1, bits);
    window to = window_at(self, 6, bits);
    uint64_t width = ((uint64_t)wj_field(self->words[11], 0, bits.side) + 1)
                     << wj_field(self->words[0], 29, 3);
    self->moved = width * (wj_field(self->words[11], 16, bits.side) + 1) *
                  (wj_field(self->words[12], 0, bits.depth) + 1);
    for (uint64_t z = 0; z <= wj_field(self->words[12], 0, bits.depth); z++)
        for (uint64_t y = 0; y <= wj_field(self->words[11], 16, bits.side); y++)
            if (queue->stopped || !copy_bytes(queue, to.origin + z * to.slice + y * to.pitch,
                                              from.origin + z * from.slice + y * from.pitch, width))
                return false;
    return true;
}

static void fill_piece(uint8_t *bytes, uint64_t size, uint32_t pattern, unsigned phase) {
    if (pattern == (pattern & 0xff) * 0x01010101U) {
        memset(bytes, (int)(pattern & 0xff), size);
        return;
    }
    uint8_t block[256];
    for (unsigned i = 0; i < sizeof block; i++)
        block[i] = (uint8_t)(pattern >> (i + phase) % 4 * 8);
    for (; size >= sizeof block; size -= sizeof block, bytes += sizeof block)
        memcpy(bytes, block, sizeof block);
    memcpy(bytes, block, size);
}

static bool fill(wj_queue *queue, packet *self) {
    static const uint32_t repeat[] = {0x01010101, 0x00010001, 1};
    unsigned element_shift = wj_field(self->words[0], 30, 2);
    if (element_shift >= WJ_COUNT(repeat)) {
        wj_queue_fail(queue, WJ_QUEUE_BAD_PACKET, "unknown SDMA fill size %u", element_shift);
        return false;
    }
    uint32_t pattern = wj_field(self->words[3], 0, 8U << element_shift) * repeat[element_shift];
    // The count is the offset of some byte of the last element.
    uint64_t size = (wj_field(self->words[4], 0, 30) | wj_low_bits(element_shift)) + 1;
    for (uint64_t done = 0, piece; done < size; done += piece) {
        piece = size - done;
        uint8_t *bytes = find_piece(queue, pair_at(self, 1) + done, &piece, true);
        if (!bytes)
            return false;
        fill_piece(bytes, piece, pattern, done % 4);
    }
    wj_mark_defined(pair_at(self, 1), size);
    self->moved = size;
    return true;
}

// The word that a packet names first. The engine ignores the address bits below its size.
static void *operand(wj_queue *queue, const packet *self, uint64_t size, bool write) {
    return wj_queue_access(queue, pair_at(self, 1) & ~(size - 1), size, write,
                           "an SDMA packet's operand");
}

static bool fence(wj_queue *queue, packet *self) {
    _Atomic uint32_t *word = operand(queue, self, sizeof *word, true);
    if (!word)
        return false;
    *word = self->words[3];
    wj_wake_waiters(pair_at(self, 1));
    return true;
}

static bool trap(wj_queue *queue, packet *self) {
    const wj_gpu_callbacks *callbacks = &queue->gpu->config.callbacks;
    callbacks->wake_event(callbacks->context, wj_field(self->words[1], 0, 28));
    return true;
}

static bool poll_memory(wj_queue *queue, packet *self) {
    // The only register that runtimes poll flushes the host data path, and there is none here.
    if (!wj_field(self->words[0], 31, 1))
        return true;
    const _Atomic uint32_t *word = operand(queue, self, sizeof *word, false);
    if (!word)
        return false;
    return wj_queue_compare(queue, wj_field(self->words[0], 28, 3), *word & self->words[4],
                            self->words[3]);
}

static bool atomic(wj_queue *queue, packet *self) {
    uint32_t operation = wj_field(self->words[0], 25, 7);
    if (operation != ATOMIC_ADD_64) {
        wj_queue_fail(queue, WJ_QUEUE_BAD_PACKET, "unsupported SDMA atomic operation %" PRIu32,
                      operation);
        return false;
    }
    _Atomic uint64_t *word = operand(queue, self, sizeof *word, true);
    if (!word)
        return false;
    *word += pair_at(self, 3);
    wj_wake_waiters(pair_at(self, 1));
    return true;
}

static bool timestamp(wj_queue *queue, packet *self) {
    _Atomic uint64_t *word = operand(queue, self, sizeof *word, true);
    if (word)
        *word = wj_gpu_clock(queue->gpu, wj_now());
    return word != NULL;
}

static const command commands[] = {
    {NOP, 0, 1, NULL},
    {COPY, 0, 7, copy_linear},
    {COPY, 4, 13, copy_rectangle},
    {FENCE, 0, 4, fence},
    {TRAP, 0, 2, trap},
    {POLL, 0, 6, poll_memory},
    {ATOMIC, 0, 8, atomic},
    {FILL, 0, 5, fill},
    {TIMESTAMP, 1, 3, timestamp},
    {TIMESTAMP, 2, 3, timestamp},
    {CACHE_CONTROL, 1, 5, NULL},
};

static bool refuse(wj_queue *queue, packet *self) {
    wj_queue_fail(queue, WJ_QUEUE_BAD_PACKET,
                  "unsupported SDMA packet: opcode %" PRIu32 ", sub-opcode %" PRIu32,
                  wj_field(self->words[0], 0, 8), wj_field(self->words[0], 8, 8));
    return false;
}

static const command *decode(uint32_t header) {
    static const command unknown = {.words = 1, .run = refuse};
    for (size_t i = 0; i < WJ_COUNT(commands); i++)
        if (commands[i].opcode == wj_field(header, 0, 8) &&
            commands[i].sub_opcode == wj_field(header, 8, 8))
            return &commands[i];
    return &unknown;
}

static uint32_t word_at(const wj_queue *queue, uint64_t position) {
    return ((const uint32_t *)queue->ring)[(position & (queue->ring_bytes - 1)) / sizeof(uint32_t)];
}

// Returns whether a whole packet has been submitted at `position`.
static bool fetch(wj_queue *queue, uint64_t position, packet *fetched) {
    uint64_t end = atomic_load_explicit(queue->write_pointer, memory_order_acquire);
    if (position >= end)
        return false;
    uint32_t header = word_at(queue, position);
    *fetched = (packet){.command = decode(header)};
    uint64_t skipped = fetched->command == &commands[NOP] ? wj_field(header, 16, 14) : 0;
    fetched->bytes = (fetched->command->words + skipped) * sizeof header;
    if (fetched->bytes > end - position)
        return false;
    for (unsigned i = 0; i < fetched->command->words; i++)
        fetched->words[i] = word_at(queue, position + i * sizeof header);
    return true;
}

static bool run_packet(wj_queue *queue, packet *self) {
    uint64_t start = wj_now();
    if (!self->command->run(queue, self))
        return false;
    wj_span_kind kind = self->command->opcode == FILL ? WJ_SPAN_FILL : WJ_SPAN_COPY;
    if (self->moved)
        wj_span_end(wj_span_begin(
            queue, (wj_span_record){.kind = kind, .start = start, .bytes = self->moved}));
    return true;
}

static bool take_turn(wj_task *task, wj_runner *runner) {
    (void)runner;
    wj_queue *queue = ((transfer *)task)->queue;
    free(task);
    wj_pool_unlock();
    uint64_t deadline = wj_now() + TURN_TIME;
    packet next;
    while (!queue->stopped && fetch(queue, queue->next, &next) &&
           (!next.command->run || run_packet(queue, &next))) {
        queue->next += next.bytes;
        // A full fence, since copies may use stores that a release does not order.
        *queue->read_pointer = queue->next;
        if (next.command->run && wj_now() > deadline)
            break;
    }
    wj_pool_lock();
    queue->running--;
    return true;
}

bool wj_sdma_poll(wj_queue *queue) {
    packet next;
    if (queue->running || !fetch(queue, queue->next, &next))
        return false;
    if (next.command->run == poll_memory && !poll_memory(queue, &next))
        return false;
    transfer *started = wj_allocate(1, sizeof *started);
    *started = (transfer){.task.turn = take_turn, .queue = queue};
    queue->running++;
    wj_pool_submit(&started->task);
    return true;
}
