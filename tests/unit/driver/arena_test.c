#include "driver/arena.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE = 4096 };

// Arenas last as long as the process.
static wj_arenas arenas = {.folder = -1};

static void blocks_are_zeroed_disjoint_and_rejoined(void **state) {
    (void)state;
    enum { SLOTS = 64 };
    wj_arena_block blocks[SLOTS] = {0};
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        wj_arena_block *block = &blocks[rand_r(&seed) % SLOTS];
        if (block->size)
            wj_arenas_release(&arenas, block);
        assert_true(wj_arenas_allocate(&arenas, (1 + rand_r(&seed) % 1024) * PAGE, block));
        assert_int_equal(block->host[0] | block->host[block->size - 1], 0);
        block->host[0] = block->host[block->size - 1] = 1;
        for (const wj_arena_block *other = blocks; other < blocks + SLOTS; other++)
            assert_true(other == block || other->offset + other->size <= block->offset ||
                        block->offset + block->size <= other->offset);
    }
    for (int i = 0; i < SLOTS; i++)
        wj_arenas_release(&arenas, &blocks[i]);
    wj_arena_block whole;
    assert_true(wj_arenas_allocate(&arenas, 1 << 30, &whole));
    assert_int_equal(whole.fd, blocks[0].fd);
    wj_arenas_release(&arenas, &whole);
}

static void a_huge_block_is_sparse_and_shareable(void **state) {
    (void)state;
    wj_arena_block block;
    assert_true(wj_arenas_allocate(&arenas, UINT64_C(192) << 30, &block));
    block.host[block.size - 1] = 'x';
    char byte = 0;
    assert_int_equal(pread(*block.fd, &byte, 1, block.offset + block.size - 1), 1);
    assert_int_equal(byte, 'x');
    struct stat status;
    assert_int_equal(fstat(*block.fd, &status), 0);
    assert_in_range(status.st_blocks * 512, PAGE, 2 << 20);
    wj_arenas_release(&arenas, &block);
    assert_int_equal(fstat(*block.fd, &status), 0);
    assert_int_equal(status.st_blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_zeroed_disjoint_and_rejoined),
        cmocka_unit_test(a_huge_block_is_sparse_and_shareable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
