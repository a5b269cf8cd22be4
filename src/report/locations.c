// Upstream LLVM marks an address space with three operations, `lit; swap; xderef`, and leaves them
// in when a variable moves from memory to a register. So they are passed over, and a register that
// has only them is taken to hold the value. The registers' numbers are those of LLVM's usage guide.
#include "report/locations.h"

#include "util/util.h"

#include <dwarf.h>
#include <string.h>

enum { DEEPEST_STACK = 16, LDS_SPACE = 2, FILE_SIZE = 256 };

static const struct {
    uint16_t first, count, index;
    bool is_vector;
} register_files[] = {
    {32, 64, 0, false},         {1088, WJ_LANE_SCALARS - 64, 64, false},
    {1536, FILE_SIZE, 0, true}, {2048, FILE_SIZE, FILE_SIZE, true},
    {2560, FILE_SIZE, 0, true}, {3072, FILE_SIZE, FILE_SIZE, true},
};

// The evaluation of one piece.
typedef struct {
    const wj_lane_frame *frame;
    Dwarf_Attribute *attribute;
    uint64_t stack[DEEPEST_STACK];
    unsigned depth;
    enum { IN_MEMORY, IN_REGISTER, COMPUTED } kind;
    wj_whereabouts trouble;
} piece;

static void push(piece *p, uint64_t value) {
    if (p->depth == DEEPEST_STACK)
        p->trouble = WJ_IS_OPTIMISED_OUT;
    else
        p->stack[p->depth++] = value;
}

static uint64_t pop(piece *p) {
    if (!p->depth && !p->trouble)
        p->trouble = WJ_IS_OPTIMISED_OUT;
    return p->depth ? p->stack[--p->depth] : 0;
}

static void push_register(piece *p, uint64_t number, uint64_t added) {
    const wj_lane_record *lane = p->frame->lane;
    p->kind = IN_REGISTER;
    p->trouble = p->trouble ?: WJ_IS_OPTIMISED_OUT;
    for (size_t i = 0; i < WJ_COUNT(register_files); i++) {
        uint64_t index = number - register_files[i].first;
        if (index >= register_files[i].count)
            continue;
        index += register_files[i].index;
        p->trouble = p->frame->has_registers ? WJ_IS_KNOWN : WJ_IS_IN_REGISTER;
        push(p, (register_files[i].is_vector ? lane->vectors : lane->scalars)[index] + added);
    }
}

static void convert(piece *p, const Dwarf_Op *op) {
    Dwarf_Die type;
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = 0;
    if (!op->number)
        return;
    if (dwarf_getlocation_die(p->attribute, op, &type)) {
        p->trouble = WJ_IS_OPTIMISED_OUT;
        return;
    }
    dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding);
    unsigned bits = 8 * (unsigned)WJ_MAX(dwarf_bytesize(&type), 1);
    uint64_t value = pop(p) & wj_low_bits(bits);
    push(p, encoding == DW_ATE_signed ? (uint64_t)wj_with_sign(value, bits) : value);
}

// Shifts right, comparisons and divisions would need a width that LLVM does not give.
static void compute(piece *p, unsigned atom) {
    uint64_t right = pop(p), left = pop(p);
    switch (atom) {
    case DW_OP_plus: push(p, left + right); break;
    case DW_OP_minus: push(p, left - right); break;
    case DW_OP_mul: push(p, left * right); break;
    case DW_OP_and: push(p, left & right); break;
    case DW_OP_or: push(p, left | right); break;
    case DW_OP_xor: push(p, left ^ right); break;
    case DW_OP_shl: push(p, right < 64 ? left << right : 0); break;
    default: p->trouble = WJ_IS_OPTIMISED_OUT;
    }
}

// A flat pointer, as behind a structured binding.
static void follow_pointer(piece *p) {
    uint64_t pointer = 0;
    bool is_known[sizeof pointer];
    if (p->kind != IN_MEMORY ||
        !wj_read_private(p->frame->lane, pop(p),
                         (wj_contents){(uint8_t *)&pointer, is_known, sizeof pointer}))
        p->trouble = WJ_IS_OPTIMISED_OUT;
    push(p, pointer - p->frame->lane->private_aperture);
}

static void run(piece *p, const Dwarf_Op *op) {
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31: push(p, op->atom - DW_OP_lit0); break;
    case DW_OP_const1u ... DW_OP_consts: push(p, op->number); break;
    case DW_OP_regx: push_register(p, op->number, 0); break;
    case DW_OP_bregx: push_register(p, op->number, op->number2); break;
    case DW_OP_plus_uconst: push(p, pop(p) + op->number); break;
    case DW_OP_deref: follow_pointer(p); break;
    case DW_OP_convert: convert(p, op); break;
    case DW_OP_stack_value: p->kind = COMPUTED; break;
    case DW_OP_addr:
    case DW_OP_addrx: p->trouble = WJ_IS_ELSEWHERE; break;
    case DW_OP_fbreg:
        push(p, p->frame->base + op->number);
        p->trouble = p->frame->has_base ? WJ_IS_KNOWN : WJ_IS_ELSEWHERE;
        break;
    default: compute(p, op->atom);
    }
}

bool wj_read_private(const wj_lane_record *lane, uint64_t address, wj_contents contents) {
    size_t kept = lane->record.size - offsetof(wj_lane_record, private_memory);
    if (address > kept || contents.size > kept - address)
        return false;
    memcpy(contents.bytes, lane->private_memory + address, contents.size);
    memset(contents.is_known, true, contents.size);
    return true;
}

static void put_number(uint64_t value, wj_contents contents) {
    memcpy(contents.bytes, &value, WJ_MIN(contents.size, sizeof value));
    memset(contents.is_known, true, WJ_MIN(contents.size, sizeof value));
}

// Runs the operations up to `end`, which describe one piece.
static wj_whereabouts read_piece(piece p, const Dwarf_Op *op, const Dwarf_Op *end,
                                 wj_contents contents) {
    bool adds = false;
    for (; op < end; op++) {
        bool is_mark = end - op >= 3 && op[1].atom == DW_OP_swap && op[2].atom == DW_OP_xderef;
        if (is_mark && op->atom == DW_OP_lit0 + LDS_SPACE)
            return WJ_IS_IN_LDS;
        if (!is_mark && !p.trouble) {
            adds |= p.depth || (op->atom == DW_OP_bregx && op->number2);
            run(&p, op);
        }
        op += is_mark ? 2 : 0;
    }
    uint64_t value = pop(&p);
    if (p.trouble)
        return p.trouble;
    if (p.kind == IN_MEMORY)
        return wj_read_private(p.frame->lane, value, contents) ? WJ_IS_KNOWN : WJ_IS_ELSEWHERE;
    if (p.kind == IN_REGISTER && (adds || contents.size > sizeof(uint32_t)))
        return WJ_IS_OPTIMISED_OUT;
    put_number(value, contents);
    return WJ_IS_KNOWN;
}

static wj_whereabouts read_constant(Dwarf_Attribute *attribute, wj_contents contents) {
    Dwarf_Block block;
    Dwarf_Word value;
    if (!dwarf_formblock(attribute, &block) && block.length >= contents.size) {
        memcpy(contents.bytes, block.data, contents.size);
        memset(contents.is_known, true, contents.size);
    } else if (!dwarf_formudata(attribute, &value)) {
        put_number(value, contents);
    } else {
        return WJ_IS_OPTIMISED_OUT;
    }
    return WJ_IS_KNOWN;
}

wj_whereabouts wj_read_variable(const wj_lane_frame *frame, Dwarf_Die *variable,
                                wj_contents contents) {
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_attr(variable, DW_AT_const_value, &attribute))
        return read_constant(&attribute, contents);
    if (dwarf_getlocation_addr(dwarf_attr(variable, DW_AT_location, &attribute), frame->offset,
                               &ops, &count, 1) != 1)
        return WJ_IS_OPTIMISED_OUT;
    const piece blank = {frame, &attribute, .depth = 0};
    if (!count || ops[count - 1].atom != DW_OP_piece)
        return read_piece(blank, ops, ops + count, contents);
    wj_whereabouts best = WJ_IS_OPTIMISED_OUT;
    size_t done = 0;
    for (const Dwarf_Op *first = ops, *op = ops; op < ops + count; op++) {
        if (op->atom == DW_OP_bit_piece)
            break;
        if (op->atom != DW_OP_piece)
            continue;
        size_t size = WJ_MIN(op->number, contents.size - done);
        wj_whereabouts found = read_piece(
            blank, first, op, (wj_contents){contents.bytes + done, contents.is_known + done, size});
        best = !best || found == WJ_IS_OPTIMISED_OUT ? best : found;
        done += size;
        first = op + 1;
    }
    return best;
}
