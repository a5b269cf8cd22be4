#include "check/memory/neighbours.h"

#include "check/fetch.h"
#include "check/originals.h"
#include "isa/flow.h"
#include "object/elf.h"
#include "object/loaded.h"
#include "util/demangle.h"
#include "util/memo.h"
#include "util/pattern.h"
#include "util/util.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_VECTOR = 128, REGISTERS = FIRST_VECTOR + WJ_REG_AGPR0 };
#define OWN_ADDRESS (UINT32_C(1) << 31)

typedef struct {
    uint64_t start, end;
    char *name;
} variable;

typedef struct {
    wj_region object, code;
    size_t count;
    variable *list;
} variables;

// For each register that holds the low half of such an address: the offset in the code object that
// the constant led to, or 0. OWN_ADDRESS marks one to which no constant has been added yet.
typedef struct {
    uint32_t roots[REGISTERS];
} state;

// Where paths meet.
typedef struct join {
    uint64_t pc;
    bool is_reached, is_waiting;
    struct join *next_waiting;
    state state;
} join;

typedef struct {
    const wj_kernel_code *kernel;
    const variables *known;
    void *joins; // A tsearch tree.
    join *waiting;
    bool has_all_joins, has_bounds;
} reader;

static wj_memo bounds;
static const wj_bounds unbounded;

// Static variables are only in the symbols of the file, which the loader leaves behind.
static void read_variables(variables *found) {
    size_t size;
    void *file = wj_read_original(&found->object, &size);
    wj_elf elf;
    Elf64_Sym symbol;
    wj_elf_symbols symbols = {0};
    if (file && wj_elf_open((wj_bytes){file, size}, &elf))
        symbols = wj_elf_file_symbols(&elf);
    for (uint64_t i = 0; wj_elf_symbol(symbols, i, &symbol); i++) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size ||
            wj_matches_any(".kd$\n^__hip_cuid_\n^__oclc_\n", wj_elf_symbol_name(symbols, &symbol)))
            continue;
        uint64_t start = found->object.base + symbol.st_value;
        found->list = wj_reallocate(found->list, found->count + 1, sizeof(variable));
        found->list[found->count++] = (variable){start, start + symbol.st_size,
                                                 wj_demangle(wj_elf_symbol_name(symbols, &symbol))};
    }
    free(file);
}

static const variables *variables_of(const wj_kernel_code *kernel, uint64_t pc) {
    static wj_memo objects;
    wj_memo_key key = {kernel->identity, 0, 0};
    variables *found = wj_memo_find(&objects, key);
    if (found)
        return found;
    found = wj_allocate(1, sizeof *found);
    if (wj_code_object_at(kernel->memory, pc, &found->object) &&
        wj_code_segment_at(kernel->memory, pc, &found->code))
        read_variables(found);
    return wj_memo_add(&objects, key, found);
}

static const variable *variable_at(const variables *known, uint64_t address) {
    for (const variable *each = known->list; each < known->list + known->count; each++)
        if (address - each->start < each->end - each->start)
            return each;
    return NULL;
}

static int by_pc(const void *a, const void *b) {
    uint64_t left = ((const join *)a)->pc, right = ((const join *)b)->pc;
    return (left > right) - (left < right);
}

static join *join_at(reader *r, uint64_t pc) {
    join **found = (join **)tfind(&pc, &r->joins, by_pc);
    return found ? *found : NULL;
}

static void go_to(reader *r, uint64_t pc, const state *from) {
    join *to = join_at(r, pc);
    if (!to) {
        to = wj_allocate(1, sizeof *to);
        to->pc = pc;
        wj_require_memory(tsearch(to, &r->joins, by_pc));
    }
    bool has_changed = !to->is_reached;
    if (has_changed)
        to->state = *from;
    to->is_reached = true;
    for (unsigned i = 0; i < REGISTERS; i++) {
        has_changed |= to->state.roots[i] && to->state.roots[i] != from->roots[i];
        to->state.roots[i] = to->state.roots[i] == from->roots[i] ? from->roots[i] : 0;
    }
    if (has_changed && !to->is_waiting) {
        to->is_waiting = true;
        to->next_waiting = r->waiting;
        r->waiting = to;
    }
}

static unsigned register_of(const wj_operand *operand) {
    return operand->kind == WJ_OPERAND_SGPR   ? operand->reg
           : operand->kind == WJ_OPERAND_VGPR ? FIRST_VECTOR + (unsigned)operand->reg
                                              : REGISTERS;
}

static uint32_t root_of(const state *now, const wj_operand *operand) {
    return register_of(operand) < REGISTERS ? now->roots[register_of(operand)] : 0;
}

static uint32_t root_of_sum(reader *r, const state *now, const wj_operand *a, const wj_operand *b) {
    uint32_t first = root_of(now, a), second = root_of(now, b);
    if (!((first | second) & OWN_ADDRESS))
        return first && second ? 0 : first | second;
    if (b->kind != WJ_OPERAND_CONSTANT)
        return 0;
    uint32_t root = (first & ~OWN_ADDRESS) + (uint32_t)b->value;
    uint64_t address = r->known->object.base + root;
    if (address - r->known->code.base >= r->known->code.size)
        return root < r->known->object.size ? root : 0;
    go_to(r, address, &(state){0}); // A function, or the far end of a branch.
    return 0;
}

// A variable that another object could replace is found through the global offset table.
static uint32_t root_in_table(const reader *r, uint32_t root, const wj_instruction *in) {
    const wj_region *object = &r->known->object;
    uint64_t pointer;
    if (!root || root + sizeof pointer > object->size || in->offset ||
        in->scalar_offset.kind == WJ_OPERAND_SGPR || variable_at(r->known, object->base + root))
        return 0;
    memcpy(&pointer, object->host + root, sizeof pointer);
    const variable *found = variable_at(r->known, pointer);
    return found && found->start == pointer ? (uint32_t)(pointer - object->base) : 0;
}

static uint32_t root_of_result(reader *r, const state *now, const wj_instruction *in,
                               uint64_t next) {
    const wj_operand *s = in->src;
    if (in->dpp.kind != WJ_DPP_NONE || in->dst[0].select != WJ_SELECT_DWORD)
        return 0;
    switch (in->opcode) {
    case WJ_S_GETPC_B64: return (uint32_t)(next - r->known->object.base) | OWN_ADDRESS;
    case WJ_S_LOAD_DWORDX2: return root_in_table(r, root_of(now, &in->base), in);
    case WJ_S_MOV_B32:
    case WJ_S_MOV_B64:
    case WJ_V_MOV_B32:
    case WJ_V_MOV_B64: return root_of(now, s);
    case WJ_S_ADD_U32:
    case WJ_S_ADD_NC_U64:
    case WJ_V_ADD_CO_U32: return root_of_sum(r, now, s, s + 1);
    case WJ_V_LSHL_ADD_U64:
        return s[1].kind == WJ_OPERAND_CONSTANT && !s[1].value ? root_of_sum(r, now, s, s + 2)
                                                               : root_of(now, s + 2);
    case WJ_V_MAD_U64_U32:
    case WJ_V_MAD_I64_I32: return root_of(now, s + 2);
    default: return 0;
    }
}

// Lanes that wake may hold anything in their vector registers.
static bool may_wake_lanes(const wj_instruction *in) {
    const char *name = wj_opcode_name(in->opcode);
    return wj_writes_exec(in) && in->family != WJ_FAMILY_COMPARE && !strstr(name, "s_and_save") &&
           !(strncmp(name, "s_and", strlen("s_and")) == 0 && in->src[0].kind == WJ_OPERAND_SGPR &&
             in->src[0].reg == WJ_REG_EXEC);
}

static void note_access(reader *r, const state *now, const wj_instruction *in, uint64_t pc) {
    bool has_base = in->base.kind == WJ_OPERAND_SGPR && in->base.reg != WJ_REG_NULL;
    if (in->family != WJ_FAMILY_GLOBAL && in->family != WJ_FAMILY_FLAT &&
        !(in->family == WJ_FAMILY_SMEM && in->base.dwords == 2))
        return;
    uint32_t root = root_of(now, has_base ? &in->base : &in->address);
    const variable *found = root ? variable_at(r->known, r->known->object.base + root) : NULL;
    wj_memo_key key = {pc, r->kernel->identity, 0};
    r->has_bounds |= found != NULL;
    if (!r->has_all_joins)
        return;
    if (!found && wj_bounds_of(r->kernel->identity, pc)) {
        wj_memo_add(&bounds, key, (void *)&unbounded);
    } else if (found && !wj_memo_find(&bounds, key)) {
        wj_bounds *made = wj_allocate(1, sizeof *made);
        *made = (wj_bounds){found->start, found->end, found->start == r->known->object.base + root};
        wj_memo_add(&bounds, key, made);
    }
}

static void forget_results(state *now, const wj_instruction *in) {
    for (const wj_operand *result = in->dst; result < in->dst + in->destination_count; result++)
        for (unsigned i = register_of(result), end = i + result->dwords; i < WJ_MIN(end, REGISTERS);
             i++)
            now->roots[i] = 0;
}

static void follow(reader *r, state *now, const wj_instruction *in, uint64_t pc) {
    wj_instruction pair[2] = {*in};
    uint32_t roots[2];
    unsigned count = 1U + in->dual;
    if (in->dual)
        wj_decode_second(in, &pair[1]);
    note_access(r, now, in, pc);
    for (unsigned i = 0; i < count; i++)
        roots[i] = root_of_result(r, now, &pair[i], pc + 4U * in->word_count);
    for (unsigned i = 0; i < count; i++) {
        forget_results(now, &pair[i]);
        if (roots[i] && register_of(&pair[i].dst[0]) < REGISTERS)
            now->roots[register_of(&pair[i].dst[0])] = roots[i];
    }
    const char *name = wj_opcode_name(in->opcode);
    if (wj_jumps_through_register(in) || strstr(name, "movrel") || strstr(name, "gpr_idx"))
        *now = (state){0};
    else if (may_wake_lanes(in))
        memset(now->roots + FIRST_VECTOR, 0, sizeof now->roots - FIRST_VECTOR * sizeof *now->roots);
}

static void read_from(reader *r, const join *start) {
    state now = start->state;
    wj_instruction in;
    for (uint64_t pc = start->pc; wj_decode_at(r->kernel, pc, &in);) {
        uint64_t ways[2];
        follow(r, &now, &in, pc);
        wj_ways_from(&in, pc, ways);
        if (ways[1])
            go_to(r, ways[1], &now);
        if (ways[0] && join_at(r, ways[0]))
            go_to(r, ways[0], &now);
        if (!ways[0] || join_at(r, ways[0]))
            return;
        pc = ways[0];
    }
}

static void read_all(reader *r, uint64_t entry) {
    go_to(r, entry, &(state){0});
    while (r->waiting) {
        join *next = r->waiting;
        r->waiting = next->next_waiting;
        next->is_waiting = false;
        read_from(r, next);
    }
}

static void forget_state(const void *node, VISIT order, int depth) {
    (void)order, (void)depth;
    (*(join *const *)node)->is_reached = false;
}

// The first reading runs through joins that it has yet to find, so it trusts too much.
bool wj_find_bounds(const wj_kernel_code *kernel, uint64_t entry) {
    reader r = {kernel, variables_of(kernel, entry), .joins = NULL};
    if (r.known->count)
        read_all(&r, entry);
    r.has_all_joins = true;
    twalk(r.joins, forget_state);
    if (r.has_bounds)
        read_all(&r, entry);
    tdestroy(r.joins, free);
    return r.has_bounds;
}

const wj_bounds *wj_bounds_of(uint64_t identity, uint64_t pc) {
    const wj_bounds *found = wj_memo_find(&bounds, (wj_memo_key){pc, identity, 0});
    return found == &unbounded ? NULL : found;
}

bool wj_has_been_inside(uint64_t identity, uint64_t pc) {
    return wj_memo_find(&bounds, (wj_memo_key){pc, identity, 1});
}

void wj_note_inside(uint64_t identity, uint64_t pc) {
    if (!wj_has_been_inside(identity, pc))
        wj_memo_add(&bounds, (wj_memo_key){pc, identity, 1}, (void *)&unbounded);
}

static void report(wj_side side, const variables *known, const variable *own, uint64_t address,
                   unsigned bytes, bool is_sure) {
    wj_finding finding = {.kind = WJ_FINDING_OUT_OF_BOUNDS,
                          .address = address,
                          .sides = &side,
                          .side_count = 1,
                          .if_named = is_sure ? NULL : own->name};
    if (wj_is_repeat(&finding))
        return;
    const variable *other = variable_at(known, WJ_MAX(address, own->end * (address >= own->start)));
    finding.unless_named = other ? other->name : NULL;
    wj_report(&finding,
              "%u-byte %s reaches offset %" PRId64 " of %s, which has %" PRIu64 " bytes%s%s", bytes,
              side.action, (int64_t)(address - own->start), own->name, own->end - own->start,
              other ? ", and lands in " : "", other ? other->name : "");
}

void wj_check_straying(wj_side side, const wj_straying *lanes, unsigned bytes) {
    const variables *known = variables_of(side.kernel, side.pc);
    const wj_bounds *limits = wj_bounds_of(side.kernel->identity, side.pc);
    if (!limits)
        return;
    uint64_t outside = limits->start + (uint64_t)(int32_t)(lanes->outside_address - limits->start);
    uint64_t inside = limits->start + (uint32_t)(lanes->inside_address - limits->start);
    const variable *own = variable_at(known, limits->start), *other = variable_at(known, outside);
    if (outside - known->object.base >= known->object.size) // That is for the other checks.
        return;
    bool is_others = !limits->is_at_start && other && other != own && lanes->inside &&
                     __builtin_popcountll(lanes->inside) < __builtin_popcountll(lanes->outside);
    side.lane = __builtin_ctzll(is_others ? lanes->inside : lanes->outside);
    report(side, known, is_others ? other : own, is_others ? inside : outside, bytes,
           !other || other == own || lanes->inside ||
               wj_has_been_inside(side.kernel->identity, side.pc));
}
