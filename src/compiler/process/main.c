// wavejit-compiler. This process compiles nothing itself: it passes connections, in the order in
// which they came, to forked workers, of which there is at most one for each core. A client's
// background thread asks for one thing at a time, so clients take turns. A crash costs one request
// and a fork, and that request's client is told what happened.
#include "compiler/process/worker.h"
#include "protocol/compiler_link.h"
#include "protocol/wire.h"
#include "util/cpu_count.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CONTROL = STDIN_FILENO, MOST_WORKERS = 32, EXIT_USAGE = 2 };
// Workers give their memory back after this long without a request.
enum { IDLE_MILLISECONDS = 30000 };

typedef struct {
    pid_t pid; // 0 for an empty place.
    int orders;
    int output; // A file that takes its standard error.
    int client; // -1 while it is idle.
} worker;

static worker workers[MOST_WORKERS];
static unsigned places;
static int *waiting;
static size_t waiting_count;

static void turn_away(int client, const char *problem) {
    wj_compile_answer answer = {.status = WJ_COMPILE_LOST};
    (void)snprintf(answer.problem, sizeof answer.problem, "%s", problem);
    send(client, &answer, sizeof answer, MSG_NOSIGNAL | MSG_DONTWAIT);
    close(client);
}

static _Noreturn void become_worker(int orders, int output, pid_t parent, uint64_t start_time) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    dup2(orders, STDIN_FILENO);
    dup2(output, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    wj_worker_run(STDIN_FILENO, start_time);
}

static bool hire(worker *place) {
    static uint64_t cpu_time_reported;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) < 0)
        return false;
    int output = memfd_create("wavejit-compiler-output", 0);
    uint64_t cpu_time = wj_cpu_time();
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        become_worker(ends[1], output, parent, cpu_time - cpu_time_reported);
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        close(output);
        return false;
    }
    cpu_time_reported = cpu_time;
    *place = (worker){.pid = child, .orders = ends[0], .output = output, .client = -1};
    return true;
}

static void explain_end(const worker *ended, int status, char problem[WJ_PROBLEM_BYTES]) {
    char said[160] = "", how[64];
    (void)!pread(ended->output, said, sizeof said - 1, 0);
    said[strcspn(said, "\n")] = '\0';
    if (!WIFSIGNALED(status))
        (void)snprintf(how, sizeof how, "exited with status %d", WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGPROF)
        (void)snprintf(how, sizeof how, "gave up after %d seconds", WJ_LONGEST_COMPILE_SECONDS);
    else
        (void)snprintf(how, sizeof how, "%s (%s)",
                       WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM ? "was killed"
                                                                                  : "crashed",
                       strsignal(WTERMSIG(status)));
    (void)snprintf(problem, WJ_PROBLEM_BYTES, "the compiler %s%s%s", how, *said ? ": " : "", said);
}

static void dismiss(worker *place) {
    int status = 0;
    kill(place->pid, SIGKILL);
    waitpid(place->pid, &status, 0);
    if (place->client >= 0) {
        char problem[WJ_PROBLEM_BYTES];
        explain_end(place, status, problem);
        turn_away(place->client, problem);
    }
    close(place->orders);
    close(place->output);
    *place = (worker){0};
}

static void hear_from(worker *place) {
    wj_message message;
    if (wj_wire_receive(place->orders, &message, NULL) != WJ_WIRE_OK) {
        dismiss(place);
        return;
    }
    close(place->client);
    place->client = -1;
}

// An idle worker has LLVM warm, so it comes before an empty place.
static worker *find_place(void) {
    worker *empty = NULL;
    for (worker *place = workers; place < workers + places; place++) {
        if (place->pid && place->client < 0)
            return place;
        if (!place->pid)
            empty = place;
    }
    return empty;
}

static void hand_out(void) {
    for (worker *place = NULL; waiting_count && (place = find_place());) {
        int client = waiting[0];
        memmove(waiting, waiting + 1, --waiting_count * sizeof *waiting);
        if (!place->pid && !hire(place)) {
            turn_away(client, "the compiler cannot start a process");
            continue;
        }
        place->client = client;
        if (!wj_wire_send(place->orders, &(wj_message){.type = WJ_MESSAGE_COMPILER}, client))
            dismiss(place);
    }
}

// Returns false once the control socket has closed.
static bool admit(void) {
    wj_message message;
    int client = -1;
    wj_wire_status status = wj_wire_receive(CONTROL, &message, &client);
    if (client >= 0) {
        waiting = wj_reallocate(waiting, waiting_count + 1, sizeof *waiting);
        waiting[waiting_count++] = client;
    }
    return status != WJ_WIRE_CLOSED;
}

static bool take_step(void) {
    struct pollfd watched[MOST_WORKERS + 1];
    bool any = false;
    for (unsigned i = 0; i < places; i++) {
        watched[i] = (struct pollfd){workers[i].pid ? workers[i].orders : -1, POLLIN, 0};
        any |= workers[i].pid != 0;
    }
    watched[places] = (struct pollfd){CONTROL, POLLIN, 0};
    int ready = poll(watched, places + 1, any ? IDLE_MILLISECONDS : -1);
    if (ready < 0)
        return errno == EINTR;
    for (unsigned i = 0; i < places; i++) {
        if (watched[i].revents)
            hear_from(&workers[i]);
        else if (!ready && workers[i].pid && workers[i].client < 0)
            dismiss(&workers[i]);
    }
    if (watched[places].revents && !admit())
        return false;
    hand_out();
    return true;
}

int main(void) {
    struct stat control;
    if (fstat(CONTROL, &control) < 0 || !S_ISSOCK(control.st_mode)) {
        wj_log("this is the compiler, which wavejit starts by itself");
        return EXIT_USAGE;
    }
    (void)!chdir("/");
    unsigned cores = wj_cpu_count();
    places = WJ_MIN(cores, MOST_WORKERS);
    while (take_step()) {
    }
    // Workers are not to blame, so their clients get no explanation.
    for (worker *place = workers; place < workers + places; place++) {
        place->client = -1;
        if (place->pid)
            dismiss(place);
    }
    return EXIT_SUCCESS;
}
