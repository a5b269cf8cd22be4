#include "ir/passes/chains.h"

#include "ir/validate.h"
#include "util/assert.h"
#include "util/util.h"

#include <stdlib.h>

// The inputs of a link that waits for the end of its chain may need temporary rows.
enum { MAX_LINKS = 8, MAX_WAITING = 24 };

typedef struct {
    unsigned uses;
    wj_value write;   // Of a link: the SET_VECTOR of its sums.
    wj_value earlier; // The link before it.
    unsigned links;   // In its chain, up to here.
    bool dropped;
    wj_value renamed;
} note;

// The write of a node that adds a product to registers in place, or WJ_NONE for any other node.
static wj_value write_of_link(const wj_block *block, const note *notes, unsigned value) {
    const wj_node *nodes = block->nodes, *node = &nodes[value], *sums = &nodes[node->arg[2]];
    wj_matrix shape = node->matrix;
    if (node->op != WJ_OP_MATRIX || shape.element != WJ_ELEMENT_F32 || shape.size != 32 ||
        shape.blocks != 1 || shape.blgp || nodes[node->arg[0]].uniform ||
        nodes[node->arg[1]].uniform || sums->op != WJ_OP_GET_VECTOR ||
        notes[node->arg[2]].uses != 1 || notes[value].uses != 1)
        return WJ_NONE;
    unsigned next = value + 1;
    while (next + 1 < block->node_count && nodes[next].op == WJ_OP_CONSTANT)
        next++;
    const wj_node *write = &nodes[next];
    bool in_place = write->op == WJ_OP_SET_VECTOR && write->arg[0] == value &&
                    write->imm == sums->imm && wj_always_holds(&nodes[write->arg[1]]);
    return in_place ? (wj_value)next : WJ_NONE;
}

static bool may_touch(const wj_block *block, const wj_node *node, const wj_node *sums) {
    if (node->op != WJ_OP_GET_VECTOR && node->op != WJ_OP_SET_VECTOR)
        return node->op == WJ_OP_GET_VECTOR_AT || node->op == WJ_OP_SET_VECTOR_AT;
    unsigned dwords =
        node->op == WJ_OP_GET_VECTOR ? node->dwords : block->nodes[node->arg[0]].dwords;
    return node->imm < sums->imm + sums->dwords && sums->imm < node->imm + dwords;
}

// The link that is the next thing to touch a link's sums, if there is one.
static wj_value next_link(const wj_block *block, const note *notes, unsigned link) {
    const wj_node *sums = &block->nodes[block->nodes[link].arg[2]];
    wj_value read = WJ_NONE;
    for (unsigned i = notes[link].write + 1U; i < block->node_count; i++) {
        const wj_node *node = &block->nodes[i];
        if (notes[i].write && node->arg[2] == read)
            return (wj_value)i;
        if (!may_touch(block, node, sums))
            continue;
        if (read || node->imm != sums->imm)
            break;
        read = (wj_value)i;
    }
    return WJ_NONE;
}

// Returns whether it found any.
static bool find_chains(const wj_block *block, note *notes) {
    for (unsigned i = 1; i < block->node_count; i++)
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            notes[block->nodes[i].arg[a]].uses++;
    for (unsigned i = 1; i < block->node_count; i++)
        notes[i].write = write_of_link(block, notes, i);
    bool found = false;
    for (unsigned i = 1, waiting = 0; i < block->node_count; i++) {
        note *link = &notes[i];
        if (!link->write)
            continue;
        link->links = notes[link->earlier].links + 1;
        bool has_room = link->links < MAX_LINKS && waiting < MAX_WAITING;
        wj_value next = has_room ? next_link(block, notes, i) : WJ_NONE;
        if (!next) {
            waiting -= link->links - 1;
            continue;
        }
        waiting++;
        notes[next].earlier = (wj_value)i;
        link->dropped = notes[link->write].dropped = true;
        found = notes[block->nodes[next].arg[2]].dropped = true;
    }
    return found;
}

static wj_value append(wj_block *block, wj_node node) {
    block->nodes[block->node_count] = node;
    return (wj_value)block->node_count++;
}

// Gives `node`, which is the copy of a chain's last link, the inputs of all the links.
static void join(const wj_block *from, const note *notes, unsigned last, wj_block *to,
                 wj_node *node) {
    for (unsigned a = 0; a < 2; a++) {
        for (wj_value link = notes[last].earlier; link; link = notes[link].earlier) {
            const wj_value *arg = from->nodes[link].arg;
            node->arg[a] = append(to, (wj_node){.op = WJ_OP_PACK,
                                                .arg = {notes[arg[a]].renamed, node->arg[a]},
                                                .dwords = to->nodes[node->arg[a]].dwords + 1U});
            node->arg[2] = notes[arg[2]].renamed;
        }
    }
    node->matrix.layout = WJ_LAYOUT_CHAIN;
    node->matrix.depth *= notes[last].links;
}

// Each link that goes takes three nodes with it and adds two, so the block never grows.
static void rewrite(wj_block *block, note *notes) {
    wj_block from = *block;
    block->nodes = wj_allocate(from.node_count, sizeof *block->nodes);
    block->node_count = 0;
    for (unsigned i = 0; i < from.node_count; i++) {
        if (notes[i].dropped)
            continue;
        wj_node node = from.nodes[i];
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            node.arg[a] = notes[node.arg[a]].renamed;
        if (notes[i].earlier)
            join(&from, notes, i, block, &node);
        notes[i].renamed = append(block, node);
    }
    block->exit.value = notes[block->exit.value].renamed;
    free(from.nodes);
    if (WJ_ASSERTS)
        wj_block_validate(block, "chaining matrices");
}

void wj_chain_matrices(wj_block *block) {
    note *notes = wj_allocate(block->node_count, sizeof *notes);
    if (find_chains(block, notes))
        rewrite(block, notes);
    free(notes);
}
