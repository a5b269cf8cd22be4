#include "gpu/sdma.h"

#include "check/init/definedness.h"
#include "gpu/arrival.h"
#include "gpu/sdma_layouts.h"
#include "gpu/sdma_transfers.h"
#include "gpu/spans.h"
#include "gpu/streams.h"
#include "gpu/wait.h"
#include "util/futex.h"
#include "util/host_fault.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdlib.h>

#define TURN_TIME WJ_MILLISECOND
// Runtimes cut a copy into packets of 4 MiB. Joining them lets memcpy pick its method for the
// whole.
#define LARGEST_JOINED_COPY (UINT64_C(256) << 20)

enum { ATOMIC_ADD_64 = 47, ALWAYS_TRUE = 0, RETRY_FOR_EVER = 0xfff, BROADCAST_ALIGNMENT = 32 };

typedef struct {
    wj_sdma_kind kind; // WJ_SDMA_KINDS for an unknown one.
    uint64_t bytes;
    uint64_t moved; // By a copy or a fill, once it has run.
    uint32_t words[WJ_LONGEST_LAYOUT];
} packet;

typedef struct {
    wj_task task;
    wj_queue *queue;
    uint64_t lost_address; // That the host took away.
} transfer;

static bool fetch(wj_queue *queue, uint64_t position, packet *fetched);

static uint32_t word_at(const wj_queue *queue, uint64_t position) {
    return ((const uint32_t *)queue->ring)[(position & (queue->ring_bytes - 1)) / sizeof(uint32_t)];
}

// For what the tables of fields cannot say.
static bool refuse(wj_queue *queue, const packet *self, const char *problem) {
    wj_queue_fail(queue, WJ_QUEUE_BAD_PACKET, "%s: %s", wj_sdma_layouts[self->kind].name, problem);
    return false;
}

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

static uint64_t pair_at(const packet *self, int word) {
    return self->words[word] | (uint64_t)self->words[word + 1] << 32;
}

static uint64_t linear_size(const packet *self) {
    return (uint64_t)wj_field(self->words[1], 0, 30) + 1;
}

static bool copy_linear(wj_queue *queue, packet *self) {
    uint64_t from = pair_at(self, 3);
    uint64_t to = pair_at(self, 5);
    uint64_t size = linear_size(self);
    // Joined copies must not overlap, or a later one would miss what an earlier one wrote.
    uint64_t limit = WJ_MIN(distance(from, to), LARGEST_JOINED_COPY);
    packet next;
    while (fetch(queue, queue->next + self->bytes, &next) && next.kind == WJ_SDMA_COPY &&
           pair_at(&next, 3) == from + size && pair_at(&next, 5) == to + size &&
           size + linear_size(&next) <= limit &&
           wj_packet_is_supported(&wj_sdma_layouts[WJ_SDMA_COPY], queue->gpu->config.target,
                                  next.words)) {
        size += linear_size(&next);
        self->bytes += next.bytes;
    }
    self->moved = size;
    return wj_sdma_copy(queue, to, from, size);
}

static bool broadcast(wj_queue *queue, packet *self) {
    uint64_t from = pair_at(self, 3), size = linear_size(self);
    if (distance(pair_at(self, 5), pair_at(self, 7)) % BROADCAST_ALIGNMENT)
        return refuse(queue, self, "dst1_addr and dst2_addr must be equal modulo 32");
    // The source is read once, so a destination that overlaps it comes last.
    bool backwards = distance(pair_at(self, 5), from) < size;
    self->moved = 2 * size;
    return wj_sdma_copy(queue, pair_at(self, backwards ? 7 : 5), from, size) &&
           wj_sdma_copy(queue, pair_at(self, backwards ? 5 : 7), from, size);
}

static bool swap(wj_queue *queue, packet *self) {
    uint64_t a = pair_at(self, 3), b = pair_at(self, 5), size = linear_size(self);
    if (a != b && distance(a, b) < size)
        return refuse(queue, self, "the ranges at addr_a and addr_b overlap");
    self->moved = 2 * size;
    return wj_sdma_swap(queue, a, b, size);
}

typedef struct {
    uint64_t origin;
    uint64_t pitch;
    uint64_t slice;
} window;

// How many bits the fields of a rectangle have, at most. The pitch is at the top of its word.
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
    static const rectangle_fields narrow = {14, 13, 19, 28}, wide = {16, 14, 16, 32};
    rectangle_fields bits =
        wj_facts[queue->gpu->config.target].wide_sdma_rectangles ? wide : narrow;
    window from = window_at(self, 1, bits);
    window to = window_at(self, 6, bits);
    uint64_t width = ((uint64_t)wj_field(self->words[11], 0, bits.side) + 1)
                     << wj_field(self->words[0], 29, 3);
    self->moved = width * (wj_field(self->words[11], 16, bits.side) + 1) *
                  (wj_field(self->words[12], 0, bits.depth) + 1);
    for (uint64_t z = 0; z <= wj_field(self->words[12], 0, bits.depth); z++)
        for (uint64_t y = 0; y <= wj_field(self->words[11], 16, bits.side); y++)
            if (queue->stopped ||
                !wj_sdma_copy(queue, to.origin + z * to.slice + y * to.pitch,
                              from.origin + z * from.slice + y * from.pitch, width))
                return false;
    return true;
}

static bool fill(wj_queue *queue, packet *self) {
    bool dwords = wj_field(self->words[0], 30, 2);
    if (dwords && pair_at(self, 1) % sizeof(uint32_t))
        return refuse(queue, self, "dst_addr must be a multiple of 4 when fillsize is 2");
    uint32_t pattern = dwords ? self->words[3] : wj_field(self->words[3], 0, 8) * 0x01010101;
    // The count is the offset of some byte of the last element.
    self->moved = (uint64_t)(wj_field(self->words[4], 0, 30) | (dwords ? 3 : 0)) + 1;
    return wj_sdma_fill(queue, pair_at(self, 1), pattern, self->moved);
}

static bool store(wj_queue *queue, uint64_t address, uint32_t value) {
    _Atomic uint32_t *word =
        wj_queue_access(queue, address, sizeof *word, true, "an SDMA packet's operand");
    if (!word)
        return false;
    *word = value;
    wj_mark_defined(address, sizeof *word);
    wj_wake_waiters(address);
    return true;
}

// Its data follows it in the ring.
static bool write_linear(wj_queue *queue, packet *self) {
    uint64_t start = wj_sdma_layouts[WJ_SDMA_WRITE].words * sizeof(uint32_t);
    for (uint64_t at = start; at < self->bytes; at += sizeof(uint32_t))
        if (!store(queue, pair_at(self, 1) + at - start, word_at(queue, queue->next + at)))
            return false;
    return true;
}

// The word that a packet names first. The engine ignores the address bits below its size.
static void *operand(wj_queue *queue, const packet *self, uint64_t size, bool write) {
    return wj_queue_access(queue, pair_at(self, 1) & ~(size - 1), size, write,
                           "an SDMA packet's operand");
}

static bool fence(wj_queue *queue, packet *self) {
    wj_queue_signals(queue, pair_at(self, 1));
    return store(queue, pair_at(self, 1) & ~UINT64_C(3), self->words[3]);
}

static bool trap(wj_queue *queue, packet *self) {
    const wj_gpu_callbacks *callbacks = &queue->gpu->config.callbacks;
    callbacks->wake_event(callbacks->context, wj_field(self->words[1], 0, 28));
    return true;
}

static bool poll_memory(wj_queue *queue, packet *self) {
    unsigned function = wj_field(self->words[0], 28, 3);
    bool flushes = wj_field(self->words[0], 26, 1);
    // The only register that runtimes poll flushes the host data path, and there is none here.
    if (!wj_field(self->words[0], 31, 1))
        return flushes || function == ALWAYS_TRUE ||
               refuse(queue, self, "mem_poll = 0 is not supported: there are no registers to poll");
    if (flushes)
        return refuse(queue, self, "hdp_flush = 1 is not supported with mem_poll = 1");
    if (function != ALWAYS_TRUE && wj_field(self->words[5], 16, 12) != RETRY_FOR_EVER)
        return refuse(queue, self, "retry_count must be 0xfff: a poll cannot time out");
    const _Atomic uint32_t *word = operand(queue, self, sizeof *word, false);
    if (!word)
        return false;
    bool holds = wj_queue_compare(queue, function, *word & self->words[4], self->words[3]);
    if (holds)
        wj_queue_has_waited(queue, pair_at(self, 1));
    return holds;
}

static bool atomic(wj_queue *queue, packet *self) {
    uint32_t operation = wj_field(self->words[0], 25, 7);
    if (operation != ATOMIC_ADD_64) {
        wj_queue_fail(queue, WJ_QUEUE_BAD_PACKET,
                      "SDMA ATOMIC: atomic_op = %" PRIu32 " is not supported", operation);
        return false;
    }
    _Atomic uint64_t *word = operand(queue, self, sizeof *word, true);
    if (!word)
        return false;
    wj_queue_signals(queue, pair_at(self, 1));
    *word += pair_at(self, 3);
    wj_wake_waiters(pair_at(self, 1));
    return true;
}

static bool timestamp(wj_queue *queue, packet *self) {
    _Atomic uint64_t *word = operand(queue, self, sizeof *word, true);
    if (word)
        *word = wj_gpu_ticks(queue->gpu, wj_now());
    return word != NULL;
}

// Each returns whether its packet is finished. A kind without one has nothing to do.
static bool (*const handlers[WJ_SDMA_KINDS])(wj_queue *queue, packet *self) = {
    [WJ_SDMA_COPY] = copy_linear,
    [WJ_SDMA_BROADCAST] = broadcast,
    [WJ_SDMA_RECTANGLE] = copy_rectangle,
    [WJ_SDMA_SWAP] = swap,
    [WJ_SDMA_WRITE] = write_linear,
    [WJ_SDMA_FENCE] = fence,
    [WJ_SDMA_TRAP] = trap,
    [WJ_SDMA_POLL] = poll_memory,
    [WJ_SDMA_ATOMIC] = atomic,
    [WJ_SDMA_FILL] = fill,
    [WJ_SDMA_LOCAL_TIMESTAMP] = timestamp,
    [WJ_SDMA_GLOBAL_TIMESTAMP] = timestamp,
};

// The word in which a transfer has its first destination.
static const int destinations[WJ_SDMA_KINDS] = {
    [WJ_SDMA_COPY] = 5, [WJ_SDMA_BROADCAST] = 5, [WJ_SDMA_RECTANGLE] = 6,
    [WJ_SDMA_SWAP] = 3, [WJ_SDMA_FILL] = 1,
};

// Those that follow its fields.
static uint64_t count_data_words(const packet *self) {
    switch (self->kind) {
    case WJ_SDMA_NOP: return wj_field(self->words[0], 16, 14);
    case WJ_SDMA_WRITE: return wj_field(self->words[3], 0, 20) + 1;
    default: return 0;
    }
}

// Returns whether a whole packet has been submitted at `position`.
static bool fetch(wj_queue *queue, uint64_t position, packet *fetched) {
    uint64_t end = atomic_load_explicit(queue->write_pointer, memory_order_acquire);
    if (position >= end)
        return false;
    uint32_t header = word_at(queue, position);
    size_t kind = wj_find_layout(wj_sdma_layouts, WJ_SDMA_KINDS, queue->gpu->config.target, header);
    unsigned count = kind < WJ_SDMA_KINDS ? wj_sdma_layouts[kind].words : 1;
    if (count * sizeof header > end - position)
        return false;
    *fetched = (packet){.kind = (wj_sdma_kind)kind, .words = {header}};
    for (unsigned i = 1; i < count; i++)
        fetched->words[i] = word_at(queue, position + i * sizeof header);
    fetched->bytes = (count + count_data_words(fetched)) * sizeof header;
    return fetched->bytes <= end - position;
}

static bool run_packet(wj_queue *queue, packet *self) {
    if (self->kind == WJ_SDMA_KINDS) {
        wj_queue_fail(queue, WJ_QUEUE_BAD_PACKET,
                      "unsupported SDMA packet: opcode %" PRIu32 ", sub-opcode %" PRIu32,
                      wj_field(self->words[0], 0, 8), wj_field(self->words[0], 8, 8));
        return false;
    }
    if (!wj_check_packet(queue, WJ_QUEUE_BAD_PACKET, &wj_sdma_layouts[self->kind], self->words))
        return false;
    if (!handlers[self->kind])
        return true;
    uint64_t start = wj_now();
    queue->transferred[0].size = queue->transferred[1].size = 0;
    if (destinations[self->kind])
        wj_transfer_begin(queue, pair_at(self, destinations[self->kind]),
                          self->kind == WJ_SDMA_FILL);
    bool is_finished = handlers[self->kind](queue, self);
    wj_transfer_end(queue);
    if (!is_finished)
        return false;
    wj_span_kind kind = self->kind == WJ_SDMA_FILL ? WJ_SPAN_FILL : WJ_SPAN_COPY;
    if (self->moved)
        wj_span_end(wj_span_begin(
            queue, (wj_span_record){.kind = kind, .start = start, .bytes = self->moved}));
    return true;
}

static void run_packets(void *context) {
    wj_queue *queue = ((transfer *)context)->queue;
    uint64_t deadline = wj_now() + TURN_TIME;
    packet next;
    while (!queue->stopped && fetch(queue, queue->next, &next) && run_packet(queue, &next)) {
        queue->next += next.bytes;
        // A full fence, since copies may use stores that a release does not order.
        *queue->read_pointer = queue->next;
        if (handlers[next.kind] && wj_now() > deadline)
            break;
    }
}

static bool explain_host_fault(void *context, uintptr_t host, bool write) {
    (void)write;
    transfer *self = context;
    return wj_regions_address_of(self->queue->transferred, 2, host, &self->lost_address);
}

static bool take_turn(wj_task *task, void **cache) {
    (void)cache;
    transfer *self = (transfer *)task;
    wj_queue *queue = self->queue;
    wj_pool_unlock();
    uint64_t start = wj_now();
    if (!wj_attempt_run(&(wj_attempt){run_packets, explain_host_fault, self}))
        wj_queue_fail_access(queue, self->lost_address, false,
                             "memory fault: an SDMA transfer reaches address 0x%" PRIx64
                             ", which is host memory that has been unmapped or protected",
                             self->lost_address);
    wj_transfer_end(queue);
    free(self);
    uint64_t elapsed = wj_now() - start;
    wj_gpu_note_work(queue->gpu, elapsed);
    wj_pool_lock();
    wj_arrival_ran(queue, elapsed);
    queue->running--;
    return true;
}

bool wj_sdma_poll(wj_queue *queue) {
    packet next;
    if (queue->running || !fetch(queue, queue->next, &next))
        return false;
    if (next.kind == WJ_SDMA_POLL && !run_packet(queue, &next))
        return false;
    transfer *started = wj_allocate(1, sizeof *started);
    *started = (transfer){.task.turn = take_turn, .queue = queue};
    queue->running++;
    wj_pool_submit(&started->task);
    return true;
}
