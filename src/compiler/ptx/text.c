#include "compiler/ptx/text.h"

#include "util/util.h"

#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char wj_ptx_yes[] = "%yes", wj_ptx_no[] = "%no";

static const struct {
    const char *name;
    char letter;
} types[] = {{"pred", 'p'}, {"b16", 'h'}, {"b32", 'r'}, {"b64", 'd'}};

typedef struct {
    const char *instruction;
    wj_ptx result;
} known;

static void *allocate_chunk(long bytes) {
    return wj_allocate(1, (size_t)bytes);
}

void wj_ptx_begin(wj_ptx_text *t) {
    *t = (wj_ptx_text){0};
    obstack_specify_allocation(&t->operands, 1 << 16, 0, allocate_chunk, free);
}

static void keep(void *in_obstack) {
    (void)in_obstack;
}

void wj_ptx_forget(wj_ptx_text *t) {
    tdestroy(t->known, keep);
    t->known = NULL;
}

void wj_ptx_end(wj_ptx_text *t) {
    wj_ptx_forget(t);
    obstack_free(&t->operands, NULL);
}

void wj_ptx_declare(const wj_ptx_text *t, FILE *out) {
    for (unsigned i = 0; i < WJ_PTX_TYPES; i++)
        fprintf(out, ".reg .%s %%%c<%u>;\n", types[i].name, types[i].letter, t->registers[i] + 1);
}

static const char *finish(wj_ptx_text *t) {
    obstack_1grow(&t->operands, '\0');
    return obstack_finish(&t->operands);
}

wj_ptx wj_ptx_format(wj_ptx_text *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    obstack_vprintf(&t->operands, format, arguments);
    va_end(arguments);
    return finish(t);
}

void wj_ptx_line(wj_ptx_text *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(t->out, format, arguments);
    va_end(arguments);
    fputs(";\n", t->out);
    t->lines++;
}

wj_ptx wj_ptx_fresh(wj_ptx_text *t, wj_ptx_type type) {
    return wj_ptx_format(t, "%%%c%u", types[type].letter, t->registers[type]++);
}

wj_ptx wj_ptx_label(wj_ptx_text *t) {
    return wj_ptx_format(t, "L%u", t->labels++);
}

void wj_ptx_place(wj_ptx_text *t, wj_ptx label) {
    fprintf(t->out, "%s:\n", label);
}

wj_ptx wj_ptx_k(wj_ptx_text *t, uint64_t value) {
    return wj_ptx_format(t, "0x%" PRIx64, value);
}

wj_ptx wj_ptx_if(wj_ptx_text *t, wj_ptx predicate) {
    return predicate == wj_ptx_yes ? "" : wj_ptx_format(t, "@%s ", predicate);
}

static int compare(const void *a, const void *b) {
    return strcmp(((const known *)a)->instruction, ((const known *)b)->instruction);
}

static wj_ptx recall(const wj_ptx_text *t, const char *instruction) {
    known **found = (known **)tfind(&(known){.instruction = instruction}, &t->known, compare);
    return found ? (*found)->result : NULL;
}

static void remember(wj_ptx_text *t, const char *instruction, wj_ptx result) {
    known entry = {instruction, result};
    if (!t->is_conditional)
        wj_require_memory(
            tsearch(obstack_copy(&t->operands, &entry, sizeof entry), &t->known, compare));
}

static const char *spell(wj_ptx_text *t, const char *opcode, const wj_ptx *operands) {
    obstack_grow(&t->operands, opcode, strlen(opcode));
    for (; *operands; operands++) {
        obstack_grow(&t->operands, ", ", 2);
        obstack_grow(&t->operands, *operands, strlen(*operands));
    }
    return finish(t);
}

wj_ptx wj_ptx_pure(wj_ptx_text *t, wj_ptx_type type, const char *opcode, const wj_ptx *operands) {
    const char *instruction = spell(t, opcode, operands);
    wj_ptx result = recall(t, instruction);
    if (result)
        return result;
    result = wj_ptx_fresh(t, type);
    wj_ptx_line(t, "%s %s%s", opcode, result, instruction + strlen(opcode));
    remember(t, instruction, result);
    return result;
}

wj_ptx wj_ptx_copy(wj_ptx_text *t, wj_ptx_type type, wj_ptx from) {
    wj_ptx result = wj_ptx_fresh(t, type);
    wj_ptx_line(t, "mov.%s %s, %s", types[type].name, result, from);
    return result;
}

static const char *name_dword(wj_ptx_text *t, wj_ptx pair, unsigned index) {
    return wj_ptx_format(t, "dword %u of %s", index, pair);
}

wj_ptx wj_ptx_pair(wj_ptx_text *t, wj_ptx low, wj_ptx high) {
    return WJ_B64(t, "mov.b64", wj_ptx_format(t, "{%s, %s}", low, high));
}

// Joining the two again gives the pair itself.
wj_ptx wj_ptx_dword(wj_ptx_text *t, wj_ptx pair, unsigned index) {
    wj_ptx found = recall(t, name_dword(t, pair, index));
    if (found)
        return found;
    wj_ptx dwords[2];
    for (unsigned i = 0; i < 2; i++)
        remember(t, name_dword(t, pair, i), dwords[i] = wj_ptx_fresh(t, WJ_PTX_B32));
    wj_ptx both = wj_ptx_format(t, "{%s, %s}", dwords[0], dwords[1]);
    wj_ptx_line(t, "mov.b64 %s, %s", both, pair);
    remember(t, spell(t, "mov.b64", (wj_ptx[]){both, NULL}), pair);
    return dwords[index];
}

wj_ptx wj_ptx_not(wj_ptx_text *t, wj_ptx a) {
    return a == wj_ptx_yes ? wj_ptx_no : a == wj_ptx_no ? wj_ptx_yes : WJ_TEST(t, "not.pred", a);
}

wj_ptx wj_ptx_and(wj_ptx_text *t, wj_ptx a, wj_ptx b) {
    if (a == b || a == wj_ptx_no || b == wj_ptx_yes)
        return a;
    return a == wj_ptx_yes || b == wj_ptx_no ? b : WJ_TEST(t, "and.pred", a, b);
}

wj_ptx wj_ptx_or(wj_ptx_text *t, wj_ptx a, wj_ptx b) {
    if (a == b || a == wj_ptx_yes || b == wj_ptx_no)
        return a;
    return a == wj_ptx_no || b == wj_ptx_yes ? b : WJ_TEST(t, "or.pred", a, b);
}

wj_ptx wj_ptx_any(wj_ptx_text *t, wj_ptx a) {
    return a == wj_ptx_yes || a == wj_ptx_no ? a : WJ_TEST(t, "vote.sync.any.pred", a, "-1");
}

wj_ptx wj_ptx_shuffle(wj_ptx_text *t, wj_ptx value, wj_ptx thread) {
    return WJ_B32(t, "shfl.sync.idx.b32", value, thread, "31", "-1");
}

wj_ptx wj_ptx_parameter(wj_ptx_text *t, wj_ptx_type type, unsigned at) {
    return WJ_PURE(t, type, type == WJ_PTX_B64 ? "ld.param.b64" : "ld.param.b32",
                   wj_ptx_format(t, "[launch + %u]", at));
}
