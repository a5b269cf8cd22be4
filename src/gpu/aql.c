#include "gpu/aql.h"

#include "gpu/dispatch.h"
#include "gpu/packet_layout.h"
#include "gpu/pm4.h"
#include "gpu/signal.h"
#include "gpu/spans.h"
#include "gpu/streams.h"
#include "util/futex.h"
#include "util/util.h"

#include <inttypes.h>

// Kernels that one queue may overlap, when they lack the barrier bit.
#define MOST_DISPATCHES 64
// A producer may copy a packet in with a zero header before it publishes the real one.
#define BLANK_HEADER_PATIENCE WJ_SECOND

// From hsa.h and hsa_ext_amd.h. All memory is coherent, so any scope of a fence serves. What these
// call reserved is not looked at: HIP keeps a profiler's id there, and producers reuse slots.
static const wj_packet_field header_fields[] = {
    WJ_FIELD("type", 0, 0, 8, WJ_HONOURED),
    WJ_FIELD("barrier", 0, 8, 1, WJ_HONOURED),
    WJ_FIELD("scacquire_fence_scope", 0, 9, 2, 0x7),
    WJ_FIELD("screlease_fence_scope", 0, 11, 2, 0x7),
    WJ_FIELD("setup", 0, 16, 16, WJ_HONOURED),
    {0},
};
static const wj_packet_layout header_layout = {"AQL header", .words = 1, .fields = header_fields};

static wj_packet *slot_of(const wj_queue *queue, uint64_t index) {
    return (wj_packet *)(queue->ring + (index * sizeof(wj_packet) & (queue->ring_bytes - 1)));
}

// Kernels read their own packet, so the read pointer stays at the oldest one that is running.
static void retire(wj_queue *queue, wj_packet *slot, uint64_t start) {
    uint64_t signal = slot->completion_signal;
    if (signal)
        wj_queue_signals(queue, signal);
    __atomic_store_n(&slot->first_word, WJ_PACKET_INVALID, __ATOMIC_RELEASE);
    const wj_queued_dispatch *oldest = TAILQ_FIRST(&queue->dispatches);
    atomic_store_explicit(queue->read_pointer,
                          oldest ? oldest->dispatch.launch.dispatch_id : queue->next,
                          memory_order_release);
    wj_signal_complete(queue, signal, start);
}

static bool signals_are_zero(wj_queue *queue, const wj_packet *packet, bool all) {
    bool any_named = false;
    for (size_t i = 0; i < WJ_COUNT(packet->barrier.signals); i++) {
        int64_t value;
        if (!packet->barrier.signals[i])
            continue;
        if (!wj_signal_load(queue, packet->barrier.signals[i], &value))
            return false;
        if ((value == 0) != all)
            return !all;
        any_named = true;
    }
    if (!all && !any_named)
        wj_queue_fail(queue, WJ_QUEUE_BAD_PACKET,
                      "AQL barrier-OR: every dep_signal is 0, so it could never complete");
    return all;
}

static bool value_is_reached(wj_queue *queue, const wj_packet *packet) {
    uint32_t condition = packet->barrier_value.condition;
    if (condition > WJ_SIGNAL_GTE) {
        wj_queue_fail(queue, WJ_QUEUE_BAD_VENDOR_PACKET,
                      "unknown condition %" PRIu32 " in a barrier-value packet", condition);
        return false;
    }
    int64_t value;
    return !packet->barrier_value.signal ||
           (wj_signal_load(queue, packet->barrier_value.signal, &value) &&
            wj_signal_condition_holds(condition, value & packet->barrier_value.mask,
                                      packet->barrier_value.value));
}

static bool run_vendor_packet(wj_queue *queue, const wj_packet *packet) {
    if (packet->setup == WJ_VENDOR_PM4)
        return wj_pm4_run_buffer(queue, packet->pm4.jump);
    if (packet->setup == WJ_VENDOR_BARRIER_VALUE)
        return value_is_reached(queue, packet);
    if (packet->first_word || wj_now() - queue->waiting_since > BLANK_HEADER_PATIENCE)
        wj_queue_fail(queue, WJ_QUEUE_BAD_VENDOR_PACKET, "unknown AQL vendor packet format %u",
                      packet->setup);
    return false;
}

static void note_waits(wj_queue *queue, const wj_packet *packet) {
    if (packet->type != WJ_PACKET_VENDOR)
        for (size_t i = 0; i < WJ_COUNT(packet->barrier.signals); i++)
            wj_queue_has_waited(queue, packet->barrier.signals[i]);
    else if (packet->setup == WJ_VENDOR_BARRIER_VALUE)
        wj_queue_has_waited(queue, packet->barrier_value.signal);
}

// For packets that need no worker. Returns whether this one is finished.
static bool run_control_packet(wj_queue *queue, const wj_packet *packet) {
    switch (packet->type) {
    case WJ_PACKET_BARRIER_AND: return signals_are_zero(queue, packet, true);
    case WJ_PACKET_BARRIER_OR: return signals_are_zero(queue, packet, false);
    case WJ_PACKET_VENDOR: return run_vendor_packet(queue, packet);
    default:
        wj_queue_fail(queue, WJ_QUEUE_BAD_PACKET, "unsupported AQL packet type %u%s", packet->type,
                      packet->type == WJ_PACKET_AGENT_DISPATCH ? " (agent dispatch)" : "");
        return false;
    }
}

static void complete_dispatch(const wj_queued_dispatch *ended) {
    retire(ended->queue, ended->slot, ended->dispatch.start);
}

static bool check_dimensions(wj_queue *queue, const wj_packet *packet) {
    unsigned dimensions = wj_field(packet->setup, 0, 2);
    if (dimensions == 0) {
        wj_queue_fail(queue, WJ_QUEUE_BAD_DIMENSIONS, "a dispatch packet has no dimensions");
        return false;
    }
    for (unsigned i = dimensions; i < 3; i++) {
        if (packet->dispatch.grid[i] > 1 || packet->dispatch.workgroup[i] > 1) {
            wj_queue_fail(queue, WJ_QUEUE_BAD_DIMENSIONS,
                          "AQL dispatch: with dimensions = %u, the sizes in %c must be 1",
                          dimensions, "xyz"[i]);
            return false;
        }
    }
    return true;
}

static bool start_dispatch(wj_queue *queue, wj_packet *slot, const wj_packet *packet) {
    wj_launch launch = {
        .descriptor = packet->dispatch.descriptor,
        .arguments = packet->dispatch.arguments,
        .packet = queue->ring_address + (uint64_t)((uint8_t *)slot - queue->ring),
        .queue = queue->header_address,
        .dispatch_id = queue->next,
        .lds_bytes = packet->dispatch.lds_bytes,
        .private_bytes = packet->dispatch.private_bytes,
    };
    for (int i = 0; i < 3; i++) {
        launch.grid[i] = packet->dispatch.grid[i];
        launch.workgroup[i] = packet->dispatch.workgroup[i];
    }
    return check_dimensions(queue, packet) &&
           wj_dispatch_start(queue, &launch, slot, complete_dispatch);
}

// Like hardware, a queue launches in order: a kernel's last workgroup starts before the next
// packet.
static bool earlier_packets_allow(wj_queue *queue, const wj_packet *packet) {
    wj_queued_dispatch *newest = TAILQ_LAST(&queue->dispatches, wj_dispatch_list);
    return !newest || (!(packet->flags & WJ_PACKET_BARRIER_BIT) &&
                       queue->running < MOST_DISPATCHES && wj_dispatch_has_started(newest));
}

static bool start_next_packet(wj_queue *queue) {
    // The write pointer moves before its packet is filled, and may be a whole ring ahead.
    const wj_queued_dispatch *oldest = TAILQ_FIRST(&queue->dispatches);
    if (queue->next >= atomic_load_explicit(queue->write_pointer, memory_order_acquire) ||
        (oldest && slot_of(queue, queue->next) == oldest->slot))
        return false;
    wj_packet *slot = slot_of(queue, queue->next);
    wj_packet packet = {.first_word = __atomic_load_n(&slot->first_word, __ATOMIC_ACQUIRE)};
    if (packet.type == WJ_PACKET_INVALID || !earlier_packets_allow(queue, &packet))
        return false;
    uint32_t published = packet.first_word;
    packet = *slot;
    packet.first_word = published;
    if (!wj_check_packet(queue, WJ_QUEUE_BAD_PACKET, &header_layout, &published))
        return false;

    bool is_dispatch = packet.type == WJ_PACKET_DISPATCH;
    bool has_waited = queue->waiting_since;
    if (!is_dispatch && !has_waited)
        queue->waiting_since = wj_now();
    if (!(is_dispatch ? start_dispatch(queue, slot, &packet) : run_control_packet(queue, &packet)))
        return false;
    if (!is_dispatch)
        note_waits(queue, &packet);
    queue->next++;
    if (!is_dispatch && has_waited)
        wj_span_end(wj_span_begin(
            queue, (wj_span_record){.kind = WJ_SPAN_WAIT, .start = queue->waiting_since}));
    if (!is_dispatch)
        retire(queue, slot, queue->waiting_since);
    queue->waiting_since = 0;
    return true;
}

bool wj_aql_poll(wj_queue *queue) {
    bool started = false;
    while (!queue->stopped && start_next_packet(queue))
        started = true;
    return started;
}
