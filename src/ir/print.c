// IR as text, for people. Values that a workgroup shares start with @, other uniform ones with $,
// and those that vary by lane with %.
#include "ir/ir.h"

#include <inttypes.h>

static void print_value(const wj_block *block, unsigned value, FILE *file) {
    const wj_node *node = &block->nodes[value];
    (void)fprintf(file, "%c%u", node->shared ? '@' : node->uniform ? '$' : '%', value);
}

static const char *const scopes[] = {"wavefront", "workgroup", "agent", "system"};

static void print_ordering(const wj_node *node, FILE *file) {
    if (wj_op_accesses(node->op))
        (void)fprintf(file, " scope=%s%s%s%s%s", scopes[node->access.scope],
                      node->access.is_explicit ? " explicit" : "",
                      node->access.is_nontemporal ? " nontemporal" : "",
                      node->access.flags & WJ_ACCESS_COHERENT ? " coherent" : "",
                      node->access.flags & WJ_ACCESS_STREAMING ? " streaming" : "");
    else if (node->op == WJ_OP_FENCE) // A malformed one is printed too.
        (void)fprintf(file, "%s%s scope=%s%s", node->fence.order & WJ_ACQUIRE ? " acquire" : "",
                      node->fence.order & WJ_RELEASE ? " release" : "",
                      node->fence.scope <= WJ_AT_SYSTEM ? scopes[node->fence.scope] : "?",
                      node->fence.is_wait ? " wait" : "");
}

static void print_immediate(const wj_node *node, FILE *file) {
    static const char *const spaces[] = {"global", "flat", "lds", "scratch", "buffer", "image"};
    if (wj_op_accesses(node->op))
        (void)fprintf(file, " %s%s bytes=%u offset=%d",
                      node->access.flags & WJ_ACCESS_DIRECT ? "direct "
                      : node->access.shadow                 ? "shadow "
                                                            : "",
                      spaces[node->access.space], node->access.bytes, node->access.offset);
    else if (node->op == WJ_OP_TRANSLATE)
        (void)fprintf(file, " %s bytes=%u offset=%d", spaces[node->window.space],
                      node->window.bytes, node->window.first);
    else if (node->op != WJ_OP_FENCE && (node->imm || wj_op_kind_of(node->op) == WJ_KIND_LEAF))
        (void)fprintf(file, " #0x%" PRIx64, node->imm);
}

static void print_node(const wj_block *block, unsigned index, FILE *file) {
    const wj_node *node = &block->nodes[index];
    (void)fputs("  ", file);
    print_value(block, index, file);
    (void)fprintf(file, ":%u = %s", node->dwords, wj_op_name(node->op));
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++) {
        if (node->arg[a]) {
            (void)fputc(' ', file);
            print_value(block, node->arg[a], file);
        }
    }
    print_immediate(node, file);
    print_ordering(node, file);
    (void)fputc('\n', file);
}

void wj_block_print(const wj_block *block, FILE *file) {
    static const char *const exits[] = {
        [WJ_EXIT_JUMP] = "jump",         [WJ_EXIT_BRANCH] = "branch",
        [WJ_EXIT_INDIRECT] = "indirect", [WJ_EXIT_BARRIER] = "barrier",
        [WJ_EXIT_SLEEP] = "sleep",       [WJ_EXIT_END] = "end",
        [WJ_EXIT_HALT] = "halt",         [WJ_EXIT_TRAP] = "trap",
        [WJ_EXIT_ILLEGAL] = "illegal",   [WJ_EXIT_UNSUPPORTED] = "unsupported",
        [WJ_EXIT_UNMAPPED] = "unmapped",
    };
    for (unsigned i = 1; i < block->node_count; i++)
        print_node(block, i, file);
    (void)fprintf(file, "  %s", exits[block->exit.kind]);
    if (block->exit.value) {
        (void)fputc(' ', file);
        print_value(block, block->exit.value, file);
    }
    if (block->exit.kind == WJ_EXIT_JUMP || block->exit.kind == WJ_EXIT_BRANCH)
        (void)fprintf(file, " %+d", block->exit.target);
    (void)fputc('\n', file);
}
