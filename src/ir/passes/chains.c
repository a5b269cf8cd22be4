#include "ir/passes/chains.h"

#include "ir/validate.h"
#include "util/assert.h"
#include "util/util.h"

#include <stdlib.h>

// The inputs of a link that waits for the end of its chain may need temporary rows, and so do those
// that are packed some chains ahead.
enum { MAX_LINKS = 8, MAX_WAITING = 24, CHAINS_AHEAD = 4 };

typedef struct {
    unsigned uses;
    wj_value write;   // Of a link: the SET_VECTOR of its sums.
    wj_value earlier; // The link before it.
    unsigned links;   // In its chain, up to here.
    bool dropped;
    wj_value renamed;
    // Of a chain's last link, for A and for B: the node after which its inputs are all there, and
    // what they are packed into.
    wj_value ready[2], packed[2];
    wj_value floor; // They are not packed before this.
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

// The node that gives an input of a link its value. It is 0 for a register that nothing has
// written.
static wj_value source_of(const wj_block *block, wj_value input) {
    const wj_node *read = &block->nodes[input];
    wj_value at = input;
    while (read->op == WJ_OP_GET_VECTOR && at &&
           (block->nodes[at].op == WJ_OP_GET_VECTOR || !may_touch(block, &block->nodes[at], read)))
        at--;
    return at;
}

// Inputs that are packed as soon as they are loaded need never reach their registers.
static void find_ready(const wj_block *block, note *notes, wj_value last, wj_value floor) {
    notes[last].floor = notes[last].ready[0] = notes[last].ready[1] = floor;
    for (unsigned a = 0; a < 2; a++)
        for (wj_value link = last; link; link = notes[link].earlier)
            notes[last].ready[a] =
                WJ_MAX(notes[last].ready[a], source_of(block, block->nodes[link].arg[a]));
}

static bool have_same_inputs(const wj_block *block, const note *notes, unsigned a, wj_value one,
                             wj_value other) {
    for (; one && other; one = notes[one].earlier, other = notes[other].earlier) {
        wj_value x = block->nodes[one].arg[a], y = block->nodes[other].arg[a];
        if (source_of(block, x) != source_of(block, y) ||
            block->nodes[x].op != block->nodes[y].op || block->nodes[x].imm != block->nodes[y].imm)
            return false;
    }
    return one == other;
}

static wj_value append(wj_block *block, wj_node node) {
    block->nodes[block->node_count] = node;
    return (wj_value)block->node_count++;
}

// Reads of registers that have not come up yet are made here. Chains often share A or B.
static wj_value pack(const wj_block *from, const note *notes, wj_value last, unsigned a,
                     wj_block *to) {
    for (wj_value other = notes[last].floor; other < last; other++)
        if (notes[other].packed[a] && have_same_inputs(from, notes, a, last, other))
            return notes[other].packed[a];
    wj_value all = WJ_NONE;
    for (wj_value link = last; link; link = notes[link].earlier) {
        wj_value input = from->nodes[link].arg[a];
        input = notes[input].renamed ?: append(to, from->nodes[input]);
        all = all ? append(to, (wj_node){.op = WJ_OP_PACK,
                                         .arg = {input, all},
                                         .dwords = to->nodes[all].dwords + 1U})
                  : input;
    }
    return all;
}

static void join(const wj_block *from, const note *notes, unsigned last, wj_node *node) {
    wj_value first = (wj_value)last;
    while (notes[first].earlier)
        first = notes[first].earlier;
    node->arg[0] = notes[last].packed[0];
    node->arg[1] = notes[last].packed[1];
    node->arg[2] = notes[from->nodes[first].arg[2]].renamed;
    node->matrix.layout = WJ_LAYOUT_CHAIN;
    node->matrix.depth *= notes[last].links;
}

static void rewrite(wj_block *block, note *notes) {
    wj_block from = *block;
    wj_value *lasts = wj_allocate(from.node_count, sizeof *lasts), count = 0;
    for (unsigned i = 1; i < from.node_count; i++) {
        if (!notes[i].earlier || notes[i].dropped)
            continue;
        find_ready(&from, notes, (wj_value)i,
                   count < CHAINS_AHEAD ? WJ_NONE : notes[lasts[count - CHAINS_AHEAD]].write);
        lasts[count++] = (wj_value)i;
    }
    block->nodes = wj_allocate(from.node_count + 4 * MAX_LINKS * count, sizeof *block->nodes);
    block->node_count = 0;
    for (unsigned i = 0; i < from.node_count; i++) {
        wj_node node = from.nodes[i];
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
            node.arg[a] = notes[node.arg[a]].renamed;
        if (notes[i].earlier && !notes[i].dropped)
            join(&from, notes, i, &node);
        if (!notes[i].dropped)
            notes[i].renamed = append(block, node);
        for (const wj_value *last = lasts; last < lasts + count; last++)
            for (unsigned a = 0; a < 2; a++)
                if (notes[*last].ready[a] == i)
                    notes[*last].packed[a] = pack(&from, notes, *last, a, block);
    }
    block->exit.value = notes[block->exit.value].renamed;
    free(lasts);
    free(from.nodes);
    if (WJ_ASSERTS)
        wj_block_validate(block, "chaining matrices");
}

bool wj_chain_matrices(wj_block *block) {
    note *notes = wj_allocate(block->node_count, sizeof *notes);
    bool found = find_chains(block, notes);
    if (found)
        rewrite(block, notes);
    free(notes);
    return found;
}
