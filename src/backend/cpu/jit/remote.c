#include "backend/cpu/jit/remote.h"

#include "object/build_id.h"
#include "protocol/runtime_folder.h"
#include "protocol/settings.h"
#include "protocol/wire.h"
#include "util/util.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

// The compiler limits its own time, so this is for one that has been stopped.
enum { PATIENCE_SECONDS = 600 };
enum { MOST_CLOSED_CONNECTIONS = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // Over `private_compiler`.
static wj_compiler private_compiler;
static uint64_t build_id;
static char daemon_folder[PATH_MAX];

uint64_t wj_remote_prepare(void) {
    const char *folder = wj_current_daemon();
    (void)snprintf(daemon_folder, sizeof daemon_folder, "%s", folder ? folder : "");
    wj_compiler_locate(&private_compiler, wj_settings()->compiler);
    return build_id = wj_file_build_id(private_compiler.path);
}

bool wj_remote_has_daemon(void) {
    return *daemon_folder;
}

void wj_remote_reset_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    wj_socket_close(&private_compiler.control);
}

// Returns false if no daemon answers.
static bool ask_daemon(int *connection, char problem[WJ_PROBLEM_BYTES]) {
    wj_socket daemon = wj_socket_keep(*daemon_folder ? wj_wire_connect(daemon_folder) : -1);
    wj_message message = {.type = WJ_MESSAGE_COMPILER};
    bool answered = daemon.fd >= 0 && wj_wire_send(daemon.fd, &message, -1) &&
                    wj_wire_receive(daemon.fd, &message, connection) == WJ_WIRE_OK;
    wj_socket_close(&daemon);
    if (answered && message.type == WJ_MESSAGE_REFUSED)
        (void)snprintf(problem, WJ_PROBLEM_BYTES, "%s", message.refusal);
    return answered;
}

static wj_socket connect_to_compiler(char problem[WJ_PROBLEM_BYTES]) {
    int fd = -1;
    if (!ask_daemon(&fd, problem)) {
        pthread_mutex_lock(&lock);
        fd = wj_compiler_connect(&private_compiler, problem);
        pthread_mutex_unlock(&lock);
    }
    return wj_socket_keep(fd);
}

static bool receive_reply(wj_socket connection, wj_reply *reply) {
    wj_compile_answer *answer = &reply->answer;
    if (!wj_compiler_receive(connection, answer, sizeof *answer) ||
        answer->status > WJ_COMPILE_LOST)
        return false;
    answer->problem[WJ_PROBLEM_BYTES - 1] = '\0';
    for (unsigned i = 0; i < WJ_PART_COUNT; i++) {
        if (answer->sizes[i] > WJ_LARGEST_PART)
            return false;
        reply->parts[i] = wj_allocate(answer->sizes[i], 1);
        if (!wj_compiler_receive(connection, reply->parts[i], answer->sizes[i]))
            return false;
    }
    return answer->status != WJ_COMPILE_DONE || answer->entry < answer->sizes[WJ_PART_CODE];
}

// Returns false if the program closed the connection, which is no fault of the compiler's.
static bool exchange(wj_compile_question question, const void *request, wj_reply *reply) {
    const wj_reply lost = {
        .answer = {.status = WJ_COMPILE_LOST, .problem = "the compiler crashed or was killed"}};
    *reply = lost;
    wj_socket connection = connect_to_compiler(reply->answer.problem);
    if (connection.fd < 0) {
        reply->answer.status = WJ_COMPILE_UNSENT;
        return true;
    }
    wj_compiler_set_patience(connection, PATIENCE_SECONDS);
    // A compiler that stopped reading may still have said why.
    if (wj_compiler_send(connection, &question, sizeof question))
        wj_compiler_send(connection, request, question.size);
    bool received = receive_reply(connection, reply);
    bool intact = wj_socket_is_intact(connection);
    wj_socket_close(&connection);
    if (!received) {
        wj_reply_free(reply);
        *reply = lost;
    }
    return received || intact;
}

wj_reply wj_remote_compile(const void *request, size_t size, bool with_text) {
    wj_reply reply = {.answer = {.status = WJ_COMPILE_REFUSED, .problem = "it is too large"}};
    wj_compile_question question = {build_id, (uint32_t)size, with_text};
    for (unsigned i = 0; i < MOST_CLOSED_CONNECTIONS && size <= WJ_LARGEST_PART; i++)
        if (exchange(question, request, &reply))
            break;
    return reply;
}

void wj_reply_free(wj_reply *reply) {
    for (unsigned i = 0; i < WJ_PART_COUNT; i++)
        free(reply->parts[i]);
}
