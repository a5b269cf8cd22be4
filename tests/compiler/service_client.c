// Drives the compile service. Each line of input is "COMMAND SLOT NUMBER FILE", and gets one line
// in answer. The code that it orders is `long unit(long)`.
#include "backend/cpu/jit/service.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOTS = 1024, OWN_DESCRIPTORS = 256 };

typedef struct {
    wj_order *order;
    long number;
    const char *file;
} arguments;

static wj_order orders[SLOTS];
static int own_descriptors[OWN_DESCRIPTORS];
static volatile sig_atomic_t child_signals;

static wj_request read_request(arguments with) {
    struct stat status;
    int fd = open(with.file, O_RDONLY);
    if (fd < 0 || fstat(fd, &status) < 0)
        wj_fatal("cannot read %s", with.file);
    void *bytes = wj_allocate((size_t)status.st_size, 1);
    size_t size = (size_t)read(fd, bytes, (size_t)status.st_size);
    close(fd);
    return (wj_request){bytes, size, (uint32_t)with.number, "kernel+0x40", NULL};
}

static long address(arguments with) {
    return (long)with.order->code;
}

static long order(arguments with) {
    wj_service_order(with.order, read_request(with));
    return address(with);
}

static long now(arguments with) {
    wj_service_order_now(with.order, read_request(with));
    return address(with);
}

static long want(arguments with) {
    with.order->demand += (unsigned)with.number;
    wj_service_notice_work();
    return address(with);
}

static long call(arguments with) {
    return ((long (*)(long))with.order->code)(with.number);
}

static long cancel(arguments with) {
    wj_service_cancel(with.order);
    return 0;
}

// Closes every descriptor, as daemons do, and takes their numbers for other files.
static long close_all(arguments with) {
    (void)with;
    closefrom(STDERR_FILENO + 1);
    for (unsigned i = 0; i < OWN_DESCRIPTORS; i++)
        own_descriptors[i] = dup(STDIN_FILENO);
    return 0;
}

static long count_closed(arguments with) {
    (void)with;
    long closed = 0;
    for (unsigned i = 0; i < OWN_DESCRIPTORS; i++)
        closed += fcntl(own_descriptors[i], F_GETFD) < 0;
    return closed;
}

static long sees_children(arguments with) {
    (void)with;
    return child_signals || waitpid(-1, NULL, WNOHANG | __WALL) >= 0 || errno != ECHILD;
}

// The child takes the commands until it leaves. Then the parent answers, with its status.
static long split(arguments with) {
    (void)with;
    int status = 0;
    pid_t child = fork();
    if (child)
        waitpid(child, &status, 0);
    return status;
}

static long leave(arguments with) {
    exit((int)with.number);
}

static const struct {
    const char *name;
    long (*run)(arguments with);
} commands[] = {
    {"order", order},
    {"now", now},
    {"want", want},
    {"address", address},
    {"call", call},
    {"cancel", cancel},
    {"close_all", close_all},
    {"closed", count_closed},
    {"children", sees_children},
    {"fork", split},
    {"exit", leave},
};

static void count_signal(int number) {
    (void)number;
    child_signals++;
}

int main(void) {
    (void)signal(SIGCHLD, count_signal);
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        char *rest = line;
        const char *name = strsep(&rest, " ");
        arguments with = {.order = &orders[strtol(rest, &rest, 10)]};
        with.number = strtol(rest, &rest, 10);
        with.file = strsep(&rest, "\n") + 1;
        size_t row = 0;
        while (row < WJ_COUNT(commands) && strcmp(commands[row].name, name) != 0)
            row++;
        if (row == WJ_COUNT(commands))
            wj_fatal("no command %s", name);
        printf("%ld\n", commands[row].run(with));
        fflush(stdout);
    }
    return 0;
}
