#include "report/table.h"

#include "report/escape.h"
#include "report/profile.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_KERNELS = 20, MOST_LINES = 10, WIDTH = 13 };

const wj_column wj_columns[] = {
    {"Instructions", .count = "instructions"},
    {"Active lanes", "active_lanes", .share_of = "lanes"},
    {"Global bytes", "global_read", .plus = "global_written"},
    {"Coalescing", "fewest_cache_lines", .share_of = "cache_lines"},
    {"LDS bytes", "lds_read", .plus = "lds_written"},
    {"Conflicts", .count = "bank_conflicts"},
    {"Scratch bytes", "scratch_read", .plus = "scratch_written"},
};

double wj_percent(json_object *part, const char *part_key, json_object *whole, const char *key) {
    uint64_t all = wj_json_number(whole, key);
    return all ? 100.0 * (double)wj_json_number(part, part_key) / (double)all : 0;
}

void wj_format_cell(json_object *row, const wj_column *column, char text[WJ_CELL_TEXT]) {
    uint64_t sum =
        wj_json_number(row, column->count) + (column->plus ? wj_json_number(row, column->plus) : 0);
    if (column->share_of && wj_json_number(row, column->share_of))
        (void)snprintf(text, WJ_CELL_TEXT, "%.1f%%",
                       wj_percent(row, column->count, row, column->share_of));
    else
        (void)snprintf(text, WJ_CELL_TEXT, sum ? "%" PRIu64 : "-", sum);
}

static void print_cells(json_object *row) {
    for (unsigned i = 0; i < WJ_COLUMNS; i++) {
        char text[WJ_CELL_TEXT];
        wj_format_cell(row, &wj_columns[i], text);
        fprintf(stderr, " %*s", WIDTH, text);
    }
    fputs("  ", stderr);
}

static void print_line(json_object *line) {
    print_cells(line);
    const char *file = wj_json_text(line, "file"), *slash = file ? strrchr(file, '/') : NULL;
    wj_put_escaped(stderr,
                   slash  ? slash + 1
                   : file ? file
                          : wj_json_text(line, "symbol"),
                   WJ_FOR_TERMINAL);
    fprintf(stderr, "%s%s\n", file ? ":" : "", file ? wj_json_text(line, "line") : "");
}

static void print_mix(json_object *kernel) {
    const char *before = "  ";
#define X(name, title)                                                                             \
    if (wj_json_number(kernel, #name)) {                                                           \
        fprintf(stderr, "%s%s %.1f%%", before, title,                                              \
                wj_percent(kernel, #name, kernel, "instructions"));                                \
        before = ", ";                                                                             \
    }
    WJ_INSTRUCTION_MIX(X)
#undef X
    fputs("\n", stderr);
}

static void print_kernel(json_object *kernel) {
    fputs("\n", stderr);
    wj_put_escaped(stderr, wj_json_text(kernel, "kernel"), WJ_FOR_TERMINAL);
    fprintf(stderr, "\n  %s launch%s, %s work-items\n", wj_json_text(kernel, "launches"),
            wj_json_number(kernel, "launches") == 1 ? "" : "es",
            wj_json_text(kernel, "work_items"));
    print_mix(kernel);
    for (unsigned i = 0; i < WJ_COLUMNS; i++)
        fprintf(stderr, " %*s", WIDTH, wj_columns[i].heading);
    fputs("\n", stderr);
    print_cells(kernel);
    fputs("in all\n", stderr);
    WJ_FOR_ELEMENTS (line, kernel, "lines")
        if (line_index < MOST_LINES)
            print_line(line);
}

void wj_print_profile(json_object *report) {
    size_t count = json_object_array_length(json_object_object_get(report, "profile"));
    fprintf(stderr, "wavejit: profile of %zu kernel%s%s\n", count, count == 1 ? "" : "s",
            count > MOST_KERNELS ? ", of which these did most" : "");
    WJ_FOR_ELEMENTS (kernel, report, "profile")
        if (kernel_index < MOST_KERNELS)
            print_kernel(kernel);
    fflush(stderr);
}
