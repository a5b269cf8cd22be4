// Which parts of an arena get huge pages. One takes 2 MiB at a first touch, which is ruinous for
// memory that is used here and there, and several times quicker for memory that is used throughout.
// So all starts with small pages, and gets huge ones where it is seen to be dense, and ahead of
// that.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define WJ_HUGE_PAGE_BYTES (UINT64_C(2) << 20)

// For one mapped file. Offsets are in that file. Not thread-safe.
typedef struct wj_huge_pages wj_huge_pages;

wj_huge_pages *wj_huge_pages_create(uint8_t *view, uint64_t size);
void wj_huge_pages_destroy(wj_huge_pages *pages);

// Density is taken to go on only as far as its block does.
void wj_huge_pages_add_block(wj_huge_pages *pages, uint64_t offset, uint64_t size);
void wj_huge_pages_remove_block(wj_huge_pages *pages, uint64_t offset, uint64_t size);

// For a range that is about to be written whole.
void wj_huge_pages_expect(wj_huge_pages *pages, uint64_t offset, uint64_t size);

// Looks for what has become dense. It costs one system call if little has been touched.
void wj_huge_pages_survey(wj_huge_pages *pages, int fd);
