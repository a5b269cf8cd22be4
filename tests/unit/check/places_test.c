// The loader and the journal are stand-ins, so that only the copy of the code object is real.
#include "check/journal.h"
#include "check/originals.h"
#include "check/places.h"
#include "object/loaded.h"
#include "util/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { BASE = 0x10000, OFFSET = 0x40, OBJECT_BYTES = 8192 };

static char *folder;
static char last_text[4096];

bool wj_code_object_at(wj_address_map *memory, uint64_t address, wj_region *loaded) {
    (void)memory;
    *loaded = (wj_region){.base = BASE, .size = OBJECT_BYTES};
    return address - BASE < OBJECT_BYTES;
}

bool wj_code_segment_at(wj_address_map *memory, uint64_t address, wj_region *code) {
    return wj_code_object_at(memory, address, code);
}

const char *wj_kernel_symbol(wj_address_map *memory, uint64_t descriptor) {
    (void)memory;
    (void)descriptor;
    return "kernel";
}

char *wj_kernel_name(const char *symbol) {
    return wj_copy_text(symbol);
}

void wj_name_code(wj_address_map *memory, uint64_t pc, char *name, size_t size) {
    (void)memory;
    (void)snprintf(name, size, "kernel+0x%x", (unsigned)(pc - BASE));
}

void *wj_read_original(const wj_region *loaded, size_t *size) {
    return wj_allocate(*size = loaded->size, 1);
}

const char *wj_run_folder(void) {
    return folder;
}

wj_text wj_journal_text(const char *text) {
    (void)snprintf(last_text, sizeof last_text, "%s", text);
    return 1;
}

wj_stack wj_journal_stack(const wj_stack_record *record) {
    return record->count;
}

static int make_folder(void **state) {
    (void)state;
    folder = wj_copy_text("/tmp/wavejit-places-XXXXXX");
    return !mkdtemp(folder);
}

// This fails if a partial copy was left.
static int remove_folder(void **state) {
    (void)state;
    int status = rmdir(folder);
    free(folder);
    return status;
}

static wj_code_place place_with_limit(rlim_t largest_file) {
    static wj_kernel_code kernel;
    kernel.version++;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){largest_file, usual.rlim_max}), 0);
    wj_code_place place = wj_gpu_place(&kernel, BASE + OFFSET);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(place.offset, OFFSET);
    return place;
}

static void a_place_names_the_saved_copy(void **state) {
    (void)state;
    assert_true(place_with_limit(OBJECT_BYTES).file);
    assert_int_equal(unlink(last_text), 0);
}

static void without_room_for_a_copy_it_names_the_symbol(void **state) {
    (void)state;
    wj_code_place place = place_with_limit(OBJECT_BYTES - 1);
    assert_false(place.file);
    assert_true(place.symbol);
    assert_string_equal(last_text, "kernel+0x40");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_place_names_the_saved_copy, make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(without_room_for_a_copy_it_names_the_symbol, make_folder,
                                        remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
