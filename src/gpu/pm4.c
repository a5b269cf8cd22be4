#include "gpu/pm4.h"

#include "base/util.h"
#include "check/journal.h"
#include "check/order.h"
#include "gpu/pm4_dispatch.h"
#include "gpu/wait.h"

#include <inttypes.h>

enum {
    NOP = 0x10,
    DISPATCH_DIRECT = 0x15,
    DISPATCH_INDIRECT = 0x16,
    PREDICATE_BY_CHIPLET = 0x23,
    WRITE_DATA = 0x37,
    WAIT_REG_MEM = 0x3c,
    INDIRECT_BUFFER = 0x3f,
    EVENT_WRITE = 0x46,
    RELEASE_MEM = 0x49,
    ACQUIRE_MEM = 0x58,
    SET_SH_REG = 0x76,
    SET_UCONFIG_REG = 0x79,
};
enum { FILLER = 2, COMMAND = 3, FIRST_COMPUTE_REGISTER = 0x200, PACKETS_IN_A_POLL = 4096 };

// In a ring it may wrap round.
typedef struct {
    const uint32_t *words;
    uint64_t first, mask;
    uint32_t count; // With the header. A packet may raise it, to pass over what follows.
} packet;

static uint32_t word(const packet *self, uint32_t index) {
    return self->words[(self->first + index) & self->mask];
}

static uint64_t pair(const packet *self, uint32_t index) {
    return word(self, index) | (uint64_t)word(self, index + 1) << 32;
}

static uint64_t address_at(const packet *self, uint32_t index) {
    return pair(self, index) & wj_low_bits(48) & ~UINT64_C(3);
}

static bool refuse(wj_queue *queue, const packet *self, const char *problem) {
    wj_queue_fail(queue,
                  queue->kind == WJ_QUEUE_AQL ? WJ_QUEUE_BAD_VENDOR_PACKET : WJ_QUEUE_BAD_PACKET,
                  "%s PM4 command 0x%02" PRIx32 " (header 0x%08" PRIx32 ")", problem,
                  wj_field(word(self, 0), 8, 8), word(self, 0));
    return false;
}

static bool set_registers(wj_queue *queue, packet *self) {
    uint32_t first = wj_field(word(self, 1), 0, 16) - FIRST_COMPUTE_REGISTER;
    for (uint32_t i = 0; i + 2 < self->count; i++)
        if (first + i < WJ_COMPUTE_REGISTERS)
            queue->pm4.registers[first + i] = word(self, i + 2);
    return true;
}

static bool dispatch(wj_queue *queue, packet *self) {
    if (queue->kind != WJ_QUEUE_PM4)
        return refuse(queue, self, "an AQL queue cannot run");
    if (wj_field(word(self, 0), 8, 8) == DISPATCH_DIRECT)
        return wj_pm4_dispatch(queue, (uint32_t[]){word(self, 1), word(self, 2), word(self, 3)},
                               word(self, 4));
    const uint32_t *size =
        wj_queue_access(queue, address_at(self, 1), 3 * sizeof *size, false, "a dispatch's size");
    return size && wj_pm4_dispatch(queue, size, word(self, 3));
}

// One processor stands for all the chiplets, so it is the first.
static bool predicate(wj_queue *queue, packet *self) {
    (void)queue;
    self->count += wj_field(word(self, 1), 24, 1) ? 0 : wj_field(word(self, 1), 0, 14);
    return true;
}

static bool store(wj_queue *queue, uint64_t address, uint64_t value, unsigned bytes) {
    void *host = wj_queue_access(queue, address & -(uint64_t)bytes, bytes, true, "a PM4 write");
    if (host && bytes == 8)
        *(_Atomic uint64_t *)host = value;
    else if (host)
        *(_Atomic uint32_t *)host = (uint32_t)value;
    wj_wake_waiters(address);
    return host;
}

static bool write_data(wj_queue *queue, packet *self) {
    enum { THROUGH_CACHE = 2, MEMORY = 5 };
    uint32_t destination = wj_field(word(self, 1), 8, 4);
    uint64_t step = wj_field(word(self, 1), 16, 1) ? 0 : 4;
    bool stored = destination == THROUGH_CACHE || destination == MEMORY ||
                  refuse(queue, self, "registers are not written by");
    for (uint32_t i = 4; stored && i < self->count; i++)
        stored = store(queue, address_at(self, 2) + step * (i - 4), word(self, i), 4);
    return stored;
}

// The only register that runtimes wait for flushes the host data path, and there is none here.
static bool wait(wj_queue *queue, packet *self) {
    if (!wj_field(word(self, 1), 4, 1))
        return true;
    const _Atomic uint32_t *watched =
        wj_queue_access(queue, address_at(self, 2), sizeof *watched, false, "a PM4 wait");
    return watched && wj_queue_compare(queue, wj_field(word(self, 1), 0, 3),
                                       *watched & word(self, 5), word(self, 4));
}

static bool enter_buffer(wj_queue *queue, packet *self) {
    wj_pm4 *state = &queue->pm4;
    bool chains = state->depth && wj_field(word(self, 3), 20, 1);
    if (state->depth - chains == WJ_DEEPEST_BUFFER)
        return refuse(queue, self, "buffers nest too deeply at");
    if (chains)
        self->count = 0; // Nothing of the old buffer is left to pass over.
    state->depth += !chains;
    state->buffers[state->depth - 1].address = address_at(self, 1);
    state->buffers[state->depth - 1].left = wj_field(word(self, 3), 0, 20);
    return true;
}

static bool release(wj_queue *queue, packet *self) {
    enum { NOTHING, DWORD, TWO_DWORDS };
    enum { SILENT = 0, AFTER_CONFIRMING = 3 };
    uint32_t data = wj_field(word(self, 2), 29, 3), interrupt = wj_field(word(self, 2), 24, 3);
    uint64_t value = data <= TWO_DWORDS ? pair(self, 5) : wj_gpu_clock(queue->gpu, wj_now());
    if (wj_run_watches(WJ_CHECK_RACE))
        wj_order_signal(queue->header_address);
    if (data != NOTHING && !store(queue, address_at(self, 3), value, data == DWORD ? 4 : 8))
        return false;
    const wj_gpu_callbacks *callbacks = &queue->gpu->config.callbacks;
    if (interrupt != SILENT && interrupt != AFTER_CONFIRMING)
        callbacks->scan_mailboxes(callbacks->context);
    return true;
}

// Only the instruction cache has a counterpart here. From gfx10 on, its bits are in an eighth word.
static bool acquire(wj_queue *queue, packet *self) {
    if (wj_field(word(self, 1), 29, 1) || (self->count > 7 && wj_field(word(self, 7), 0, 2)))
        wj_gpu_invalidate_code(queue->gpu);
    return true;
}

// `run` returns false if the packet has to be tried again.
static const struct {
    uint8_t opcode, least_words;
    bool (*run)(wj_queue *queue, packet *self);
} commands[] = {
    {NOP, 1, NULL},
    {SET_SH_REG, 2, set_registers},
    {SET_UCONFIG_REG, 2, NULL},
    {DISPATCH_DIRECT, 5, dispatch},
    {DISPATCH_INDIRECT, 4, dispatch},
    {PREDICATE_BY_CHIPLET, 2, predicate},
    {WRITE_DATA, 4, write_data},
    {WAIT_REG_MEM, 7, wait},
    {INDIRECT_BUFFER, 4, enter_buffer},
    {EVENT_WRITE, 2, NULL},
    {RELEASE_MEM, 7, release},
    {ACQUIRE_MEM, 2, acquire},
};

static bool run(wj_queue *queue, packet *self) {
    uint32_t header = word(self, 0);
    if (wj_field(header, 30, 2) == FILLER)
        return true;
    for (size_t i = 0; i < WJ_COUNT(commands) && wj_field(header, 30, 2) == COMMAND; i++) {
        if (commands[i].opcode != wj_field(header, 8, 8))
            continue;
        if (self->count < commands[i].least_words)
            return refuse(queue, self, "too short a");
        return !commands[i].run || commands[i].run(queue, self);
    }
    return refuse(queue, self, "unsupported");
}

// The largest count stands for a header with no body.
static packet packet_at(const uint32_t *words, uint64_t first, uint64_t mask) {
    uint32_t header = words[first & mask];
    uint32_t body = wj_field(wj_field(header, 16, 14) + 1, 0, 14);
    return (packet){words, first, mask, 1 + (wj_field(header, 30, 2) == COMMAND ? body : 0)};
}

static bool step_in_buffer(wj_queue *queue) {
    wj_pm4 *state = &queue->pm4;
    unsigned level = state->depth - 1;
    uint32_t left = state->buffers[level].left;
    if (!left) {
        state->depth--;
        return true;
    }
    const uint32_t *words = wj_queue_access(queue, state->buffers[level].address,
                                            left * sizeof *words, false, "a PM4 buffer");
    if (!words)
        return false;
    packet next = packet_at(words, 0, UINT64_MAX);
    if (next.count > left)
        return refuse(queue, &next, "its buffer ends within");
    if (!run(queue, &next))
        return false;
    state->buffers[level].address += next.count * sizeof *words;
    state->buffers[level].left -= WJ_MIN(next.count, left);
    return true;
}

static bool step_in_ring(wj_queue *queue) {
    uint64_t end = atomic_load_explicit(queue->write_pointer, memory_order_acquire);
    if (queue->next >= end)
        return false;
    packet next = packet_at((const uint32_t *)queue->ring, queue->next, queue->ring_bytes / 4 - 1);
    if (next.count > end - queue->next || !run(queue, &next))
        return false;
    queue->next += next.count;
    return true;
}

bool wj_pm4_poll(wj_queue *queue) {
    unsigned done = 0;
    while (done < PACKETS_IN_A_POLL && !queue->stopped && !queue->running) {
        // A buffer may lie in the ring, so that is not given back until the buffer is finished.
        if (!queue->pm4.depth && *queue->read_pointer != queue->next)
            *queue->read_pointer = queue->next;
        if (!(queue->pm4.depth ? step_in_buffer(queue) : step_in_ring(queue)))
            break;
        done++;
    }
    return done;
}

bool wj_pm4_run_buffer(wj_queue *queue, const uint32_t jump[4]) {
    packet first = {jump, 0, 3, 4};
    if (wj_field(jump[0], 30, 2) != COMMAND || wj_field(jump[0], 8, 8) != INDIRECT_BUFFER)
        return refuse(queue, &first, "unsupported");
    if (!queue->pm4.depth)
        enter_buffer(queue, &first);
    for (unsigned done = 0; done < PACKETS_IN_A_POLL && queue->pm4.depth; done++)
        if (!step_in_buffer(queue))
            return false;
    return !queue->pm4.depth;
}
