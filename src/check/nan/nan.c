#include "check/nan/nan.h"

#include "check/fetch.h"
#include "exec/step.h"
#include "util/memo.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

// Scalar registers come after the vector ones, with the same in every lane.
enum { FIRST_SCALAR = 2 * WJ_REG_AGPR0, REGISTERS = FIRST_SCALAR + WJ_SREG_EXEC };

typedef enum {
    IGNORED,  // It writes no register that could hold a float.
    FORGETS,  // It makes an integer of a float.
    COMPUTES, // A float.
    SHAPES,   // Bits, as a move does, or the rounding of a bfloat16.
    SELECTS,
    FETCHES, // From memory, or from other lanes.
} manner;

typedef struct {
    wj_instruction in;
    manner manner;
} part;

// An instruction, or the two of a pair.
typedef struct {
    unsigned count;
    part parts[2];
} operation;

// What a part's sources were, by lane.
typedef struct {
    uint64_t marked, infinite; // The first have an origin.
    wj_origin origins[WJ_MAX_LANES];
    uint64_t kept; // Lanes in which a selection takes a source that has an origin.
} sources;

struct wj_nan_wave {
    wj_passed_nans *passed;
    const operation *last;
    uint64_t pc, exec;
    sources before[2];
    unsigned marked_registers;
    uint64_t marked[REGISTERS];
    wj_origin (*origins)[WJ_MAX_LANES]; // By register, once there is any.
};

wj_nan_wave *wj_nan_start(wj_nan_wave *used, wj_passed_nans *passed) {
    wj_nan_wave *self = used ? used : wj_allocate(1, sizeof *self);
    if (self->marked_registers)
        memset(self->marked, 0, sizeof self->marked);
    self->marked_registers = 0;
    self->last = NULL;
    self->passed = passed;
    return self;
}

void wj_nan_free(wj_nan_wave *self) {
    if (self)
        free(self->origins);
    free(self);
}

// The exponents of the floats in a dword. A double is judged by its upper one.
typedef struct {
    uint32_t exponent[2];
} format;

static format format_of(const wj_operand *operand) {
    unsigned half = operand->select == WJ_SELECT_WORD1 ? 16 : 0;
    switch (operand->type) {
    case WJ_DATA_F16: return (format){{0x7c00U << half}};
    case WJ_DATA_BF16: return (format){{0x7f80U << half}};
    case WJ_DATA_PK_F16: return (format){{0x7c00, 0x7c000000}};
    case WJ_DATA_PK_BF16: return (format){{0x7f80, 0x7f800000}};
    case WJ_DATA_F32:
    case WJ_DATA_PK_F32: return (format){{0x7f800000}};
    case WJ_DATA_F64: return (format){{0x7ff00000}};
    default: return (format){{0}};
    }
}

// Gives the exponent that is all ones, or 0.
static uint32_t infinite_in(uint32_t bits, format of) {
    for (unsigned i = 0; i < 2; i++)
        if (of.exponent[i] && (bits & of.exponent[i]) == of.exponent[i])
            return of.exponent[i];
    return 0;
}

// The exponents of wider floats begin like a half's, so this allows for every format.
static bool may_be_infinite(uint32_t bits) {
    return infinite_in(bits, (format){{0x7c00, 0x7c000000}});
}

static bool moves_lanes(const wj_instruction *in) {
    const char *name = wj_opcode_name(in->opcode);
    return strstr(name, "lane") || strstr(name, "permute") || strstr(name, "swizzle");
}

// The decoder gives narrow factors as plain dwords.
static void type_factors(wj_instruction *in) {
    const char *name = wj_opcode_name(in->opcode);
    for (unsigned i = 0; i < 2 && strstr(name, "f16"); i++)
        in->src[i].type = strstr(name, "bf16") ? WJ_DATA_PK_BF16 : WJ_DATA_PK_F16;
    if (in->dst[0].type == WJ_DATA_B32)
        in->dst[0].type = in->src[2].type = in->src[0].type;
}

static manner manner_of(const wj_instruction *in) {
    const wj_operand *result = &in->dst[0];
    if ((result->kind != WJ_OPERAND_VGPR && result->kind != WJ_OPERAND_SGPR) ||
        (result->kind == WJ_OPERAND_SGPR && result->reg + result->dwords > WJ_SREG_EXEC))
        return IGNORED;
    if (in->family == WJ_FAMILY_SMEM || in->family >= WJ_FAMILY_DS || moves_lanes(in))
        return FETCHES;
    if (in->opcode == WJ_V_CNDMASK_B32 || in->opcode == WJ_V_CNDMASK_B16)
        return SELECTS;
    if (format_of(result).exponent[0])
        return COMPUTES;
    if (result->type == WJ_DATA_MASK)
        return FORGETS;
    return format_of(&in->src[0]).exponent[0] ? FORGETS : SHAPES;
}

static const operation *operation_at(const wj_kernel_code *kernel, uint64_t pc) {
    static wj_memo operations;
    wj_memo_key key = {pc, kernel->identity, kernel->lanes};
    operation *made = wj_memo_find(&operations, key);
    if (made)
        return made;
    made = wj_allocate(1, sizeof *made);
    wj_instruction *first = &made->parts[0].in;
    made->count = wj_decode_at(kernel, pc, first) ? 1 + first->dual : 0;
    if (made->count == 2)
        wj_decode_second(first, &made->parts[1].in);
    if (made->count && first->family == WJ_FAMILY_MATRIX)
        type_factors(first);
    for (unsigned i = 0; i < made->count; i++)
        made->parts[i].manner = manner_of(&made->parts[i].in);
    return wj_memo_add(&operations, key, made);
}

// Or REGISTERS.
static unsigned register_of(const wj_operand *operand, unsigned dword) {
    if (operand->kind == WJ_OPERAND_VGPR)
        return operand->reg + dword;
    bool is_scalar = operand->kind == WJ_OPERAND_SGPR && operand->reg + dword < WJ_SREG_EXEC;
    return is_scalar ? FIRST_SCALAR + operand->reg + dword : REGISTERS;
}

static uint32_t bits_of(const wj_wave *wave, unsigned reg, unsigned lane) {
    return reg < FIRST_SCALAR ? wave->vectors[reg][lane] : wave->scalars[reg - FIRST_SCALAR];
}

static bool is_judged(const wj_operand *operand, unsigned dword) {
    return operand->type != WJ_DATA_F64 || dword % 2;
}

static uint64_t infinite_lanes(const wj_wave *wave, const wj_operand *operand, unsigned dword) {
    format of = format_of(operand);
    unsigned reg = register_of(operand, dword);
    if (!of.exponent[0] || !is_judged(operand, dword))
        return 0;
    if (reg >= FIRST_SCALAR) {
        uint32_t bits = reg < REGISTERS ? bits_of(wave, reg, 0)
                                        : (uint32_t)(operand->value >> 32 * (dword % 2));
        return infinite_in(bits, of) ? UINT64_MAX : 0;
    }
    uint32_t first = of.exponent[0], second = of.exponent[of.exponent[1] != 0], any = 0;
    const uint32_t *row = wave->vectors[reg];
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        any |= !(~row[lane] & first) | !(~row[lane] & second);
    uint64_t lanes = 0;
    for (unsigned lane = 0; any && lane < wave->lanes; lane++)
        lanes |= (uint64_t)(infinite_in(row[lane], of) != 0) << lane;
    return lanes;
}

static void pass(wj_passed_nans *passed, uint32_t bits, bool is_half, wj_origin origin) {
    bits = is_half ? (uint16_t)bits : bits;
    unsigned known = WJ_MIN(passed->count, WJ_NANS_PASSED), at = 0;
    while (at < known && (passed->list[at].bits != bits || passed->list[at].is_half != is_half))
        at++;
    at = at < known ? at : passed->count++ % WJ_NANS_PASSED;
    passed->list[at].bits = bits;
    passed->list[at].is_half = is_half;
    passed->list[at].origin = origin;
}

static wj_origin recognise(const wj_passed_nans *passed, uint32_t bits) {
    for (unsigned i = 0; i < WJ_MIN(passed->count, WJ_NANS_PASSED); i++) {
        uint32_t known = passed->list[i].bits;
        if (passed->list[i].is_half ? known == (uint16_t)bits || known == bits >> 16
                                    : known == bits)
            return passed->list[i].origin;
    }
    return (wj_origin){0};
}

static void note_source(wj_nan_wave *self, const wj_wave *wave, const part *each,
                        const wj_operand *source, unsigned dword, sources *before) {
    unsigned reg = register_of(source, dword);
    uint64_t marked = reg < REGISTERS ? self->marked[reg] & wave->all_lanes : 0;
    if (each->manner == COMPUTES) {
        uint64_t infinite = infinite_lanes(wave, source, dword) & wave->all_lanes;
        before->infinite |= infinite;
        marked &= infinite;
    }
    bool travels =
        each->in.dpp.kind != WJ_DPP_NONE || (each->manner == FETCHES && moves_lanes(&each->in));
    WJ_FOR_LANES (lane, travels ? marked : 0)
        pass(self->passed, bits_of(wave, reg, (unsigned)lane), false, self->origins[reg][lane]);
    WJ_FOR_LANES (lane, marked & ~before->marked)
        before->origins[lane] = self->origins[reg][lane];
    before->marked |= marked;
}

// A result that draws on other lanes counts as having every lane's sources.
static void spread(sources *before) {
    before->infinite = before->infinite ? UINT64_MAX : 0;
    WJ_FOR_LANES (lane, before->marked ? ~before->marked : 0)
        before->origins[lane] = before->origins[__builtin_ctzll(before->marked)];
    before->marked = before->marked ? UINT64_MAX : 0;
}

static uint64_t kept_by(const wj_nan_wave *self, const wj_wave *wave, const wj_instruction *in) {
    uint64_t second = 0, kept = 0;
    if (in->src[2].kind == WJ_OPERAND_SGPR)
        memcpy(&second, wave->scalars + in->src[2].reg, wave->lanes / 8);
    for (unsigned i = 0; i < 2; i++)
        if (register_of(&in->src[i], 0) < REGISTERS)
            kept |= self->marked[register_of(&in->src[i], 0)] & (i ? second : ~second);
    return kept;
}

static void note_sources(wj_nan_wave *self, const wj_wave *wave, const part *each,
                         sources *before) {
    const wj_instruction *in = &each->in;
    before->marked = before->infinite = 0;
    if (each->manner != COMPUTES && (each->manner <= FORGETS || !self->marked_registers))
        return;
    for (unsigned i = 0; i < in->source_count; i++)
        for (unsigned dword = 0; in->src[i].kind && dword < in->src[i].dwords; dword++)
            note_source(self, wave, each, &in->src[i], dword, before);
    if (each->manner == SELECTS)
        before->kept = kept_by(self, wave, in);
    if (in->family == WJ_FAMILY_MATRIX || (each->manner == COMPUTES && in->dpp.kind))
        spread(before);
}

static const char *name_value(uint32_t bits, uint32_t exponent) {
    uint32_t below = (exponent & -exponent) - 1;
    bool is_upper_half = exponent == 0x7c000000;
    return bits & below & (is_upper_half ? 0xffff0000 : UINT32_MAX) ? "a NaN" : "an infinity";
}

// The infinity or the usual NaN of a float, or of a double.
static bool is_special(uint32_t bits) {
    bits &= INT32_MAX;
    return bits == 0x7f800000 || bits == 0x7fc00000 || bits == 0x7ff00000 || bits == 0x7ff80000;
}

// A maths library may work a result out, and then select a constant where that has overflowed.
static wj_origin origin_of(const wj_nan_wave *self, const part *each, const sources *before,
                           uint32_t bits, unsigned lane) {
    bool inherits = before->marked >> lane & 1;
    switch (each->manner) {
    case COMPUTES: {
        const char *what = name_value(bits, infinite_in(bits, format_of(&each->in.dst[0])));
        if (inherits)
            return (wj_origin){before->origins[lane].pc, what};
        return (wj_origin){before->infinite >> lane & 1 ? 0 : self->pc, what};
    }
    case FETCHES: return recognise(self->passed, bits);
    case SHAPES:
        if (each->in.dpp.kind)
            return recognise(self->passed, bits);
        return inherits && may_be_infinite(bits) ? before->origins[lane] : (wj_origin){0};
    default:
        return inherits && (before->kept >> lane & 1 || is_special(bits)) ? before->origins[lane]
                                                                          : (wj_origin){0};
    }
}

static void mark(wj_nan_wave *self, unsigned reg, uint64_t lanes) {
    self->marked_registers += (lanes != 0) - (self->marked[reg] != 0);
    self->marked[reg] = lanes;
}

static void note_result(wj_nan_wave *self, const wj_wave *wave, const part *each,
                        const sources *before, unsigned dword) {
    const wj_operand *result = &each->in.dst[0];
    unsigned reg = register_of(result, dword);
    bool is_whole = reg >= FIRST_SCALAR || each->in.opcode == WJ_V_WRITELANE_B32;
    uint64_t written = is_whole ? wave->all_lanes : self->exec;
    uint64_t lanes = each->manner == COMPUTES ? infinite_lanes(wave, result, dword)
                     : each->manner == FETCHES || each->in.dpp.kind
                         ? (self->passed->count ? UINT64_MAX : 0)
                         : before->marked;
    // Half a register is written with the other half in place.
    bool keeps = result->unused == WJ_UNUSED_PRESERVE && result->select != WJ_SELECT_DWORD;
    uint64_t marked = self->marked[reg];
    WJ_FOR_LANES (lane, marked & written)
        if (!keeps || !may_be_infinite(bits_of(wave, reg, (unsigned)lane)))
            marked &= ~(UINT64_C(1) << lane);
    WJ_FOR_LANES (lane, lanes & written) {
        wj_origin origin =
            origin_of(self, each, before, bits_of(wave, reg, (unsigned)lane), (unsigned)lane);
        if (!origin.pc)
            continue;
        if (!self->origins)
            self->origins = wj_allocate(REGISTERS, sizeof *self->origins);
        self->origins[reg][lane] = origin;
        marked |= UINT64_C(1) << lane;
    }
    mark(self, reg, marked);
}

void wj_nan_step(wj_nan_wave *self, const wj_wave *wave, const wj_kernel_code *kernel,
                 uint64_t pc) {
    for (unsigned i = 0; self->last && i < self->last->count; i++) {
        const part *each = &self->last->parts[i];
        bool matters = each->manner == COMPUTES || self->marked_registers || self->passed->count;
        for (unsigned dword = 0; each->manner && matters && dword < each->in.dst[0].dwords; dword++)
            note_result(self, wave, each, &self->before[i], dword);
    }
    self->last = operation_at(kernel, pc);
    self->pc = pc;
    memcpy(&self->exec, wave->scalars + WJ_SREG_EXEC, sizeof self->exec);
    self->exec &= wave->all_lanes;
    for (unsigned i = 0; i < self->last->count; i++)
        note_sources(self, wave, &self->last->parts[i], &self->before[i]);
}

static void report(wj_side store, wj_origin origin, unsigned lane, uintptr_t host) {
    wj_side sides[] = {store, store};
    sides[0].pc = origin.pc;
    sides[0].action = "made";
    sides[0].calls = NULL;
    sides[1].action = "stored";
    sides[1].lane = (int)lane;
    sides[0].wave = WJ_NOBODY; // It may have come through LDS.
    wj_finding finding = {
        .kind = WJ_FINDING_NOT_FINITE, .is_global = true, .sides = sides, .side_count = 2};
    if (wj_is_repeat(&finding))
        return;
    finding.address = wj_address_map_address_of(store.kernel->memory, host);
    wj_report(&finding, "finite values give a result that is not, and %s is stored", origin.what);
}

void wj_nan_store(wj_nan_wave *self, wj_side side, const wj_targets *targets, const wj_row *data) {
    const wj_instruction *in = &self->last->parts[0].in;
    if (!self->marked_registers || targets->bytes < 2)
        return;
    bool is_half = targets->bytes == 2;
    for (const wj_operand *from = &in->data; from <= &in->data2; from++) {
        for (unsigned dword = 0; from->kind == WJ_OPERAND_VGPR && dword < from->dwords; dword++) {
            unsigned reg = from->reg + dword;
            WJ_FOR_LANES (lane,
                          self->marked[reg] & (targets->global | targets->lds | targets->scratch)) {
                uint32_t bits = data[dword % ((targets->bytes + 3) / 4)][lane];
                if (!may_be_infinite(is_half ? (uint16_t)bits : bits))
                    continue;
                if (targets->global >> lane & 1) {
                    report(side, self->origins[reg][lane], (unsigned)lane, targets->host[lane]);
                    return;
                }
                pass(self->passed, bits, is_half, self->origins[reg][lane]);
            }
        }
    }
}
