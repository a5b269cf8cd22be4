#include "ir/validate.h"

#include "blocks.h"
#include "ir/prune.h"
#include "util/assert.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __has_feature
_Static_assert(WJ_ASSERTS || !__has_feature(address_sanitizer), "the sanitizers' build asserts");
#endif

enum {
    SCALAR = 1,
    ADDRESS,
    VECTOR,
    ONE,
    TRUTH,
    TEST,
    SUM,
    BEGIN,
    RARE,
    END,
    HALF,
    LOAD,
    STORE,
    ATOMIC,
    SCALAR_LOAD,
    SET_VECTOR,
    SET_SCALAR,
    TABLE,
    BOTH,
    NODES,
    EXIT = WJ_NONE,
};

#define IN_LDS .access = {.space = WJ_SPACE_LDS, .bytes = 4}
static const wj_node sound[NODES] = {
    [WJ_NONE] = {.op = WJ_OP_CONSTANT, .uniform = true},
    [SCALAR] = {.op = WJ_OP_GET_SCALAR, .dwords = 1, .uniform = true},
    [ADDRESS] = {.op = WJ_OP_PC, .dwords = 2, .uniform = true},
    [VECTOR] = {.op = WJ_OP_GET_VECTOR, .dwords = 1},
    [ONE] = {.op = WJ_OP_CONSTANT, .imm = 1, .dwords = 1, .uniform = true},
    [TRUTH] = {.op = WJ_OP_COMPARE, .imm = WJ_LESS, .arg = {SCALAR, ONE}, .uniform = true},
    [TEST] = {.op = WJ_OP_COMPARE, .imm = WJ_LESS, .arg = {VECTOR, ONE}},
    [SUM] = {.op = WJ_OP_ADD, .arg = {VECTOR, SCALAR}, .dwords = 1},
    [BEGIN] = {.op = WJ_OP_RARE_BEGIN, .arg = {TEST}},
    [RARE] = {.op = WJ_OP_FSQRT, .arg = {SUM}, .dwords = 1},
    [END] = {.op = WJ_OP_RARE_END, .arg = {BEGIN, RARE, SUM}, .dwords = 1},
    [HALF] = {.op = WJ_OP_PART, .imm = 1, .arg = {ADDRESS}, .dwords = 1, .uniform = true},
    [LOAD] = {.op = WJ_OP_LOAD, IN_LDS, .arg = {TEST, SUM}, .dwords = 1},
    [STORE] = {.op = WJ_OP_STORE, IN_LDS, .arg = {TEST, SUM, [WJ_ARG_DATA] = END}},
    [ATOMIC] = {.op = WJ_OP_ATOMIC, IN_LDS, .arg = {TEST, SUM, [WJ_ARG_DATA] = END}, .dwords = 1},
    [SCALAR_LOAD] = {.op = WJ_OP_LOAD,
                     .access.bytes = 4,
                     .arg[WJ_ARG_BASE] = ADDRESS,
                     .dwords = 1,
                     .uniform = true},
    [SET_VECTOR] = {.op = WJ_OP_SET_VECTOR, .arg = {LOAD, TEST}},
    [SET_SCALAR] = {.op = WJ_OP_SET_SCALAR, .arg = {ADDRESS}},
    [TABLE] = {.op = WJ_OP_LANE_CONSTANT, .dwords = 1},
    [BOTH] = {.op = WJ_OP_PACK, .arg = {VECTOR, ADDRESS}, .dwords = 3},
};

static wj_node n[NODES];
static wj_block block;

static void mend(void) {
    static wj_lane_table table;
    memcpy(n, sound, sizeof n);
    block = (wj_block){n, &table, NODES, 1, 64, 4, {.kind = WJ_EXIT_BRANCH, .value = TRUTH}};
}

static void expect_problem(const char *change, wj_value node, const char *words) {
    wj_problem found = wj_block_problem(&block);
    if (!found.text || found.node != node || !strstr(found.text, words))
        fail_msg("after %s, node %u has: %s", change, found.node, found.text ? found.text : "none");
}

#define BREAK(change, node, words) (mend(), (change), expect_problem(#change, node, words))

static void a_sound_block_passes(void **state) {
    (void)state;
    mend();
    assert_null(wj_block_problem(&block).text);
    assert_null(wj_block_problem(&(wj_block){.lanes = 32}).text);
}

static void every_operation_is_known(void **state) {
    (void)state;
    for (unsigned op = 0; op < WJ_OP_COUNT; op++) {
        mend();
        n[BOTH] = (wj_node){.op = op, .arg = {BOTH}};
        expect_problem(wj_op_name(op), BOTH, "does not come before");
    }
    BREAK(n[SUM].op = WJ_OP_COUNT, SUM, "no such operation");
}

static void arguments(void **state) {
    (void)state;
    BREAK(n[SUM].arg[0] = SUM, SUM, "does not come before");
    BREAK(n[SUM].arg[WJ_MAX_ARGUMENTS - 1] = UINT16_MAX, SUM, "does not come before");
    BREAK(n[SUM].arg[1] = WJ_NONE, SUM, "missing");
    BREAK(n[SUM].arg[2] = ONE, SUM, "too many");
    BREAK(n[SET_VECTOR].arg[1] = STORE, SET_VECTOR, "has no value");
}

static void widths(void **state) {
    (void)state;
    BREAK(n[SUM].arg[1] = ADDRESS, SUM, "argument has the wrong width");
    BREAK(n[SUM].arg[0] = TEST, SUM, "argument has the wrong width");
    BREAK(n[SET_VECTOR].arg[1] = ONE, SET_VECTOR, "argument has the wrong width");
    BREAK(n[SUM].dwords = 2, SUM, "value has the wrong width");
    BREAK(n[STORE].dwords = 1, STORE, "value has the wrong width");
    BREAK(n[BOTH].dwords = 2, BOTH, "value has the wrong width");
    BREAK((n[BOTH] = (wj_node){.op = WJ_OP_LANE_BIT, .arg = {ONE}}), BOTH, "wrong width");
    BREAK((n[BOTH] = (wj_node){.op = WJ_OP_LINEAR, .arg = {ADDRESS}, .dwords = 1}), BOTH, "width");
}

static void uniformity(void **state) {
    (void)state;
    BREAK(n[SUM].uniform = true, SUM, "uniformity");
    BREAK(n[TRUTH].uniform = false, TRUTH, "uniformity");
    BREAK(n[VECTOR].uniform = true, VECTOR, "uniformity");
    BREAK(n[SCALAR].uniform = false, SCALAR, "uniformity");
    BREAK(n[SET_SCALAR].arg[0] = SUM, SET_SCALAR, "must be uniform");
}

static void immediates(void **state) {
    (void)state;
    BREAK(n[SCALAR].imm = WJ_SCALAR_REGISTERS, SCALAR, "registers");
    BREAK(n[VECTOR].imm = UINT64_MAX, VECTOR, "registers");
    BREAK(n[SET_SCALAR].imm = WJ_SCALAR_REGISTERS - 1, SET_SCALAR, "registers");
    BREAK(n[SET_VECTOR].imm = WJ_VECTOR_REGISTERS, SET_VECTOR, "registers");
    BREAK(n[ONE].imm = UINT64_C(1) << 32, ONE, "immediate");
    BREAK(n[ONE].dwords = 0, ONE, "immediate");
    BREAK(n[HALF].imm = 2, HALF, "immediate");
    BREAK(n[TABLE].imm = 1, TABLE, "immediate");
    BREAK(n[TEST].imm = 16, TEST, "immediate");
    BREAK(n[RARE].imm = WJ_ROUND_ZERO + 1, RARE, "immediate");
}

static void brackets(void **state) {
    (void)state;
    BREAK(n[STORE].arg[WJ_ARG_DATA] = RARE, STORE, "has ended");
    BREAK(n[STORE].arg[WJ_ARG_MASK] = BEGIN, STORE, "has ended");
    BREAK(n[END].arg[0] = TEST, END, "open bracket");
    BREAK(n[END].arg[2] = RARE, END, "not older");
    BREAK(n[RARE] = sound[BEGIN], RARE, "cannot stand");
    BREAK(n[RARE] = sound[LOAD], RARE, "cannot stand");
    BREAK(block.node_count = END, EXIT, "left open");
}

static void accesses(void **state) {
    (void)state;
    BREAK(n[LOAD].access.space = WJ_SPACE_IMAGE + 1, LOAD, "no such space");
    BREAK(n[LOAD].access.space = WJ_SPACE_FLAT, LOAD, "wrong width");
    BREAK(n[LOAD].access.space = WJ_SPACE_BUFFER, LOAD, "missing");
    BREAK(n[LOAD].access.scope = WJ_AT_AGENT, LOAD, "wider than its memory");
    BREAK(n[STORE].access.flags = WJ_ACCESS_COHERENT, STORE, "only a load can poll");
    BREAK((n[BOTH] = (wj_node){.op = WJ_OP_FENCE}), BOTH, "needs an order");
    BREAK((n[BOTH] = (wj_node){.op = WJ_OP_FENCE, .fence = {WJ_RELEASE, 4, false}}), BOTH,
          "a scope");
    BREAK(n[LOAD].access.bytes = 3, LOAD, "whole dwords");
    BREAK(n[LOAD].access.bytes = 8, LOAD, "not as wide");
    BREAK(n[LOAD].arg[WJ_ARG_MASK] = WJ_NONE, LOAD, "missing");
    BREAK(n[LOAD].arg[WJ_ARG_BASE] = ADDRESS, LOAD, "too many");
    BREAK(n[LOAD].arg[WJ_ARG_DATA] = SUM, LOAD, "too many");
    BREAK(n[STORE].access.bytes = 8, STORE, "narrower");
    BREAK(n[STORE].arg[WJ_ARG_DATA] = WJ_NONE, STORE, "missing");
    BREAK(n[STORE].access.flags = WJ_ACCESS_DIRECT, STORE, "too many");
    BREAK(n[ATOMIC].access.atomic = UINT8_MAX, ATOMIC, "no such atomic");
    BREAK(n[SCALAR_LOAD].arg[WJ_ARG_ADDRESS] = SUM, SCALAR_LOAD, "BASE alone");
    BREAK(n[SCALAR_LOAD].arg[WJ_ARG_BASE] = WJ_NONE, SCALAR_LOAD, "no address");
    BREAK(
        (n[SCALAR_LOAD].access = (wj_access){WJ_SPACE_FLAT, .bytes = 4, .flags = WJ_ACCESS_DIRECT}),
        SCALAR_LOAD, "know its memory");
}

static void exits(void **state) {
    (void)state;
    BREAK(block.lanes = 16, EXIT, "lanes");
    BREAK(block.node_count = UINT16_MAX + 1, EXIT, "nodes");
    BREAK(block.exit.kind = WJ_EXIT_UNMAPPED + 1, EXIT, "no such exit");
    BREAK(block.exit.kind = WJ_EXIT_END, EXIT, "only a branch");
    BREAK(block.exit.value = WJ_NONE, EXIT, "only a branch");
    BREAK(block.exit.value = NODES, EXIT, "does not exist");
    BREAK(block.exit.value = RARE, EXIT, "does not exist");
    BREAK(block.exit.value = TEST, EXIT, "uniform condition");
    BREAK(block.exit.value = ADDRESS, EXIT, "uniform condition");
    BREAK(block.exit.kind = WJ_EXIT_INDIRECT, EXIT, "or address");
    BREAK((block.bytes = 0, block.exit.value = ONE), EXIT, "or address");
}

// The compiler process runs it on what another process sent.
static void damaged_bytes_are_read_safely(void **state) {
    (void)state;
    enum { TRIES = 20000 };
    uint64_t seed = 1;
    unsigned refused = 0;
    for (unsigned i = 0; i < TRIES; i++) {
        mend();
        for (unsigned bytes = 0; bytes < 3; bytes++) {
            uint32_t at = next_random(&seed) % sizeof n;
            ((uint8_t *)n)[at] = (uint8_t)next_random(&seed);
        }
        refused += wj_block_problem(&block).text != NULL;
    }
    assert_in_range(refused, TRIES * 9 / 10, TRIES);
}

static bool aborts(void (*action)(void)) {
    pid_t child = fork();
    if (!child) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        action();
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

static void finish_a_broken_block(void) {
    wj_builder *ir = wj_ir_begin(64);
    wj_ir_append(ir, (wj_node){.op = WJ_OP_ADD});
    finish(ir);
}

static void prune_a_broken_block(void) {
    wj_builder *ir = wj_ir_begin(64);
    wj_ir_set_scalar(ir, 0, wj_ir_pc(ir, 0));
    block = finish(ir);
    block.nodes[1].uniform = false;
    wj_prune(&block, NULL);
}

static void assert_what_is_false(void) {
    WJ_ASSERT(getpid() < 0);
}

static void only_builds_that_assert_stop(void **state) {
    (void)state;
    assert_int_equal(aborts(finish_a_broken_block), WJ_ASSERTS);
    assert_int_equal(aborts(prune_a_broken_block), WJ_ASSERTS);
    assert_int_equal(aborts(assert_what_is_false), WJ_ASSERTS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_block_passes),
        cmocka_unit_test(every_operation_is_known),
        cmocka_unit_test(arguments),
        cmocka_unit_test(widths),
        cmocka_unit_test(uniformity),
        cmocka_unit_test(immediates),
        cmocka_unit_test(brackets),
        cmocka_unit_test(accesses),
        cmocka_unit_test(exits),
        cmocka_unit_test(damaged_bytes_are_read_safely),
        cmocka_unit_test(only_builds_that_assert_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
