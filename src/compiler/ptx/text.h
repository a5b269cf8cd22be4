// Writes PTX. An operand is its text, and every value has a register of its own, as in SSA form.
//
// A pure instruction that has been written already is not written again. So the two halves of a
// wave64 share whatever is the same in both, with no analysis.
#pragma once

#include <obstack.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef const char *wj_ptx;
typedef enum { WJ_PTX_PREDICATE, WJ_PTX_B16, WJ_PTX_B32, WJ_PTX_B64, WJ_PTX_TYPES } wj_ptx_type;

typedef struct {
    FILE *out;
    struct obstack operands;
    void *known;         // A tsearch tree of pure instructions.
    bool is_conditional; // What is written may be skipped, so later code must not share it.
    unsigned registers[WJ_PTX_TYPES], labels;
    unsigned lines;
} wj_ptx_text;

// Predicates that a kernel sets as it starts. Operands may be compared with these as pointers.
extern const char wj_ptx_yes[], wj_ptx_no[];

void wj_ptx_begin(wj_ptx_text *t);
void wj_ptx_end(wj_ptx_text *t);
// For the start of a block, which what was written before may not lead to.
void wj_ptx_forget(wj_ptx_text *t);
void wj_ptx_declare(const wj_ptx_text *t, FILE *out);

__attribute__((format(printf, 2, 3))) wj_ptx wj_ptx_format(wj_ptx_text *t, const char *format, ...);
__attribute__((format(printf, 2, 3))) void wj_ptx_line(wj_ptx_text *t, const char *format, ...);
wj_ptx wj_ptx_fresh(wj_ptx_text *t, wj_ptx_type type);
wj_ptx wj_ptx_label(wj_ptx_text *t);
void wj_ptx_place(wj_ptx_text *t, wj_ptx label);

// An immediate, for an integer instruction.
wj_ptx wj_ptx_k(wj_ptx_text *t, uint64_t value);
// What stands before an instruction that runs only where a predicate holds.
wj_ptx wj_ptx_if(wj_ptx_text *t, wj_ptx predicate);

// A pure instruction's result. NULL ends the operands.
wj_ptx wj_ptx_pure(wj_ptx_text *t, wj_ptx_type type, const char *opcode, const wj_ptx *operands);
#define WJ_PURE(t, type, opcode, ...) wj_ptx_pure(t, type, opcode, (wj_ptx[]){__VA_ARGS__, NULL})
#define WJ_TEST(t, ...) WJ_PURE(t, WJ_PTX_PREDICATE, __VA_ARGS__)
#define WJ_B16(t, ...) WJ_PURE(t, WJ_PTX_B16, __VA_ARGS__)
#define WJ_B32(t, ...) WJ_PURE(t, WJ_PTX_B32, __VA_ARGS__)
#define WJ_B64(t, ...) WJ_PURE(t, WJ_PTX_B64, __VA_ARGS__)

// A copy of something that may change.
wj_ptx wj_ptx_copy(wj_ptx_text *t, wj_ptx_type type, wj_ptx from);

wj_ptx wj_ptx_pair(wj_ptx_text *t, wj_ptx low, wj_ptx high);
wj_ptx wj_ptx_dword(wj_ptx_text *t, wj_ptx pair, unsigned index);

wj_ptx wj_ptx_not(wj_ptx_text *t, wj_ptx a);
wj_ptx wj_ptx_and(wj_ptx_text *t, wj_ptx a, wj_ptx b);
wj_ptx wj_ptx_or(wj_ptx_text *t, wj_ptx a, wj_ptx b);
// Whether it holds in any thread of the warp.
wj_ptx wj_ptx_any(wj_ptx_text *t, wj_ptx a);
// A dword in the thread whose number is the low five bits of `thread`.
wj_ptx wj_ptx_shuffle(wj_ptx_text *t, wj_ptx value, wj_ptx thread);

// By its byte in abi.h.
wj_ptx wj_ptx_parameter(wj_ptx_text *t, wj_ptx_type type, unsigned at);
