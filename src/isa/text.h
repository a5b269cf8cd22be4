// The disassembler's output buffer, and the pieces of syntax that are printed into it.
#pragma once

#include "isa/table.h"

typedef struct {
    char *characters;
    size_t size, length;
    wj_target target;
} wj_text;

// Drops what does not fit.
void wj_text_add(wj_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

// These add nothing for a flag that is clear or a number that is 0.
void wj_print_flag(wj_text *text, const char *name, bool set);
void wj_print_number(wj_text *text, const char *name, int value);

typedef enum {
    WJ_SHOW_MODIFIERS = 1 << 0, // neg, abs and sext
    WJ_SHOW_HALF = 1 << 1,      // .l or .h after a vector register
    WJ_SHOW_BARE_F16 = 1 << 2,  // no lit() round a literal that an inline f16 could replace
} wj_operand_style;

void wj_print_operand(wj_text *text, const wj_operand *operand, unsigned style);
void wj_print_integer(wj_text *text, uint32_t value);

// What follows the operands.
void wj_print_alu_modifiers(wj_text *text, const wj_instruction *instruction, const wj_row *row);
void wj_print_memory_modifiers(wj_text *text, const wj_instruction *instruction, const wj_row *row);

// Scalar immediates that have a notation of their own.
void wj_print_counters(wj_text *text, const wj_instruction *instruction);
void wj_print_hwreg(wj_text *text, const wj_instruction *instruction);
void wj_print_message(wj_text *text, unsigned bits);
void wj_print_index_mode(wj_text *text, unsigned bits);
void wj_print_dependencies(wj_text *text, unsigned bits);
void wj_print_delay(wj_text *text, unsigned bits);
void wj_print_version(wj_text *text, unsigned bits);

// Four 2-bit lane numbers.
void wj_print_quad(wj_text *text, unsigned lanes);
