#include "protocol/compiler_link.h"

#include "protocol/wire.h"
#include "util/installation.h"
#include "util/spawn.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void wj_compiler_locate(wj_compiler *compiler, const char *chosen) {
    if (chosen) {
        if (!realpath(chosen, compiler->path))
            (void)snprintf(compiler->path, PATH_MAX, "%s", chosen);
    } else {
        (void)snprintf(compiler->path, PATH_MAX, "%.4000s/libexec/wavejit-compiler",
                       wj_installation());
    }
}

static int start(wj_compiler *compiler) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return errno;
    int error = wj_spawn((char *[]){compiler->path, NULL}, ends[1], false);
    close(ends[1]);
    compiler->control = wj_socket_keep(ends[0]);
    if (error)
        wj_socket_close(&compiler->control);
    return error;
}

int wj_compiler_connect(wj_compiler *compiler, char problem[WJ_PROBLEM_BYTES]) {
    int ends[2] = {-1, -1};
    int error = wj_socket_is_intact(compiler->control) ? 0 : start(compiler);
    if (!error && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        error = errno;
    if (error) {
        (void)snprintf(problem, WJ_PROBLEM_BYTES, "cannot start the compiler %.170s: %s",
                       compiler->path, strerror(error));
        return -1;
    }
    wj_message message = {.type = WJ_MESSAGE_COMPILER};
    error = wj_wire_send(compiler->control.fd, &message, ends[1]) ? 0 : errno;
    close(ends[1]);
    if (!error)
        return ends[0];
    close(ends[0]);
    if (error == EPIPE || error == ECONNRESET) {
        wj_socket_close(&compiler->control);
        (void)snprintf(problem, WJ_PROBLEM_BYTES, "the compiler crashed or was killed");
    } else {
        (void)snprintf(problem, WJ_PROBLEM_BYTES, "cannot reach the compiler: %s", strerror(error));
    }
    return -1;
}

static bool transfer(wj_socket connection, char *bytes, size_t size, bool sending) {
    while (size && wj_socket_is_intact(connection)) {
        ssize_t moved = sending ? send(connection.fd, bytes, size, MSG_NOSIGNAL)
                                : recv(connection.fd, bytes, size, MSG_WAITALL);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            break;
        bytes += moved;
        size -= (size_t)moved;
    }
    return !size;
}

bool wj_compiler_send(wj_socket connection, const void *bytes, size_t size) {
    return transfer(connection, (char *)bytes, size, true);
}

bool wj_compiler_receive(wj_socket connection, void *bytes, size_t size) {
    return transfer(connection, bytes, size, false);
}

void wj_compiler_set_patience(wj_socket connection, unsigned seconds) {
    struct timeval limit = {.tv_sec = seconds};
    setsockopt(connection.fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(connection.fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}
