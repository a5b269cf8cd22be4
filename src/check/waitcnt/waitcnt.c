// Vector memory operations complete in order, and so do those of LDS. Scalar ones do not. A wait
// for a count of n thus completes the operations that have n later ones of their own queue behind
// them.
#include "check/waitcnt/waitcnt.h"

#include "check/fetch.h"
#include "util/memo.h"
#include "util/util.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { VECTOR_QUEUE, SAMPLE_QUEUE, LDS_QUEUE, SCALAR_QUEUE, STORE_QUEUE, NO_QUEUE };
enum { MOST_PENDING = 192, MOST_STATES = 1 << 20, LONGEST_SCAN = 1 << 16 };

// Only operations whose results matter are kept. The others just add to `later`.
typedef struct {
    uint64_t pc;
    uint16_t reg;
    uint8_t dwords;
    uint8_t file; // A wj_operand_kind.
    uint8_t queue;
    uint8_t later;
    uint8_t kind; // A wj_flight_kind.
    uint8_t padding;
} operation;

typedef struct {
    uint64_t count;
    operation pending[MOST_PENDING];
} state;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static state **states;
static uint32_t state_count;

static bool has_result(const wj_instruction *in) {
    const wj_operand *result = &in->dst[0];
    return result->kind == WJ_OPERAND_VGPR ||
           (result->kind == WJ_OPERAND_SGPR && result->reg != WJ_REG_NULL);
}

// A flat operation counts on both counters, but one that stays out of LDS needs only the first.
static unsigned queue_of(const wj_instruction *in) {
    if (in->family == WJ_FAMILY_DS)
        return LDS_QUEUE;
    if (in->family == WJ_FAMILY_SMEM || in->opcode == WJ_S_SENDMSG_RTN_B32 ||
        in->opcode == WJ_S_SENDMSG_RTN_B64 || in->opcode == WJ_S_GET_BARRIER_STATE)
        return SCALAR_QUEUE;
    if (wj_counts_as_sample(in))
        return SAMPLE_QUEUE;
    bool counts = !wj_facts[in->target].store_counter || has_result(in) || in->lds ||
                  in->opcode == WJ_GLOBAL_INV;
    if (!wj_is_vector_memory(in))
        return NO_QUEUE;
    return counts ? VECTOR_QUEUE : in->data.kind ? STORE_QUEUE : NO_QUEUE;
}

static wj_flight_kind kind_of(const wj_instruction *in) {
    if (wj_is_vector_memory(in) && in->lds && in->opcode != WJ_BUFFER_STORE_LDS_DWORD)
        return WJ_DIRECT_LOAD;
    bool in_lds = in->family == WJ_FAMILY_DS;
    if (!in_lds && (!wj_is_vector_memory(in) || wj_counts_as_sample(in)))
        return WJ_FLIGHT_KINDS;
    if (has_result(in))
        return in_lds ? WJ_LDS_READ : WJ_GLOBAL_READ;
    return !in->data.kind ? WJ_FLIGHT_KINDS : in_lds ? WJ_LDS_WRITE : WJ_GLOBAL_WRITE;
}

bool wj_leaves_work_pending(const wj_instruction *in) {
    return queue_of(in) != NO_QUEUE && (has_result(in) || kind_of(in) < WJ_GLOBAL_WRITE);
}

// How many operations of a queue the instruction lets stay outstanding.
static unsigned allowed(const wj_instruction *in, unsigned queue) {
    switch (queue) {
    case VECTOR_QUEUE: return in->wait.vm;
    case SAMPLE_QUEUE: return in->wait.sample;
    case STORE_QUEUE: return in->wait.store;
    case LDS_QUEUE: return WJ_MIN(in->wait.lgkm, in->wait.ds);
    default: return in->wait.lgkm && in->wait.km ? WJ_NO_WAIT : 0;
    }
}

bool wj_changes_counters(const wj_instruction *in) {
    return queue_of(in) != NO_QUEUE || allowed(in, VECTOR_QUEUE) != WJ_NO_WAIT ||
           allowed(in, LDS_QUEUE) != WJ_NO_WAIT || allowed(in, SAMPLE_QUEUE) != WJ_NO_WAIT ||
           allowed(in, STORE_QUEUE) != WJ_NO_WAIT;
}

bool wj_drains_stores(const wj_instruction *in) {
    return (wj_facts[in->target].store_counter ? in->wait.store : in->wait.vm) == 0;
}

bool wj_invalidates_caches(const wj_instruction *in) {
    return in->family >= WJ_FAMILY_SMEM && !in->data.kind &&
           strstr(wj_opcode_name(in->opcode), "inv");
}

static void remove_at(state *now, unsigned index) {
    now->count--;
    memmove(now->pending + index, now->pending + index + 1,
            (now->count - index) * sizeof(operation));
}

// A full counter holds up the next operation.
static unsigned counter_limit(const wj_instruction *in, unsigned queue) {
    return queue == LDS_QUEUE ? (unsigned)wj_low_bits(wj_facts[in->target].lgkm_bits) : 63;
}

static void advance_queues(state *now, const wj_instruction *in) {
    for (unsigned i = (unsigned)now->count; i-- > 0;) {
        operation *old = &now->pending[i];
        old->later += old->queue == queue_of(in) && old->queue != SCALAR_QUEUE;
        if (old->later >= WJ_MIN(allowed(in, old->queue), counter_limit(in, old->queue)))
            remove_at(now, i);
    }
}

static void issue(state *now, const wj_instruction *in, uint64_t pc) {
    if (now->count == MOST_PENDING)
        remove_at(now, 0);
    now->pending[now->count++] = (operation){.pc = has_result(in) ? pc : 0,
                                             .reg = in->dst[0].reg,
                                             .dwords = has_result(in) ? in->dst[0].dwords : 0,
                                             .file = in->dst[0].kind,
                                             .queue = (uint8_t)queue_of(in),
                                             .kind = (uint8_t)kind_of(in)};
}

static bool overlaps(const operation *old, const wj_operand *operand) {
    return operand->kind == old->file && operand->reg < old->reg + old->dwords &&
           old->reg < operand->reg + operand->dwords && old->dwords;
}

static const wj_operand *operand_awaiting(const operation *old, const wj_instruction *in) {
    for (unsigned i = 0; i < in->source_count; i++)
        if (overlaps(old, &in->src[i]))
            return &in->src[i];
    // A later load of the same queue lands later. Scalar ones may be there only to warm the cache.
    for (unsigned i = 0; i < in->destination_count && queue_of(in) != old->queue; i++)
        if (overlaps(old, &in->dst[i]))
            return &in->dst[i];
    return NULL;
}

// Gives the register, or -1. Those of an image's address may lie anywhere.
static int image_address_awaiting(const operation *old, const wj_instruction *in) {
    if (in->family != WJ_FAMILY_IMAGE || !in->source_count || old->file != WJ_OPERAND_VGPR)
        return -1;
    for (unsigned i = 0; i < wj_image_address_of(in->image.form, in->image.form.dim).dwords; i++)
        if ((unsigned)(in->image.address[i] - old->reg) < old->dwords)
            return in->image.address[i];
    return -1;
}

// An operation that has been blamed is dropped, so that one missing wait gives one report.
static void find_hazards(state *now, const wj_instruction *in, uint64_t pc, wj_transition **found) {
    for (unsigned i = (unsigned)now->count; i-- > 0;) {
        const operation *old = &now->pending[i];
        int in_address = image_address_awaiting(old, in);
        const wj_operand *operand = in_address < 0 ? operand_awaiting(old, in) : &in->address;
        if (!operand)
            continue;
        uint32_t count = (*found)->hazard_count++;
        *found = wj_reallocate(*found, 1, sizeof **found + (count + 1) * sizeof(wj_hazard));
        uint16_t reg = in_address < 0 ? WJ_MAX(operand->reg, old->reg) : (uint16_t)in_address;
        (*found)->hazards[count] = (wj_hazard){pc, old->pc, operand->kind, reg, operand < in->src};
        remove_at(now, i);
    }
}

static void simulate(const wj_kernel_code *kernel, state *now, const wj_instruction *in,
                     uint64_t pc, wj_transition **found) {
    find_hazards(now, in, pc, found);
    if (in->dual) {
        wj_instruction second;
        wj_decode_second(in, &second);
        find_hazards(now, &second, pc, found);
    }
    advance_queues(now, in);
    if (!wj_leaves_work_pending(in) && !(kernel->follows_global && kind_of(in) == WJ_GLOBAL_WRITE))
        return;
    issue(now, in, pc);
    if (kind_of(in) != WJ_FLIGHT_KINDS)
        (*found)->issued[kind_of(in)]++;
}

static size_t size_of(const state *now) {
    return sizeof now->count + now->count * sizeof(operation);
}

static unsigned count_in_flight(const state *now, wj_flight_kind kind) {
    unsigned count = 0;
    for (unsigned i = 0; i < now->count; i++)
        count += now->pending[i].kind == kind;
    return count;
}

// Needs the lock. When there are too many states, the operations are taken to be complete.
static uint32_t number_of(const state *now) {
    static wj_memo numbers;
    wj_memo_key key = {XXH64(now, size_of(now), 0), XXH64(now, size_of(now), 1), 0};
    uint32_t number = (uint32_t)(uintptr_t)wj_memo_find(&numbers, key);
    if (number || !now->count || state_count == MOST_STATES)
        return number;
    if (!states)
        states = (state **)wj_reserve((MOST_STATES + 1) * sizeof *states, "the waitcnt check");
    states[++state_count] = memcpy(wj_allocate(1, size_of(now)), now, size_of(now));
    number = 2 * state_count;
    wj_memo_add(&numbers, key, (void *)(uintptr_t)number);
    return number;
}

__attribute__((noinline)) static wj_transition *work_out(const wj_kernel_code *kernel,
                                                         uint32_t from, uint64_t pc, uint64_t end) {
    wj_transition *found = wj_allocate(1, sizeof *found);
    state now = {0};
    pthread_mutex_lock(&lock);
    if (from)
        memcpy(&now, states[from / 2], size_of(states[from / 2]));
    for (wj_instruction in; pc < end && wj_decode_at(kernel, pc, &in); pc += 4U * in.word_count)
        simulate(kernel, &now, &in, pc, &found);
    for (wj_flight_kind kind = 0; kind < WJ_FLIGHT_KINDS; kind++)
        found->outstanding[kind] = (uint16_t)count_in_flight(&now, kind);
    found->next = number_of(&now);
    pthread_mutex_unlock(&lock);
    return found;
}

const wj_transition *wj_transition_of(const wj_kernel_code *kernel, uint32_t from, uint64_t pc,
                                      uint32_t bytes) {
    static wj_memo transitions;
    wj_memo_key key = {pc, from + kernel->follows_global, kernel->version << 16 | bytes};
    const wj_transition *known = wj_memo_find(&transitions, key);
    return known ? known : wj_memo_add(&transitions, key, work_out(kernel, from, pc, pc + bytes));
}

void wj_report_hazard(const wj_hazard *hazard, wj_side wave) {
    wj_side sides[] = {wave, wave};
    sides[0].pc = hazard->use;
    sides[0].action = hazard->overwrites ? "overwritten" : "used";
    sides[1].pc = hazard->load;
    sides[1].action = "still being loaded";
    sides[1].calls = NULL;
    wj_finding finding = {.kind = WJ_FINDING_MISSING_WAIT, .sides = sides, .side_count = 2};
    const char *file = hazard->file == WJ_OPERAND_SGPR ? "s"
                       : hazard->reg < WJ_REG_AGPR0    ? "v"
                                                       : "a";
    if (!wj_is_repeat(&finding))
        wj_report(&finding, "register %s%u is %s before the wait that completes its load", file,
                  hazard->reg % WJ_REG_AGPR0, sides->action);
}

static bool has_any_in_flight(const wj_kernel_code *kernel, const state *now) {
    unsigned count = 0;
    for (wj_flight_kind kind = 0;
         kind < (kernel->follows_global ? WJ_FLIGHT_KINDS : WJ_GLOBAL_READ); kind++)
        count += count_in_flight(now, kind);
    return count;
}

// It takes the instructions in the order of their addresses, as far as any branch leads.
bool wj_leaves_accesses_in_flight(const wj_kernel_code *kernel, uint64_t pc) {
    wj_transition *ignored = wj_allocate(1, sizeof *ignored);
    state now = {0};
    uint64_t reached = pc;
    bool found = false;
    wj_instruction in;
    for (unsigned i = 0; i < LONGEST_SCAN && !found && wj_decode_at(kernel, pc, &in); i++) {
        bool is_barrier = in.opcode == WJ_S_BARRIER || in.opcode == WJ_S_BARRIER_SIGNAL;
        found = kind_of(&in) == WJ_DIRECT_LOAD || (is_barrier && has_any_in_flight(kernel, &now));
        simulate(kernel, &now, &in, pc, &ignored);
        pc += 4U * in.word_count;
        if (in.family == WJ_FAMILY_CONTROL && in.offset)
            reached = WJ_MAX(reached, pc + (uint64_t)in.offset);
        if (wj_ends_path(&in) && pc > reached)
            break;
    }
    free(ignored);
    return found;
}
