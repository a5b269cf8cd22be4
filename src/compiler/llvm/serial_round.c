// The nodes of a loop's body, as scalar code for one lane.
#include "compiler/llvm/serial_round.h"

void wj_split(wj_emitter *e, wj_llvm value, wj_dword *to) {
    if (LLVMTypeOf(value) != e->i64) {
        to[0] = (wj_dword){.value = value};
        return;
    }
    to[0] = (wj_dword){.value = wj_resize(e, value, e->i32, false)};
    to[1] = (wj_dword){wj_resize(e, wj_binary_k(e, LLVMLShr, value, 32), e->i32, false), value,
                       .low = to[0].value};
}

wj_llvm wj_join(wj_emitter *e, const wj_dword *low, const wj_dword *high) {
    return high->low == low->value ? high->pair : wj_pair_of(e, low->value, high->value);
}

// NOLINTNEXTLINE(misc-no-recursion): once for each addition.
static wj_llvm cancel(wj_emitter *e, wj_llvm sum, wj_llvm term) {
    if (!LLVMIsAInstruction(sum) || LLVMGetInstructionOpcode(sum) != LLVMAdd)
        return NULL;
    wj_llvm first = LLVMGetOperand(sum, 0), second = LLVMGetOperand(sum, 1);
    if (second == term)
        return first;
    wj_llvm rest = cancel(e, first, term);
    return rest ? wj_binary(e, LLVMAdd, rest, second) : NULL;
}

wj_llvm wj_without(wj_emitter *e, wj_llvm sum, wj_llvm term) {
    wj_llvm rest = cancel(e, sum, term);
    return rest ? rest : wj_binary(e, LLVMSub, sum, term);
}

wj_llvm wj_own_bit(wj_serial *s, wj_llvm mask) {
    wj_emitter *e = s->e;
    if (LLVMIsAConstantInt(mask) && mask == LLVMConstAllOnes(LLVMTypeOf(mask)))
        return LLVMConstAllOnes(e->i1);
    mask = wj_binary(e, LLVMLShr, wj_resize(e, mask, e->i64, false), s->lane);
    return wj_resize(e, mask, e->i1, false);
}

static wj_llvm whole(wj_serial *s, wj_value value) {
    const wj_dword *dwords = s->values[value];
    bool is_pair = s->body->nodes[value].dwords == 2 && s->plan->kinds[value] != WJ_SERIAL_MASK;
    return is_pair ? wj_join(s->e, dwords, dwords + 1) : dwords->value;
}

static wj_dword bit_of(wj_serial *s, wj_value value) {
    if (s->plan->kinds[value] == WJ_SERIAL_MASK || !s->body->nodes[value].dwords)
        return s->values[value][0];
    return (wj_dword){.value = wj_own_bit(s, whole(s, value))};
}

static bool is_true(const wj_serial *s, wj_llvm condition) {
    return condition == LLVMConstAllOnes(s->e->i1);
}

static wj_dword logic(wj_serial *s, const wj_node *node) {
    wj_dword a = bit_of(s, node->arg[0]), b = bit_of(s, node->arg[1]);
    if (node->op == WJ_OP_AND && (is_true(s, a.value) || is_true(s, b.value)))
        return is_true(s, a.value) ? b : a;
    return (wj_dword){.value = wj_integer(s->e, node, (wj_llvm[]){a.value, b.value, NULL})};
}

// The ADD before `value` whose carry this is.
static wj_llvm sum_with(const wj_serial *s, wj_value value, const wj_dword *carry) {
    wj_llvm a = carry->addends[0]->value, b = carry->addends[1]->value;
    for (unsigned i = value - 1; i; i--) {
        const wj_node *node = &s->body->nodes[i];
        wj_llvm x = s->values[node->arg[0]]->value, y = s->values[node->arg[1]]->value;
        if (node->op == WJ_OP_ADD && node->dwords == 1 &&
            ((x == a && y == b) || (x == b && y == a)))
            return s->values[i]->value;
    }
    return NULL;
}

static void add_pairs(wj_serial *s, wj_value value) {
    const wj_node *node = &s->body->nodes[value];
    const wj_dword *a = s->values[node->arg[0]], *b = s->values[node->arg[1]];
    const wj_dword *carry = s->values[node->arg[2]], *const *lows = carry->addends;
    bool crossed = a->low == lows[1]->value || b->low == lows[0]->value;
    wj_llvm terms[] = {wj_join(s->e, lows[crossed], a), wj_join(s->e, lows[!crossed], b)};
    bool swapped = s->body->nodes[node->arg[0]].uniform; // wj_without looks into the first.
    wj_dword halves[2];
    wj_split(s->e, wj_binary(s->e, LLVMAdd, terms[swapped], terms[!swapped]), halves);
    halves[1].low = sum_with(s, value, carry);
    s->values[value][0] = halves[1];
}

static void arithmetic(wj_serial *s, wj_value value) {
    const wj_node *node = &s->body->nodes[value];
    wj_dword *result = s->values[value];
    wj_llvm arguments[3] = {0};
    for (unsigned i = 0; i < 3 && node->arg[i]; i++)
        arguments[i] = whole(s, node->arg[i]);
    if (s->plan->kinds[node->arg[0]] == WJ_SERIAL_MASK) // EXEC is compared with 0.
        arguments[1] = wj_k(arguments[0], 0);
    bool is_float = wj_op_kind_of(node->op) == WJ_KIND_FLOAT;
    wj_split(s->e, (is_float ? wj_float : wj_integer)(s->e, node, arguments), result);
    if (node->op == WJ_OP_CARRY_OUT && wj_is_constant(s->body, node->arg[2], 0)) {
        result->addends[0] = s->values[node->arg[0]];
        result->addends[1] = s->values[node->arg[1]];
    } else if (node->op == WJ_OP_SHR_S && node->dwords == 1 &&
               wj_is_constant(s->body, node->arg[1], 31)) {
        result->low = arguments[0];
        result->pair = wj_resize(s->e, arguments[0], s->e->i64, true);
    }
}

static wj_llvm host_address(wj_serial *s, wj_value value) {
    wj_emitter *e = s->e;
    const wj_node *node = &s->body->nodes[value];
    const wj_reach *reach = &s->reaches[value];
    wj_llvm address = wj_resize(e, whole(s, node->arg[WJ_ARG_ADDRESS]), e->i64, false);
    if (node->arg[WJ_ARG_BASE])
        address = wj_binary(e, LLVMAdd, address, whole(s, node->arg[WJ_ARG_BASE]));
    address = wj_binary_k(e, LLVMAdd, address, (uint64_t)node->access.offset);
    wj_llvm offset = wj_without(e, address, reach->base);
    wj_llvm fits = wj_test(e, offset, LLVMIntULT, reach->size);
    wj_llvm host = wj_offset(e, reach->host, offset);
    wj_llvm reads = whole(s, node->arg[WJ_ARG_MASK]);
    if (!is_true(s, reads)) {
        fits = wj_binary(e, LLVMOr, fits, wj_binary_k(e, LLVMXor, reads, 1));
        host = wj_choose(e, reads, host, e->wave);
    }
    wj_leave_unless(e, fits, s->stray);
    return host;
}

static void load(wj_serial *s, wj_value value) {
    wj_emitter *e = s->e;
    const wj_node *node = &s->body->nodes[value];
    wj_llvm host = host_address(s, value);
    if (node->dwords > 2) {
        wj_llvm all = wj_load(e, LLVMVectorType(e->i32, node->dwords), host);
        LLVMSetVolatile(all, true); // Or LLVM would load it in pieces.
        for (unsigned i = 0; i < node->dwords; i++)
            s->values[value][i].value = LLVMBuildExtractElement(e->builder, all, wj_i64(e, i), "");
        return;
    }
    wj_llvm data = wj_load(e, LLVMIntTypeInContext(e->context, 8 * node->access.bytes), host);
    LLVMSetVolatile(data, node->dwords == 2);
    bool is_signed = node->access.flags & WJ_ACCESS_SIGNED;
    wj_split(e, node->dwords == 2 ? data : wj_resize(e, data, e->i32, is_signed), s->values[value]);
}

static void copy(wj_dword *to, const wj_dword *from, unsigned count) {
    memcpy(to, from, count * sizeof *to);
}

static void write_rows(wj_serial *s, const wj_node *node) {
    wj_llvm when = whole(s, node->arg[1]);
    wj_dword *rows = s->rows + node->imm, *data = s->values[node->arg[0]];
    for (unsigned i = 0; i < s->body->nodes[node->arg[0]].dwords; i++)
        rows[i] = is_true(s, when)
                      ? data[i]
                      : (wj_dword){.value = wj_choose(s->e, when, data[i].value, rows[i].value)};
}

static void emit_node(wj_serial *s, wj_value value) {
    wj_emitter *e = s->e;
    const wj_node *node = &s->body->nodes[value];
    unsigned first = s->body->nodes[node->arg[0]].dwords;
    wj_dword *result = s->values[value];
    LLVMTypeRef types[] = {e->i1, e->i32, e->i64};
    switch (node->op) {
    case WJ_OP_INSTRUCTION: break;
    case WJ_OP_CONSTANT:
        wj_split(e, wj_k(LLVMConstNull(types[node->dwords]), node->imm), result);
        break;
    case WJ_OP_PART: copy(result, s->values[node->arg[0]] + node->imm, node->dwords); break;
    case WJ_OP_PACK:
        copy(result, s->values[node->arg[0]], first);
        copy(result + first, s->values[node->arg[1]], node->dwords - first);
        break;
    case WJ_OP_GET_SCALAR: copy(result, s->scalars + node->imm, node->dwords); break;
    case WJ_OP_GET_VECTOR: copy(result, s->rows + node->imm, node->dwords); break;
    case WJ_OP_SET_SCALAR: copy(s->scalars + node->imm, s->values[node->arg[0]], first); break;
    case WJ_OP_SET_VECTOR: write_rows(s, node); break;
    case WJ_OP_BALLOT:
    case WJ_OP_LANE_BIT: *result = bit_of(s, node->arg[0]); break;
    case WJ_OP_LOAD: load(s, value); break;
    default:
        if (s->plan->kinds[value] == WJ_SERIAL_MASK || (node->op == WJ_OP_AND && !node->dwords))
            *result = logic(s, node);
        else if (node->op == WJ_OP_ADD_CARRY && s->values[node->arg[2]]->addends[0])
            add_pairs(s, value);
        else
            arithmetic(s, value);
    }
}

void wj_emit_serial_round(wj_serial *s) {
    for (unsigned i = 1; i < s->body->node_count; i++)
        emit_node(s, (wj_value)i);
}
