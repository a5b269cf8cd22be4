#include "gpu/pm4.h"

#include "check/journal.h"
#include "gpu/pm4_dispatch.h"
#include "gpu/pm4_layouts.h"
#include "gpu/streams.h"
#include "gpu/wait.h"
#include "util/util.h"

#include <inttypes.h>

enum { FILLER = 2, COMMAND = 3, FIRST_COMPUTE_REGISTER = 0x200, PACKETS_IN_A_POLL = 4096 };
enum { DISPATCH_INITIATOR = 0 }; // Counted from the first compute register.

// In a ring it may wrap round.
typedef struct {
    const uint32_t *words;
    uint64_t first, mask;
    uint32_t count;   // With the header. A packet may raise it, to pass over what follows.
    wj_pm4_kind kind; // WJ_PM4_KINDS for an unknown one.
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

static uint32_t error_for(const wj_queue *queue) {
    return queue->kind == WJ_QUEUE_AQL ? WJ_QUEUE_BAD_VENDOR_PACKET : WJ_QUEUE_BAD_PACKET;
}

// For what the tables of fields cannot say.
static bool refuse(wj_queue *queue, const packet *self, const char *problem) {
    if (self->kind < WJ_PM4_KINDS)
        wj_queue_fail(queue, error_for(queue), "%s: %s", wj_pm4_layouts[self->kind].name, problem);
    else
        wj_queue_fail(queue, error_for(queue),
                      "unsupported PM4 command 0x%02" PRIx32 " (header 0x%08" PRIx32 ")",
                      wj_field(word(self, 0), 8, 8), word(self, 0));
    return false;
}

static bool set_registers(wj_queue *queue, packet *self) {
    uint32_t first = wj_field(word(self, 1), 0, 16) - FIRST_COMPUTE_REGISTER;
    uint32_t count = self->count - 2;
    if (first >= WJ_COMPUTE_REGISTERS || count > WJ_COMPUTE_REGISTERS - first)
        return refuse(queue, self, "reg_offset names a register that is not for compute");
    if (first == DISPATCH_INITIATOR)
        return refuse(queue, self, "a dispatch by COMPUTE_DISPATCH_INITIATOR is not supported");
    for (uint32_t i = 0; i < count; i++)
        queue->pm4.registers[first + i] = word(self, i + 2);
    return true;
}

static bool dispatch(wj_queue *queue, packet *self) {
    if (queue->kind != WJ_QUEUE_PM4)
        return refuse(queue, self, "it is not supported in an AQL queue");
    if (self->kind == WJ_PM4_DISPATCH_DIRECT)
        return wj_pm4_dispatch(queue, (uint32_t[]){word(self, 1), word(self, 2), word(self, 3)},
                               word(self, 4));
    const uint32_t *size =
        wj_queue_access(queue, address_at(self, 1), 3 * sizeof *size, false, "a dispatch's size");
    return size && wj_pm4_dispatch(queue, size, word(self, 3));
}

// A PM4 queue is on the first chiplet. An AQL queue is on them all, and one run stands for theirs.
static bool predicate(wj_queue *queue, packet *self) {
    bool chosen = wj_field(word(self, 1), 24, queue->kind == WJ_QUEUE_AQL ? 8 : 1);
    self->count += chosen ? 0 : wj_field(word(self, 1), 0, 14);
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
    uint64_t step = wj_field(word(self, 1), 16, 1) ? 0 : 4;
    bool stored = true;
    for (uint32_t i = 4; stored && i < self->count; i++)
        stored = store(queue, address_at(self, 2) + step * (i - 4), word(self, i), 4);
    return stored;
}

// The only register that runtimes wait for flushes the host data path, and there is none here.
static bool wait(wj_queue *queue, packet *self) {
    enum { ALWAYS_TRUE = 0, WRITE_WAIT_WRITE = 1 };
    bool flushes = wj_field(word(self, 1), 6, 2) == WRITE_WAIT_WRITE;
    if (!wj_field(word(self, 1), 4, 2))
        return flushes || wj_field(word(self, 1), 0, 3) == ALWAYS_TRUE ||
               refuse(queue, self,
                      "mem_space = 0 is not supported: there are no registers to poll");
    if (flushes)
        return refuse(queue, self, "operation = 1 is not supported with mem_space = 1");
    const _Atomic uint32_t *watched =
        wj_queue_access(queue, address_at(self, 2), sizeof *watched, false, "a PM4 wait");
    return watched && wj_queue_compare(queue, wj_field(word(self, 1), 0, 3),
                                       *watched & word(self, 5), word(self, 4));
}

static bool enter_buffer(wj_queue *queue, packet *self) {
    wj_pm4 *state = &queue->pm4;
    bool chains = state->depth && wj_field(word(self, 3), 20, 1);
    if (state->depth - chains == WJ_DEEPEST_BUFFER)
        return refuse(queue, self, "buffers nest too deeply");
    if (chains)
        self->count = 0; // Nothing of the old buffer is left to pass over.
    state->depth += !chains;
    state->buffers[state->depth - 1].address = address_at(self, 1);
    state->buffers[state->depth - 1].left = wj_field(word(self, 3), 0, 20);
    return true;
}

static bool release(wj_queue *queue, packet *self) {
    enum { NOTHING, DWORD, TWO_DWORDS };
    enum { SILENT = 0, INTERRUPT_ONLY = 1, AFTER_CONFIRMING = 3 };
    uint32_t data = wj_field(word(self, 2), 29, 3), interrupt = wj_field(word(self, 2), 24, 3);
    if (interrupt == INTERRUPT_ONLY && data != NOTHING)
        return refuse(queue, self, "int_sel = 1 needs data_sel = 0");
    uint64_t value = data <= TWO_DWORDS ? pair(self, 5) : wj_gpu_ticks(queue->gpu, wj_now());
    wj_queue_signals(queue, 0);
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

enum { ANY_LENGTH = UINT16_MAX };

// `run` returns false if the packet has to be tried again.
static const struct {
    uint16_t most_words;
    bool (*run)(wj_queue *queue, packet *self);
} commands[WJ_PM4_KINDS] = {
    [WJ_PM4_NOP] = {ANY_LENGTH, NULL},
    [WJ_PM4_SET_SH_REG] = {ANY_LENGTH, set_registers},
    [WJ_PM4_SET_UCONFIG_REG] = {ANY_LENGTH, NULL},
    [WJ_PM4_DISPATCH_DIRECT] = {5, dispatch},
    [WJ_PM4_DISPATCH_INDIRECT] = {4, dispatch},
    [WJ_PM4_PRED_EXEC] = {2, predicate},
    [WJ_PM4_WRITE_DATA] = {ANY_LENGTH, write_data},
    [WJ_PM4_WAIT_REG_MEM] = {7, wait},
    [WJ_PM4_INDIRECT_BUFFER] = {4, enter_buffer},
    [WJ_PM4_EVENT_WRITE] = {4, NULL},
    [WJ_PM4_RELEASE_MEM] = {8, release},
    [WJ_PM4_SHORT_ACQUIRE_MEM] = {7, acquire},
    [WJ_PM4_ACQUIRE_MEM] = {8, acquire},
};

static bool run(wj_queue *queue, packet *self) {
    if (wj_field(word(self, 0), 30, 2) == FILLER)
        return true;
    if (self->kind == WJ_PM4_KINDS)
        return refuse(queue, self, "");
    const wj_packet_layout *layout = &wj_pm4_layouts[self->kind];
    if (self->count < layout->words || self->count > commands[self->kind].most_words)
        return refuse(queue, self, "the header's count is not its length on this GPU");
    uint32_t words[WJ_LONGEST_LAYOUT];
    for (uint32_t i = 0; i < layout->words; i++)
        words[i] = word(self, i);
    return wj_check_packet(queue, error_for(queue), layout, words) &&
           (!commands[self->kind].run || commands[self->kind].run(queue, self));
}

// The largest count stands for a header with no body.
static packet packet_at(const wj_queue *queue, const uint32_t *words, uint64_t first,
                        uint64_t mask) {
    uint32_t header = words[first & mask];
    uint32_t body = wj_field(wj_field(header, 16, 14) + 1, 0, 14);
    size_t kind = wj_find_layout(wj_pm4_layouts, WJ_PM4_KINDS, queue->gpu->config.target, header);
    return (packet){words, first, mask, 1 + (wj_field(header, 30, 2) == COMMAND ? body : 0),
                    (wj_pm4_kind)kind};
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
    packet next = packet_at(queue, words, 0, UINT64_MAX);
    if (next.count > left)
        return refuse(queue, &next, "its buffer ends within it");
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
    packet next =
        packet_at(queue, (const uint32_t *)queue->ring, queue->next, queue->ring_bytes / 4 - 1);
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
    packet first = packet_at(queue, jump, 0, 3);
    if (first.kind != WJ_PM4_INDIRECT_BUFFER)
        return refuse(queue, &first, "an AQL packet can hold only an INDIRECT_BUFFER");
    if (!queue->pm4.depth && !run(queue, &first))
        return false;
    for (unsigned done = 0; done < PACKETS_IN_A_POLL && queue->pm4.depth; done++)
        if (!step_in_buffer(queue))
            return false;
    return !queue->pm4.depth;
}
