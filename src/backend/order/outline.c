#include "backend/order/outline.h"

#include "check/fetch.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Branches are followed this many dwords to either side of the entry.
enum { REACH = 1 << 18 };
enum { STARTS_BLOCK = 1, IS_DECODED = 2, BRANCHES = 4, STOPS = 8 };

// What is known of the instruction at a dword.
typedef struct {
    uint8_t flags, words;
    int16_t jump; // In dwords from its end.
} mark;

typedef struct {
    const wj_kernel_code *kernel;
    wj_outline *function;
    uint64_t origin; // The address of the first mark.
    mark *marks;
    unsigned *starts, start_count; // Of blocks, as dwords from the origin.
} scan;

static bool is_in_reach(int64_t at) {
    return at >= 0 && at < 2 * (int64_t)REACH;
}

static void add_start(scan *s, int64_t at) {
    if (!is_in_reach(at) || s->marks[at].flags & STARTS_BLOCK)
        return;
    s->marks[at].flags |= STARTS_BLOCK;
    s->starts = wj_reallocate(s->starts, s->start_count + 1, sizeof *s->starts);
    s->starts[s->start_count++] = (unsigned)at;
}

static unsigned flags_of(const wj_instruction *in) {
    switch (in->opcode) {
    case WJ_S_BRANCH: return BRANCHES | STOPS;
    case WJ_S_CBRANCH_SCC0:
    case WJ_S_CBRANCH_SCC1:
    case WJ_S_CBRANCH_VCCZ:
    case WJ_S_CBRANCH_VCCNZ:
    case WJ_S_CBRANCH_EXECZ:
    case WJ_S_CBRANCH_EXECNZ:
    case WJ_S_SUBVECTOR_LOOP_BEGIN:
    case WJ_S_SUBVECTOR_LOOP_END: return BRANCHES;
    case WJ_S_ENDPGM:
    case WJ_S_SETPC_B64: return STOPS;
    default: return 0;
    }
}

// An address that is being made from the program counter, in a pair of scalar registers.
typedef struct {
    uint64_t value;
    unsigned reg;
} address;

static void note_call(wj_outline *function, const wj_instruction *in, uint64_t end, address *made) {
    if (in->opcode == WJ_S_GETPC_B64)
        *made = (address){end, in->dst[0].reg};
    if (in->opcode == WJ_S_ADD_U32 && made->value && in->dst[0].reg == made->reg)
        made->value = in->src[1].kind == WJ_OPERAND_CONSTANT
                          ? made->value + (uint64_t)(int32_t)in->src[1].value
                          : 0;
    bool swaps = in->opcode == WJ_S_SWAPPC_B64 && made->value && in->src[0].reg == made->reg;
    if (!swaps && in->opcode != WJ_S_CALL_B64)
        return;
    function->callees =
        wj_reallocate(function->callees, function->callee_count + 1, sizeof *function->callees);
    function->callees[function->callee_count++] = swaps ? made->value : end + (uint64_t)in->offset;
}

static void decode_from(scan *s, unsigned at) {
    address made = {0};
    while (is_in_reach(at) && !(s->marks[at].flags & IS_DECODED)) {
        wj_instruction in;
        mark *here = &s->marks[at];
        here->flags |= IS_DECODED;
        if (!wj_decode_at(s->kernel, s->origin + UINT64_C(4) * at, &in)) {
            *here = (mark){here->flags | STOPS, 1, 0};
            return;
        }
        *here = (mark){(uint8_t)(here->flags | flags_of(&in)), (uint8_t)in.word_count,
                       (int16_t)(in.offset / 4)};
        at += in.word_count;
        note_call(s->function, &in, s->origin + UINT64_C(4) * at, &made);
        if (here->flags & BRANCHES)
            add_start(s, (int64_t)at + here->jump);
        if (here->flags & (BRANCHES | STOPS)) {
            add_start(s, here->flags & STOPS ? -1 : (int64_t)at);
            return;
        }
    }
    add_start(s, at);
}

static int compare_numbers(const void *left, const void *right) {
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

static unsigned block_at(const scan *s, unsigned at) {
    const unsigned *found = bsearch(&at, s->starts, s->start_count, sizeof at, compare_numbers);
    return (unsigned)(found - s->starts);
}

static wj_outline_block make_block(const scan *s, unsigned at) {
    wj_outline_block block = {.start = s->origin + UINT64_C(4) * at};
    mark last;
    do {
        last = s->marks[at];
        at += last.words;
    } while (!(last.flags & (BRANCHES | STOPS)) && is_in_reach(at) &&
             !(s->marks[at].flags & STARTS_BLOCK));
    block.end = s->origin + UINT64_C(4) * at;
    if (!(last.flags & STOPS) && is_in_reach(at))
        block.next[block.next_count++] = block_at(s, at);
    if (last.flags & BRANCHES && is_in_reach((int64_t)at + last.jump))
        block.next[block.next_count++] = block_at(s, at + (unsigned)last.jump);
    return block;
}

wj_outline wj_outline_function(const wj_kernel_code *kernel, uint64_t entry) {
    const size_t bytes = sizeof(mark) * 2 * REACH;
    wj_outline function = {0};
    scan s = {.kernel = kernel,
              .function = &function,
              .origin = entry - UINT64_C(4) * REACH,
              .marks = wj_reserve(bytes, "a function's outline")};
    add_start(&s, REACH);
    for (unsigned i = 0; i < s.start_count; i++)
        decode_from(&s, s.starts[i]);
    qsort(s.starts, s.start_count, sizeof *s.starts, compare_numbers);
    function.blocks = wj_allocate(s.start_count, sizeof *function.blocks);
    for (; function.count < s.start_count; function.count++)
        function.blocks[function.count] = make_block(&s, s.starts[function.count]);
    function.entry = block_at(&s, REACH);
    munmap(s.marks, bytes);
    free(s.starts);
    return function;
}

void wj_outline_free(wj_outline *function) {
    free(function->blocks);
    free(function->callees);
}
