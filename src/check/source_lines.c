#include "check/source_lines.h"

#include "check/originals.h"
#include "check/records.h"
#include "object/loaded.h"
#include "util/installation.h"
#include "util/spawn.h"
#include "util/util.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum { ANSWER_BYTES = 2048, ANSWER_SECONDS = 20 };

static char *converse(int socket, const uint8_t *bytes, size_t size) {
    const struct timeval patience = {.tv_sec = ANSWER_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    for (ssize_t sent; size; size -= (size_t)sent, bytes += sent)
        if ((sent = send(socket, bytes, size, MSG_NOSIGNAL)) <= 0)
            return NULL;
    shutdown(socket, SHUT_WR);
    char answer[ANSWER_BYTES] = "";
    return recv(socket, answer, sizeof answer - 1, MSG_WAITALL) > 0 ? wj_copy_text(answer) : NULL;
}

// The library links only libc, so the command reads the DWARF.
static char *ask_command(const void *bytes, size_t size, uint64_t offset) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    char *arguments[] = {wj_format("%s/bin/wavejit", wj_installation()), WJ_LOCATE_ARGUMENT,
                         wj_format("%llu", (unsigned long long)offset), NULL};
    int error = wj_spawn(arguments, ends[1], false);
    close(ends[1]);
    char *lines = error ? NULL : converse(ends[0], bytes, size);
    close(ends[0]);
    free(arguments[0]);
    free(arguments[2]);
    return lines;
}

char *wj_source_lines(wj_address_map *memory, uint64_t pc) {
    wj_region loaded;
    size_t size;
    void *bytes = wj_code_object_at(memory, pc, &loaded) ? wj_read_original(&loaded, &size) : NULL;
    char *lines = bytes ? ask_command(bytes, size, pc - loaded.base) : NULL;
    free(bytes);
    return lines;
}
