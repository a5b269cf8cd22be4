#include "check/source_lines.h"

#include "check/originals.h"
#include "object/elf.h"
#include "object/loaded.h"
#include "util/installation.h"
#include "util/spawn.h"
#include "util/util.h"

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

static answer ask_command(char *question, uint64_t number, const void *bytes, size_t size) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return (answer){0};
    char *arguments[] = {wj_format("%s/bin/wavejit", wj_installation()), question,
                         wj_format("%llu", (unsigned long long)number), NULL};
    int error = wj_spawn(arguments, ends[1], false);
    close(ends[1]);
    answer given = error ? (answer){0} : converse(ends[0], bytes, size);
    close(ends[0]);
    free(arguments[0]);
    free(arguments[2]);
    return given;
}

char *wj_source_lines(wj_address_map *memory, uint64_t pc) {
    wj_region loaded;
    size_t size;
    void *bytes = wj_code_object_at(memory, pc, &loaded) ? wj_read_original(&loaded, &size) : NULL;
    char *lines =
        bytes ? ask_command(WJ_LOCATE_ARGUMENT, pc - loaded.base, bytes, size).bytes : NULL;
    free(bytes);
    return lines;
}

// Line tables may be vast, and come with no types. This is how an abbreviation for an array starts.
static bool may_describe_arrays(wj_bytes file) {
    static const char array[] = {0x01, 0x01, 0x49}; // DW_TAG_array_type, with children; DW_AT_type
    wj_elf elf;
    wj_bytes found =
        wj_elf_open(file, &elf) ? wj_elf_find_section(&elf, ".debug_abbrev") : (wj_bytes){0};
    return found.size && memmem(found.data, found.size, array, sizeof array);
}

wj_subscript_record *wj_subscripts_in(const wj_region *loaded, wj_target target, size_t *count) {
    size_t size;
    void *bytes = wj_read_original(loaded, &size);
    answer given = {0};
    if (bytes && may_describe_arrays((wj_bytes){bytes, size}))
        given = ask_command(WJ_SUBSCRIPTS_ARGUMENT, target, bytes, size);
    free(bytes);
    *count = given.size / sizeof(wj_subscript_record);
    return (wj_subscript_record *)given.bytes;
}
