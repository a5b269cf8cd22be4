// The disassembler's output buffer, and the pieces of syntax that are printed into it.
#pragma once

#include "isa/isa.h"

typedef struct {
    char *characters;
    size_t size, length;
} wj_text;

// Drops what does not fit.
void wj_text_add(wj_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

// A register or constant, with its neg, abs and sext if `with_modifiers`.
void wj_print_operand(wj_text *text, const wj_operand *operand, bool with_modifiers);
void wj_print_integer(wj_text *text, uint32_t value);

// Fields that have a notation of their own.
void wj_print_counters(wj_text *text, const wj_instruction *instruction);
void wj_print_hwreg(wj_text *text, const wj_instruction *instruction);
void wj_print_message(wj_text *text, unsigned bits);
void wj_print_index_mode(wj_text *text, unsigned bits);
void wj_print_swizzle(wj_text *text, unsigned pattern);
void wj_print_buffer_format(wj_text *text, const wj_instruction *instruction);
void wj_print_dpp(wj_text *text, const wj_dpp *dpp);
