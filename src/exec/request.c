#include "exec/request.h"

#include "ir/validate.h"

#include <string.h>

enum { BLOCKS = 3 };

// Each block's nodes and then its tables follow.
typedef struct {
    wj_registers live_vectors, agreed, alike_rows;
    uint32_t simd, has_vnni, lanes, instructions, loops, full;
    uint16_t scope, has_twins;
    uint32_t waves;
    uint16_t may_go_by_lane, final_exits;
    uint32_t node_count[BLOCKS], table_count[BLOCKS], exit_value[BLOCKS];
} header;
_Static_assert(sizeof(header) == 3 * sizeof(wj_registers) + 72,
               "padding would make equal units differ");

// Only these affect the code, and what lies further ahead should not change the request.
static wj_registers live_and_written(const wj_unit *unit) {
    wj_registers found = {0};
    for (unsigned i = 1; i < unit->body.node_count; i++) {
        const wj_node *node = &unit->body.nodes[i];
        if (node->op == WJ_OP_SET_VECTOR)
            wj_registers_put(&found, (unsigned)node->imm, unit->body.nodes[node->arg[0]].dwords,
                             true);
    }
    for (unsigned i = 0; i < WJ_REGISTER_WORDS; i++)
        found.word[i] &= unit->live_vectors.word[i];
    return found;
}

static wj_registers agreed_and_read(const wj_unit *unit) {
    wj_registers found = {0};
    for (const wj_node *node = unit->body.nodes; node < unit->body.nodes + unit->body.node_count;
         node++)
        if (node->op == WJ_OP_GET_SCALAR)
            wj_registers_put(&found, (unsigned)node->imm, node->dwords, true);
    wj_registers_intersect(&found, &unit->agreed);
    return found;
}

static uint8_t *put(uint8_t *to, const void *from, size_t size) {
    return size ? mempcpy(to, from, size) : to;
}

void *wj_request_encode(const wj_unit *unit, wj_simd simd, size_t *size) {
    const wj_block *blocks[BLOCKS] = {&unit->enter, &unit->body, &unit->leave};
    header head = {.live_vectors = live_and_written(unit),
                   .simd = simd,
                   .has_vnni = wj_has_vnni(simd),
                   .lanes = unit->body.lanes,
                   .instructions = unit->instructions,
                   .loops = unit->loops,
                   .full = unit->full,
                   .scope = (uint16_t)unit->scope,
                   .has_twins = unit->has_twins,
                   .alike_rows = unit->alike_rows,
                   .may_go_by_lane = unit->may_go_by_lane,
                   .final_exits = unit->final_exits,
                   .agreed = agreed_and_read(unit),
                   .waves = unit->waves};
    *size = sizeof head;
    for (unsigned i = 0; i < BLOCKS; i++) {
        head.node_count[i] = blocks[i]->node_count;
        head.table_count[i] = blocks[i]->table_count;
        head.exit_value[i] = blocks[i]->exit.value;
        *size += head.node_count[i] * sizeof(wj_node) + head.table_count[i] * sizeof(wj_lane_table);
    }
    uint8_t *bytes = wj_allocate(*size, 1), *next = put(bytes, &head, sizeof head);
    for (unsigned i = 0; i < BLOCKS; i++) {
        next = put(next, blocks[i]->nodes, head.node_count[i] * sizeof(wj_node));
        next = put(next, blocks[i]->tables, head.table_count[i] * sizeof(wj_lane_table));
    }
    return bytes;
}

typedef struct {
    const uint8_t *next;
    size_t left;
} reader;

static void *take(reader *from, size_t count, size_t size) {
    if (count > from->left / size)
        return NULL;
    void *copy = memcpy(wj_allocate(count + 1, size), from->next, count * size);
    from->next += count * size;
    from->left -= count * size;
    return copy;
}

bool wj_request_decode(const void *bytes, size_t size, wj_unit *unit, wj_simd *simd,
                       bool *has_vnni) {
    header head;
    *unit = (wj_unit){0};
    if (size < sizeof head)
        return false;
    memcpy(&head, bytes, sizeof head);
    *unit = (wj_unit){.live_vectors = head.live_vectors,
                      .instructions = head.instructions,
                      .waves = head.waves,
                      .loops = head.loops,
                      .full = head.full,
                      .scope = (wj_scope)head.scope,
                      .agreed = head.agreed,
                      .has_twins = head.has_twins && head.scope == WJ_SCOPE_WORKGROUP,
                      .alike_rows = head.alike_rows,
                      .final_exits = (uint8_t)head.final_exits,
                      .may_go_by_lane = head.may_go_by_lane};
    *simd = (wj_simd)head.simd;
    *has_vnni = head.has_vnni && head.simd == WJ_SIMD_AVX512;
    reader from = {(const uint8_t *)bytes + sizeof head, size - sizeof head};
    wj_block *blocks[BLOCKS] = {&unit->enter, &unit->body, &unit->leave};
    for (unsigned i = 0; i < BLOCKS; i++) {
        wj_block *block = blocks[i];
        *block = (wj_block){.node_count = head.node_count[i],
                            .table_count = head.table_count[i],
                            .lanes = head.lanes,
                            .exit.value = (wj_value)head.exit_value[i]};
        block->nodes = take(&from, block->node_count, sizeof(wj_node));
        block->tables = take(&from, block->table_count, sizeof(wj_lane_table));
        bool runs = block == &unit->body || unit->loops;
        if (!block->nodes || !block->tables || wj_block_problem(block).text ||
            (runs && !block->node_count))
            return false;
    }
    return !from.left && head.scope <= WJ_SCOPE_WORKGROUP && head.waves &&
           head.waves <= (1U << WJ_FORM_BITS) / head.lanes &&
           (head.simd == WJ_SIMD_AVX2 || head.simd == WJ_SIMD_AVX512);
}
