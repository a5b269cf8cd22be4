#include "driver/huge_pages.h"

#include "util/util.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 // Linux 6.1. Without it, what was touched first keeps its small pages.
#endif

#define SPAN WJ_HUGE_PAGE_BYTES
enum { PAGE_BYTES = 4096, PAGES_IN_SPAN = SPAN / PAGE_BYTES };
// A span is dense with this part of its pages, so a huge page multiplies its cost by no more.
enum { DENSE_PART = 8 };
// Spans ahead of a dense run, for each one in it. They cost nothing until they are touched.
enum { SPANS_AHEAD = 4 };
// A survey that finds nothing rests for this many times as long as it took.
enum { REST_FACTOR = 20 };

// The room of one huge page.
typedef struct {
    uint32_t first, end; // The spans that its block covers whole. Equal if it is not one of them.
    enum { SMALL, EXPECTED, DENSE } state;
} span;

struct wj_huge_pages {
    uint8_t *view;
    uint32_t count;
    uint64_t bytes_in_use; // At the last survey.
    uint64_t next_survey;
    span spans[];
};

wj_huge_pages *wj_huge_pages_create(uint8_t *view, uint64_t size) {
    wj_huge_pages *pages = wj_allocate(1, sizeof *pages + size / SPAN * sizeof(span));
    pages->view = view;
    pages->count = (uint32_t)(size / SPAN);
    return pages;
}

void wj_huge_pages_destroy(wj_huge_pages *pages) {
    free(pages);
}

static void advise(const wj_huge_pages *pages, uint64_t first, uint64_t end, int advice) {
    if (first < end)
        madvise(pages->view + first * SPAN, (end - first) * SPAN, advice);
}

void wj_huge_pages_add_block(wj_huge_pages *pages, uint64_t offset, uint64_t size) {
    uint32_t first = (uint32_t)(wj_round_up(offset, SPAN) / SPAN);
    uint32_t end = (uint32_t)((offset + size) / SPAN);
    for (uint32_t i = first; i < end; i++)
        pages->spans[i] = (span){first, end, SMALL};
}

void wj_huge_pages_remove_block(wj_huge_pages *pages, uint64_t offset, uint64_t size) {
    uint64_t first = offset / SPAN, end = wj_round_up(offset + size, SPAN) / SPAN;
    bool was_huge = false;
    for (uint64_t i = first; i < end; i++) {
        was_huge |= pages->spans[i].state != SMALL;
        pages->spans[i] = (span){0};
    }
    if (was_huge)
        advise(pages, first, end, MADV_NOHUGEPAGE);
    pages->bytes_in_use -= WJ_MIN(size, pages->bytes_in_use);
}

static void promote(wj_huge_pages *pages, uint64_t first, uint64_t end) {
    bool changes = false;
    for (uint64_t i = first; i < end; i++) {
        if (pages->spans[i].state == SMALL) {
            pages->spans[i].state = EXPECTED;
            changes = true;
        }
    }
    if (changes)
        advise(pages, first, end, MADV_HUGEPAGE);
}

void wj_huge_pages_expect(wj_huge_pages *pages, uint64_t offset, uint64_t size) {
    promote(pages, wj_round_up(offset, SPAN) / SPAN, (offset + size) / SPAN);
}

static unsigned count_pages(const wj_huge_pages *pages, uint64_t index) {
    unsigned char present[PAGES_IN_SPAN];
    unsigned count = 0;
    if (mincore(pages->view + index * SPAN, SPAN, present) == 0)
        for (unsigned i = 0; i < PAGES_IN_SPAN; i++)
            count += present[i] & 1;
    return count;
}

// Gives huge pages to the dense spans that have small ones, and marks them in `fresh`.
static bool find_dense(wj_huge_pages *pages, int fd, bool *fresh) {
    bool found = false;
    for (uint64_t i = 0; i < pages->count; i++) {
        if (pages->spans[i].state == DENSE)
            continue;
        off_t data = lseek(fd, (off_t)(i * SPAN), SEEK_DATA);
        if (data < 0 || (i = (uint64_t)data / SPAN) >= pages->count)
            break;
        span *self = &pages->spans[i];
        if (self->state == DENSE || count_pages(pages, i) < PAGES_IN_SPAN / DENSE_PART)
            continue;
        // A huge page looks dense however little of it is used, and is no reason for more.
        fresh[i] = self->state == SMALL;
        found |= fresh[i];
        promote(pages, i, i + 1);
        advise(pages, i, i + 1, MADV_COLLAPSE);
        self->state = DENSE;
    }
    return found;
}

// Expects more on each side of the dense run that holds a span. Returns the run's end.
static uint32_t expect_around(wj_huge_pages *pages, uint32_t index) {
    const span *spans = pages->spans;
    uint32_t first = index, end = index + 1, lowest = spans[index].first, limit = spans[index].end;
    if (lowest == limit)
        return end;
    while (first > lowest && spans[first - 1].state == DENSE)
        first--;
    while (end < limit && spans[end].state == DENSE)
        end++;
    uint64_t ahead = (uint64_t)(end - first) * SPANS_AHEAD;
    promote(pages, first - WJ_MIN(ahead, first - lowest), WJ_MIN(end + ahead, limit));
    return end;
}

void wj_huge_pages_survey(wj_huge_pages *pages, int fd) {
    struct stat status;
    uint64_t start = wj_now();
    if (start < pages->next_survey || fstat(fd, &status) < 0)
        return;
    uint64_t in_use = (uint64_t)status.st_blocks * 512;
    pages->bytes_in_use = WJ_MIN(pages->bytes_in_use, in_use);
    if (in_use < pages->bytes_in_use + SPAN / DENSE_PART)
        return;
    pages->bytes_in_use = in_use;
    bool *fresh = wj_allocate(pages->count, sizeof *fresh);
    if (find_dense(pages, fd, fresh))
        for (uint32_t i = 0; i < pages->count;)
            i = fresh[i] ? expect_around(pages, i) : i + 1;
    else
        pages->next_survey = start + (wj_now() - start) * REST_FACTOR;
    free(fresh);
}
