#include "check/hazard/suspects.h"

#include "check/fetch.h"
#include "check/hazard/rules.h"
#include "isa/flow.h"
#include "util/memo.h"
#include "util/util.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPEN_RULES = 20, MOST_STEPS = 128, CACHED = 256, SGPR_ALLOCATION = 16 };

// With no rule, the first instruction names a register that its kernel lacks.
typedef struct {
    uint64_t first, second;
    const wj_rule *rule;
    uint16_t reg;
    uint8_t needed, given;
} suspect;

typedef struct wj_suspects {
    unsigned count;
    suspect *list;
} suspects;

typedef struct {
    uint64_t pc;
    uint64_t ways[2]; // Where a wave may go next, or 0.
    bool is_indirect;
    wj_classified is;
} step;

typedef struct {
    const wj_kernel_info *kernel;
    suspects found;
    unsigned steps_left;
    step cache[CACHED];
} reader;

// A rule whose first instruction has run, and whose second must not come yet.
typedef struct {
    const wj_rule *rule;
    uint8_t needed, given;
    bool has_met_one; // Of `ended_by_two`.
} open_rule;

typedef struct {
    unsigned count;
    open_rule list[MOST_OPEN_RULES];
} open_rules;

// It holds until the next call. What cannot be decoded leads nowhere.
static const step *step_at(reader *r, uint64_t pc) {
    step *found = &r->cache[pc / 4 % CACHED];
    wj_instruction in;
    if (found->pc == pc)
        return found;
    *found = (step){.pc = pc};
    if (wj_decode_at(&r->kernel->code, pc, &in)) {
        wj_ways_from(&in, pc, found->ways);
        found->is_indirect = wj_jumps_through_register(&in);
        found->is = wj_classify(&in);
    }
    return found;
}

static void add_suspect(suspects *found, suspect added) {
    for (unsigned i = 0; i < found->count; i++)
        if (found->list[i].first == added.first && found->list[i].second == added.second)
            return;
    found->list = wj_reallocate(found->list, found->count + 1, sizeof added);
    found->list[found->count++] = added;
}

static bool is_party(const wj_classified *is, const wj_party *party) {
    return is->classes & party->is && !(is->classes & party->is_not);
}

static bool is_in_range(const wj_register_use *use, const wj_rule *rule, unsigned roles) {
    return use->role & roles && use->first < rule->past_registers &&
           use->end > rule->first_register;
}

// The first register that the two have in common, or -1.
static int find_shared(const wj_rule *rule, const wj_classified *first, const wj_classified *second,
                       unsigned roles, wj_pairing pairing) {
    for (const wj_register_use *a = first->uses; a < first->uses + first->use_count; a++) {
        if (!is_in_range(a, rule, rule->first.roles))
            continue;
        for (const wj_register_use *b = second->uses; b < second->uses + second->use_count; b++) {
            bool is_same = a->first == b->first && a->end == b->end;
            if (is_in_range(b, rule, roles) && a->first < b->end && b->first < a->end &&
                !(is_same && pairing == WJ_OTHER_REGISTERS))
                return WJ_MAX(a->first, b->first);
        }
    }
    return -1;
}

static void try_pair(reader *r, const step *first, const step *second, const open_rule *open) {
    const wj_rule *rule = open->rule;
    wj_pairing excluded = first->is.opcode == second->is.opcode ? WJ_OTHER_OPCODE : WJ_SAME_OPCODE;
    if (!is_party(&second->is, &rule->second) || rule->pairing == excluded)
        return;
    int reg = rule->past_registers
                  ? find_shared(rule, &first->is, &second->is, rule->second.roles, rule->pairing)
                  : WJ_PAST_HWREGS;
    if (reg >= 0)
        add_suspect(&r->found, (suspect){first->pc, second->pc, rule, (uint16_t)reg, open->needed,
                                         open->given});
}

// A result that has been overwritten is the business of the later instruction.
static bool stays_open(open_rule *open, const step *first, const step *next) {
    const wj_rule *rule = open->rule;
    uint64_t classes = next->is.classes;
    if (classes & rule->ended_by || (classes & rule->ended_by_two && open->has_met_one) ||
        (rule->first.roles == WJ_AS_RESULT &&
         find_shared(rule, &first->is, &next->is, WJ_AS_RESULT, WJ_ANY_PAIR) >= 0))
        return false;
    open->has_met_one |= (classes & rule->ended_by_two) != 0;
    if (open->needed && (!rule->counted || classes & rule->counted))
        open->given += next->is.wait_states;
    return !open->needed || open->given < open->needed;
}

// NOLINTNEXTLINE(misc-no-recursion): the steps that are left bound it.
static void look_ahead(reader *r, const step *first, uint64_t pc, open_rules open) {
    while (pc && open.count && r->steps_left) {
        r->steps_left--;
        step next = *step_at(r, pc);
        unsigned kept = 0;
        for (unsigned i = 0; i < open.count; i++) {
            try_pair(r, first, &next, &open.list[i]);
            if (stays_open(&open.list[i], first, &next))
                open.list[kept++] = open.list[i];
        }
        open.count = kept;
        look_ahead(r, first, next.ways[1], open);
        pc = next.is_indirect ? 0 : next.ways[0];
    }
}

static bool has_registers_for(const wj_classified *is, const wj_rule *rule) {
    bool has = !rule->past_registers;
    for (unsigned i = 0; i < is->use_count; i++)
        has |= is_in_range(&is->uses[i], rule, rule->first.roles);
    return has;
}

// How far the kernel's registers reach, in the file of this one.
static unsigned limit_for(const wj_kernel_info *kernel, unsigned reg) {
    if (reg >= WJ_FIRST_HWREG || (reg >= WJ_REG_FLAT_SCRATCH && reg < WJ_FIRST_VGPR))
        return WJ_PAST_HWREGS;
    return reg >= WJ_FIRST_AGPR   ? WJ_FIRST_AGPR + kernel->agprs
           : reg >= WJ_FIRST_VGPR ? WJ_FIRST_VGPR + kernel->plain_vgprs
                                  : (unsigned)wj_round_up(kernel->sgprs, SGPR_ALLOCATION);
}

static void examine(reader *r, const step *first) {
    const wj_classified *is = &first->is;
    for (const wj_register_use *use = is->uses; use < is->uses + is->use_count; use++)
        if (use->end > limit_for(r->kernel, use->first))
            add_suspect(&r->found, (suspect){first->pc, first->pc, .reg = use->end - 1});
    open_rules open = {0};
    for (const wj_rule *rule = wj_rules; rule->targets && open.count < MOST_OPEN_RULES; rule++)
        if (wj_target_in(r->kernel->code.target, rule->targets) && is_party(is, &rule->first) &&
            has_registers_for(is, rule))
            open.list[open.count++] =
                (open_rule){rule, .needed = (uint8_t)(rule->wait_states +
                                                      (rule->adds_passes ? is->passes : 0))};
    r->steps_left = MOST_STEPS;
    for (unsigned way = 0; way < 2 && !first->is_indirect; way++)
        look_ahead(r, first, first->ways[way], open);
}

static reader *make_reader(const wj_kernel_info *kernel) {
    reader *r = wj_allocate(1, sizeof *r);
    r->kernel = kernel;
    return r;
}

static int by_value(const void *a, const void *b) {
    return (a > b) - (a < b);
}

static void leave(void *unused) {
    (void)unused;
}

bool wj_may_have_hazards(const wj_kernel_info *kernel, uint64_t entry) {
    reader *r = make_reader(kernel);
    void *seen = NULL;
    uint64_t *waiting = wj_allocate(1, sizeof *waiting);
    bool may = false;
    *waiting = entry;
    for (size_t count = 1; count && !may;) {
        for (uint64_t pc = waiting[--count]; pc && !may;) {
            const void *key = (const void *)(uintptr_t)pc; // NOLINT(performance-no-int-to-ptr)
            if (tfind(key, &seen, by_value))
                break;
            wj_require_memory(tsearch(key, &seen, by_value));
            step each = *step_at(r, pc);
            examine(r, &each);
            may = each.is_indirect || r->found.count;
            if (each.ways[1]) {
                waiting = wj_reallocate(waiting, count + 1, sizeof *waiting);
                waiting[count++] = each.ways[1];
            }
            pc = each.ways[0];
        }
    }
    tdestroy(seen, leave);
    free(waiting);
    free(r->found.list);
    free(r);
    return may;
}

static const suspects *suspects_of(const wj_kernel_info *kernel, uint64_t pc, uint32_t bytes) {
    static wj_memo blocks;
    wj_memo_key key = {pc, kernel->code.identity + kernel->code.descriptor, bytes};
    suspects *known = wj_memo_find(&blocks, key);
    if (known)
        return known;
    reader *r = make_reader(kernel);
    for (uint64_t at = pc; at - pc < bytes;) {
        step each = *step_at(r, at);
        examine(r, &each);
        at = each.ways[0];
    }
    known = memcpy(wj_allocate(1, sizeof *known), &r->found, sizeof *known);
    free(r);
    return wj_memo_add(&blocks, key, known);
}

enum { NAME_BYTES = 32 };

static void name_register(unsigned reg, char name[NAME_BYTES]) {
    unsigned first = reg >= WJ_FIRST_AGPR   ? WJ_FIRST_AGPR
                     : reg >= WJ_FIRST_VGPR ? WJ_FIRST_VGPR
                                            : 0;
    const char *special = reg >= WJ_FIRST_HWREG        ? "the hardware register"
                          : reg / 2 == WJ_REG_EXEC / 2 ? "EXEC"
                          : reg / 2 == WJ_REG_VCC / 2  ? "VCC"
                          : reg == WJ_REG_M0           ? "M0"
                                                       : NULL;
    if (special)
        (void)snprintf(name, NAME_BYTES, "%s", special);
    else
        (void)snprintf(name, NAME_BYTES, "%c%u", first == WJ_FIRST_AGPR ? 'a' : "sv"[first != 0],
                       reg - first);
}

static void report_register(const wj_kernel_info *kernel, const suspect *found, wj_side side) {
    char name[NAME_BYTES];
    side.action = "use";
    wj_finding finding = {.kind = WJ_FINDING_UNALLOCATED_REGISTER, .sides = &side, .side_count = 1};
    if (wj_is_repeat(&finding))
        return;
    name_register(found->reg, name);
    unsigned limit = limit_for(kernel, found->reg);
    wj_report(&finding, "register %s is beyond the %u of its kind that the kernel allocates", name,
              found->reg >= WJ_FIRST_VGPR ? limit - (*name == 'a' ? WJ_FIRST_AGPR : WJ_FIRST_VGPR)
                                          : limit);
}

static void report_pair(const suspect *found, wj_side side) {
    char name[NAME_BYTES], shared[2 * NAME_BYTES] = "";
    wj_side sides[] = {side, side};
    sides[0].action = "too early";
    sides[1].action = "after this";
    sides[1].pc = found->first;
    wj_finding finding = {.kind = WJ_FINDING_MISSING_WAIT_STATE, .sides = sides, .side_count = 2};
    if (wj_is_repeat(&finding))
        return;
    name_register(found->reg, name);
    if (found->reg < WJ_PAST_HWREGS)
        (void)snprintf(shared, sizeof shared, " that share %s", name);
    if (found->rule->remedy)
        wj_report(&finding, "two instructions%s need %s between them", shared, found->rule->remedy);
    else
        wj_report(&finding, "two instructions%s need %u wait state%s between them, and have %u",
                  shared, found->needed, found->needed == 1 ? "" : "s", found->given);
}

void wj_check_block_for_hazards(const wj_kernel_info *kernel, wj_trail *trail, wj_side wave,
                                uint32_t bytes) {
    memmove((void *)(trail->blocks + 1), (const void *)trail->blocks,
            sizeof trail->blocks - sizeof *trail->blocks);
    trail->blocks[0] = suspects_of(kernel, wave.pc, bytes);
    for (unsigned age = 0; age < WJ_TRAIL_BLOCKS && trail->blocks[age]; age++) {
        const suspects *block = trail->blocks[age];
        for (const suspect *each = block->list; each < block->list + block->count; each++) {
            bool lies_ahead = each->second > each->first || !each->rule;
            if (each->second - wave.pc >= bytes || (!age && !lies_ahead) || (age && !each->rule))
                continue;
            wj_side side = wave;
            side.pc = each->second;
            if (each->rule)
                report_pair(each, side);
            else
                report_register(kernel, each, side);
        }
    }
}
