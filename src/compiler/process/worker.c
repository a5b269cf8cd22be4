#include "compiler/process/worker.h"

#include "compiler/compile.h"
#include "compiler/process/link.h"
#include "object/build_id.h"
#include "protocol/wire.h"
#include "util/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

// A client that has been stopped must not keep a worker from the others.
enum { PATIENCE_SECONDS = 5 };

static uint64_t start_time_owed;
static uint64_t cpu_time_reported;

static void limit_cpu_time(unsigned seconds) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

static bool make_code(const wj_compile_question *question, const void *request,
                      wj_compiled *compiled, wj_blob *blob, char problem[WJ_PROBLEM_BYTES]) {
    if (question->build_id && question->build_id != wj_own_build_id()) {
        (void)snprintf(problem, WJ_PROBLEM_BYTES, "the running compiler is of another build");
        return false;
    }
    limit_cpu_time(WJ_LONGEST_COMPILE_SECONDS);
    bool done = wj_compile(request, question->size, question->with_text, compiled);
    limit_cpu_time(0);
    if (!done)
        (void)snprintf(problem, WJ_PROBLEM_BYTES, "%s", compiled->error ? compiled->error : "");
    return done && wj_link(compiled->object, compiled->object_size, blob, problem);
}

static void answer(wj_socket client, const wj_compile_question *question, const void *request) {
    wj_compile_answer reply = {0};
    wj_compiled compiled = {0};
    wj_blob blob = {0};
    uint64_t start = wj_now(), cpu_before = wj_cpu_time();
    bool done = make_code(question, request, &compiled, &blob, reply.problem);
    uint64_t cpu_after = wj_cpu_time(), elapsed = wj_now() - start;
    reply.status = done ? WJ_COMPILE_DONE : WJ_COMPILE_REFUSED;
    reply.entry = blob.entry;
    reply.wait_time = elapsed - WJ_MIN(elapsed, cpu_after - cpu_before);
    reply.cpu_time = cpu_after - cpu_time_reported + start_time_owed;
    cpu_time_reported = cpu_after;
    start_time_owed = 0;

    const char *parts[WJ_PART_COUNT] = {[WJ_PART_CODE] = (const char *)blob.bytes,
                                        [WJ_PART_WAVE_IR] = compiled.wave_ir,
                                        [WJ_PART_LLVM_IR] = compiled.llvm_ir,
                                        [WJ_PART_ASSEMBLY] = compiled.assembly};
    for (unsigned i = 0; i < WJ_PART_COUNT; i++)
        if (parts[i])
            reply.sizes[i] = i == WJ_PART_CODE ? blob.size : (uint32_t)strlen(parts[i]);
    bool sent = wj_compiler_send(client, &reply, sizeof reply);
    for (unsigned i = 0; i < WJ_PART_COUNT && sent; i++)
        sent = wj_compiler_send(client, parts[i], reply.sizes[i]);
    free(blob.bytes);
    wj_compiled_free(&compiled);
}

static void serve(wj_socket client) {
    wj_compile_question question;
    wj_compiler_set_patience(client, PATIENCE_SECONDS);
    if (!wj_compiler_receive(client, &question, sizeof question) || question.size > WJ_LARGEST_PART)
        return;
    void *request = wj_allocate(question.size, 1);
    if (wj_compiler_receive(client, request, question.size))
        answer(client, &question, request);
    free(request);
}

void wj_worker_run(int orders, uint64_t start_time) {
    start_time_owed = start_time;
    wj_message message;
    for (int fd = -1; wj_wire_receive(orders, &message, &fd) == WJ_WIRE_OK;) {
        wj_socket client = wj_socket_keep(fd);
        serve(client);
        wj_socket_close(&client);
        wj_wire_send(orders, &message, -1);
    }
    _exit(EXIT_SUCCESS);
}
