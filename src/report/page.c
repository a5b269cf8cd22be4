#include "report/page.h"

#include "report/describe.h"
#include "report/escape.h"
#include "report/profile.h"
#include "report/table.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CONTEXT_LINES = 2, LONGEST_LINE = 240, TAB_WIDTH = 4, MOST_UNNAMED_ROWS = 40 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width'>\n<title>wavejit profile</title>\n<style>\n"
    ":root{color-scheme:light dark}\n"
    "body{font:14px system-ui,sans-serif;margin:2em auto;max-width:120em;padding:0 1em}\n"
    "h2{font:600 16px monospace;margin-top:2.5em;overflow-wrap:anywhere}\n"
    "table{border-collapse:collapse;width:100%;margin-top:1em;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:1px 6px;text-align:right;white-space:nowrap}\n"
    "th{border-bottom:1px solid #8888;white-space:normal}tr:hover td{background-color:#8882}\n"
    ".text{text-align:left;font-family:monospace;white-space:pre-wrap;overflow-wrap:anywhere;"
    "width:100%}\n"
    ".file td{font-weight:600;padding-top:1em}.number,.idle{color:#888}\n"
    ".missed td{background-color:#d55e0033}\n"
    ".bar{display:flex;height:12px;width:8em}.wide .bar{width:100%;height:22px}\n"
    ".key{display:inline-block;width:.8em;height:.8em;margin-right:.3em}\n"
    ".legend>span{margin-right:1.5em;white-space:nowrap}\n"
    ".vector{background:#0072b2}.matrix{background:#cc79a7}.scalar{background:#56b4e9}\n"
    ".control{background:#999}.memory{background:#d55e00}.scalar_memory{background:#e69f00}\n"
    ".lds{background:#009e73}\n</style>\n<h1>wavejit profile</h1>\n"
    "<p>These are exact counts, and not times. An instruction counts once for each wave.</p>\n";

static const struct {
    const char *key, *title;
} classes[] = {
#define X(name, title) {#name, title},
    WJ_INSTRUCTION_MIX(X)
#undef X
};

// A full bar stands for the instructions of `scale`.
static void put_bar(FILE *page, json_object *row, json_object *scale) {
    fputs("<div class=bar>", page);
    for (size_t i = 0; i < WJ_COUNT(classes); i++)
        if (wj_json_number(row, classes[i].key))
            fprintf(page, "<span class=%s style='width:%.2f%%' title='%s: %s'></span>",
                    classes[i].key, wj_percent(row, classes[i].key, scale, "instructions"),
                    classes[i].title, wj_json_text(row, classes[i].key));
    fputs("</div>", page);
}

// With the shares of a kernel, unless that is NULL.
static void put_legend(FILE *page, json_object *kernel) {
    fputs("<p class=legend>", page);
    for (size_t i = 0; i < WJ_COUNT(classes); i++) {
        if (kernel && !wj_json_number(kernel, classes[i].key))
            continue;
        fprintf(page, "<span><span class='key %s'></span>%s", classes[i].key, classes[i].title);
        if (kernel)
            fprintf(page, " %.1f%%", wj_percent(kernel, classes[i].key, kernel, "instructions"));
        fputs("</span> ", page);
    }
    fputs("</p>\n", page);
}

static void begin_table(FILE *page, const char *number, const char *text) {
    fputs("<table><tr><th>", page);
    for (unsigned i = 0; i < WJ_COLUMNS; i++)
        fprintf(page, "<th>%s", wj_columns[i].heading);
    fprintf(page, "<th>%s<th class=text>%s\n", number, text);
}

static void begin_row(FILE *page, json_object *row, json_object *scale, const char *number) {
    fputs("<tr><td>", page);
    put_bar(page, row, scale);
    for (unsigned i = 0; i < WJ_COLUMNS; i++) {
        char text[WJ_CELL_TEXT];
        wj_format_cell(row, &wj_columns[i], text);
        fprintf(page, "<td>%s", *text == '-' ? "" : text);
    }
    fprintf(page, "<td class=number>%s<td class=text>", number);
}

// Only lines near those that ran are shown, and only from ordinary files.
typedef struct {
    const char *path;
    FILE *file;
    uint64_t next; // The number of the line that comes next.
} source;

static bool read_line(source *from, char text[LONGEST_LINE]) {
    size_t length = 0;
    int next = EOF;
    while (from->file && (next = getc(from->file)) != EOF && next != '\n')
        for (int i = 0; i < (next == '\t' ? TAB_WIDTH : next != '\r'); i++)
            if (length < LONGEST_LINE - 1)
                text[length++] = (char)(next == '\t' ? ' ' : next);
    text[length] = '\0';
    from->next++;
    return length || next != EOF;
}

// Passes over the lines before `first`, and shows those before `end`.
static void put_context(FILE *page, source *from, uint64_t first, uint64_t end) {
    char text[LONGEST_LINE];
    while (from->next < end && read_line(from, text)) {
        if (from->next <= first)
            continue;
        fprintf(page, "<tr class=idle><td colspan=%d><td>%llu<td class=text>", WJ_COLUMNS + 1,
                (unsigned long long)from->next - 1);
        wj_put_escaped(page, text, WJ_FOR_HTML);
        fputs("\n", page);
    }
}

static void change_source(FILE *page, source *from, const char *path) {
    if (from->file)
        fclose(from->file);
    *from = (source){path, path ? wj_open_source(path) : NULL, 1};
    if (!path)
        return;
    fprintf(page, "<tr class=file><td colspan=%d><td class=text>", WJ_COLUMNS + 2);
    wj_put_escaped(page, path, WJ_FOR_HTML);
    fputs(from->file ? "\n" : " (cannot be read)\n", page);
}

static bool is_in(json_object *line, const char *path) {
    return path && wj_json_text(line, "file") && strcmp(wj_json_text(line, "file"), path) == 0;
}

static void put_source_line(FILE *page, source *from, json_object *line, json_object *next,
                            json_object *scale) {
    uint64_t number = wj_json_number(line, "line"), end = number + CONTEXT_LINES + 1;
    char text[LONGEST_LINE] = "(code that the compiler gives no line)";
    if (!is_in(line, from->path))
        change_source(page, from, wj_json_text(line, "file"));
    put_context(page, from, WJ_MAX(number, CONTEXT_LINES) - CONTEXT_LINES, number);
    if (number)
        read_line(from, text);
    begin_row(page, line, scale, number ? wj_json_text(line, "line") : "");
    wj_put_escaped(page, text, WJ_FOR_HTML);
    fputs("\n", page);
    if (number)
        put_context(page, from, 0,
                    is_in(next, from->path) ? WJ_MIN(end, wj_json_number(next, "line")) : end);
}

static int by_place(const void *left, const void *right) {
    json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    int order = strcmp(wj_json_text(a, "file"), wj_json_text(b, "file"));
    return order ? order : wj_json_number(a, "line") < wj_json_number(b, "line") ? -1 : 1;
}

static void put_lines(FILE *page, json_object *kernel) {
    json_object *scale = wj_json_element(kernel, "lines", 0), *named = wj_json_array();
    unsigned unnamed = 0;
    begin_table(page, "Line", "Source");
    WJ_FOR_ELEMENTS (line, kernel, "lines") {
        if (wj_json_text(line, "file")) {
            wj_json_add(named, NULL, json_object_get(line));
        } else if (unnamed++ < MOST_UNNAMED_ROWS) {
            begin_row(page, line, scale, "");
            wj_put_escaped(page, wj_json_text(line, "symbol"), WJ_FOR_HTML);
            fputs("\n", page);
        }
    }
    json_object_array_sort(named, by_place);
    source from = {0};
    for (size_t i = 0; i < json_object_array_length(named); i++)
        put_source_line(page, &from, json_object_array_get_idx(named, i),
                        json_object_array_get_idx(named, i + 1), scale);
    change_source(page, &from, NULL);
    json_object_put(named);
    fputs("</table>\n", page);
    if (unnamed)
        fputs("<p>Code that was built without -g is shown by its busiest instructions.</p>\n",
              page);
}

static void put_title(FILE *page, json_object *kernel) {
    wj_put_escaped(page, wj_json_text(kernel, "kernel"), WJ_FOR_HTML);
    if (wj_is_runtime_kernel(wj_json_text(kernel, "kernel")))
        fputs(" <span class=idle>(the runtime's copy or fill)</span>", page);
}

static void put_kernel(FILE *page, json_object *kernel, size_t index) {
    fprintf(page, "<h2 id=k%zu>", index);
    put_title(page, kernel);
    fputs("</h2>\n<div class=wide>", page);
    put_bar(page, kernel, kernel);
    fputs("</div>\n", page);
    put_legend(page, kernel);
    put_lines(page, kernel);
}

static void put_missed_lines(FILE *page, const char *path, json_object *lines) {
    source from = {0};
    uint64_t last = 0;
    json_object_iter each;
    json_object_object_foreachC(lines, each) if (!json_object_get_uint64(each.val)) last =
        WJ_MAX(last, strtoull(each.key, NULL, 10));
    for (uint64_t number = 1; number <= last; number++) {
        char key[24], text[LONGEST_LINE];
        (void)snprintf(key, sizeof key, "%" PRIu64, number);
        if (!json_object_object_get(lines, key) || wj_json_number(lines, key))
            continue;
        if (!from.path)
            change_source(page, &from, path);
        put_context(page, &from, number - 1, number);
        read_line(&from, text);
        fprintf(page, "<tr class=missed><td colspan=%d>never ran<td>%s<td class=text>",
                WJ_COLUMNS + 1, key);
        wj_put_escaped(page, text, WJ_FOR_HTML);
        fputs("\n", page);
    }
    change_source(page, &from, NULL);
}

static void put_missed(FILE *page, json_object *coverage) {
    if (!json_object_object_length(coverage))
        return;
    fputs("<h2 id=missed>Lines that never ran</h2>\n<table>", page);
    json_object_iter each;
    json_object_object_foreachC(coverage, each)
        put_missed_lines(page, each.key, json_object_object_get(each.val, "lines"));
    fputs("</table>\n", page);
}

static void put_kernels(FILE *page, json_object *report, bool of_runtime) {
    WJ_FOR_ELEMENTS (kernel, report, "profile")
        if (wj_is_runtime_kernel(wj_json_text(kernel, "kernel")) == of_runtime)
            put_kernel(page, kernel, kernel_index);
}

void wj_write_page(FILE *page, json_object *report, json_object *coverage) {
    fputs(head, page);
    put_legend(page, NULL);
    begin_table(page, "Launches", "Kernel");
    json_object *busiest = NULL;
    WJ_FOR_ELEMENTS (kernel, report, "profile")
        if (wj_json_number(kernel, "instructions") > wj_json_number(busiest, "instructions"))
            busiest = kernel;
    WJ_FOR_ELEMENTS (kernel, report, "profile") {
        begin_row(page, kernel, busiest, wj_json_text(kernel, "launches"));
        fprintf(page, "<a href='#k%zu'>", kernel_index);
        put_title(page, kernel);
        fputs("</a>\n", page);
    }
    fputs("</table>\n", page);
    put_kernels(page, report, false);
    put_missed(page, coverage);
    put_kernels(page, report, true);
    fputs("</html>\n", page);
}
