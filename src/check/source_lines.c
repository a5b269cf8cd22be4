#include "check/source_lines.h"

#include "check/originals.h"
#include "object/elf.h"
#include "object/loaded.h"
#include "object/modules.h"
#include "util/installation.h"
#include "util/memo.h"
#include "util/pattern.h"
#include "util/spawn.h"
#include "util/util.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

typedef struct {
    char *bytes; // A zero follows them. NULL if there are none.
    size_t size;
} answer;

static answer converse(int socket, const uint8_t *bytes, size_t size) {
    const struct timeval patience = {.tv_sec = WJ_ANSWER_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    answer all = {0};
    for (ssize_t sent; size; size -= (size_t)sent, bytes += sent)
        if ((sent = send(socket, bytes, size, MSG_NOSIGNAL)) <= 0)
            return all;
    shutdown(socket, SHUT_WR);
    char piece[4096];
    for (ssize_t got; (got = recv(socket, piece, sizeof piece, MSG_WAITALL)) > 0;) {
        all.bytes = wj_reallocate(all.bytes, all.size + (size_t)got + 1, 1);
        memcpy(all.bytes + all.size, piece, (size_t)got);
        all.bytes[all.size += (size_t)got] = '\0';
    }
    return all;
}

static answer ask_command(char *question, uint64_t number, const char *line, wj_bytes input) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return (answer){0};
    char *arguments[] = {wj_format("%s/bin/wavejit", wj_installation()), question,
                         wj_format("%llu", (unsigned long long)number), (char *)line, NULL};
    int error = wj_spawn(arguments, ends[1], false);
    close(ends[1]);
    answer given = error ? (answer){0} : converse(ends[0], input.data, input.size);
    close(ends[0]);
    free(arguments[0]);
    free(arguments[2]);
    return given;
}

char *wj_source_lines(wj_address_map *memory, uint64_t pc, const wj_lane_record *lane) {
    wj_region loaded;
    size_t size, before = lane ? lane->record.size : 0;
    uint8_t *bytes =
        wj_code_object_at(memory, pc, &loaded) ? wj_read_original(&loaded, &size) : NULL;
    if (!bytes)
        return NULL;
    if (lane) {
        bytes = wj_reallocate(bytes, before + size, 1);
        memmove(bytes + before, bytes, size);
        memcpy(bytes, lane, before);
    }
    char *lines =
        ask_command(WJ_LOCATE_ARGUMENT, pc - loaded.base, NULL, (wj_bytes){bytes, before + size})
            .bytes;
    free(bytes);
    return lines;
}

static bool section_has(const wj_region *loaded, const char *section, const char *text) {
    size_t size;
    void *bytes = wj_read_original_section(loaded, section, &size);
    bool has = bytes && memmem(bytes, size, text, strlen(text));
    free(bytes);
    return has;
}

static answer ask_about(const wj_region *loaded, char *question, wj_target target,
                        const char *line) {
    size_t size;
    void *bytes = wj_read_original(loaded, &size);
    answer given =
        bytes ? ask_command(question, target, line, (wj_bytes){bytes, size}) : (answer){0};
    free(bytes);
    return given;
}

// Line tables may be vast, and come with no types. These are how some abbreviations start.
#define ARRAY_ABBREVIATION "\x01\x01\x49"     // DW_TAG_array_type, with children; DW_AT_type
#define BASE_TYPE_ABBREVIATION "\x3e\x0b\x0b" // Its DW_AT_encoding in a byte; DW_AT_byte_size

static bool describes_variables(const wj_region *loaded) {
    static wj_memo objects;
    wj_memo_key key = {loaded->base, loaded->size, ((const Elf64_Ehdr *)loaded->host)->e_shoff};
    const char *known = wj_memo_find(&objects, key);
    if (known)
        return *known;
    bool has = section_has(loaded, ".debug_abbrev", BASE_TYPE_ABBREVIATION);
    return *(const char *)wj_memo_add(&objects, key, has ? "yes" : "");
}

bool wj_has_variables(const wj_kernel_code *kernel) {
    static wj_memo kernels;
    wj_memo_key key = {kernel->entry, kernel->version, 0};
    const char *known = wj_memo_find(&kernels, key);
    wj_region loaded;
    if (known)
        return *known;
    bool has =
        wj_code_object_at(kernel->memory, kernel->entry, &loaded) && describes_variables(&loaded);
    return *(const char *)wj_memo_add(&kernels, key, has ? "yes" : "");
}

wj_line_point *wj_points_of_line(const wj_region *loaded, wj_target target, const char *line,
                                 size_t *count) {
    const char *name = strrchr(line, '/') ? strrchr(line, '/') + 1 : line;
    char *file = wj_format("%.*s", (int)(strrchr(name, ':') - name), name);
    answer given = {0};
    if (section_has(loaded, ".debug_line_str", file) || section_has(loaded, ".debug_line", file))
        given = ask_about(loaded, WJ_POINTS_ARGUMENT, target, line);
    free(file);
    *count = given.size / sizeof(wj_line_point);
    return (wj_line_point *)given.bytes;
}

bool wj_has_call_at(const wj_host_stack *stack, const char *line) {
    char *calls = wj_copy_text("");
    for (void *const *frame = stack->frames; *frame; frame++) {
        const char *call = (const char *)*frame - 1;
        char path[PATH_MAX], *earlier = calls;
        wj_host_module module;
        if (!wj_host_module_at(call, &module) ||
            wj_matches_any(WJ_RUNTIME_LIBRARIES, module.path) ||
            !realpath(*module.path ? module.path : "/proc/self/exe", path))
            continue;
        calls = wj_format("%s%zu %s\n", earlier, (uintptr_t)call - module.bias, path);
        free(earlier);
    }
    answer given = {0};
    if (*calls)
        given =
            ask_command(WJ_CALLS_ARGUMENT, 0, line, (wj_bytes){(uint8_t *)calls, strlen(calls)});
    free(calls);
    free(given.bytes);
    return given.size;
}

wj_subscript_record *wj_subscripts_in(const wj_region *loaded, wj_target target, size_t *count) {
    answer given = {0};
    if (section_has(loaded, ".debug_abbrev", ARRAY_ABBREVIATION))
        given = ask_about(loaded, WJ_SUBSCRIPTS_ARGUMENT, target, NULL);
    *count = given.size / sizeof(wj_subscript_record);
    return (wj_subscript_record *)given.bytes;
}
