#include "job.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum { RETRY_MILLISECONDS = 2 };

struct wj_job *wj_job;
static int file = -1, my_pe;
static size_t mapped;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

// The first reason stands, since the later ones follow from it.
__attribute__((format(printf, 1, 2))) static void break_job(const char *format, ...) {
    if (atomic_exchange(&wj_job->breaking, true))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wj_job->reason, sizeof wj_job->reason, format, arguments);
    va_end(arguments);
    wj_job->broken = true;
}

static struct flock lock_of(int pe) {
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = pe, .l_len = 1};
}

const char *wj_job_trouble(void) {
    return wj_job->broken ? wj_job->reason : NULL;
}

static bool has_died(int pe) {
    struct flock lock = lock_of(pe);
    return pe != my_pe && wj_job->members[pe].joined && !fcntl(file, F_GETLK, &lock) &&
           lock.l_type == F_UNLCK;
}

const char *wj_job_examine(void) {
    int pe = 0;
    while (pe < wj_job->n_pes && !has_died(pe))
        pe++;
    if (wj_job->exiting)
        wj_exit(wj_job->exit_status);
    if (pe < wj_job->n_pes)
        break_job("PE %d has died, or ended without rocshmem_finalize", pe);
    return wj_job_trouble();
}

static bool fail_with_errno(const char *call, const char *what) {
    return wj_fail(call, "could not %s: %s", what, strerror(errno));
}

static bool map_file(const char *call) {
    mapped = lseek(file, 0, SEEK_END);
    void *memory = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return fail_with_errno(call, "map the job's memory");
    wj_job = memory;
    return true;
}

static bool create_file(const char *call, const struct wj_settings *settings) {
    size_t granules = (settings->heap_size + WJ_HEAP_OVERHEAD) / ROCSHMEMX_GRANULE;
    file = memfd_create("rocshmem", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, sizeof *wj_job + granules * sizeof *wj_job->abandoned_by))
        return fail_with_errno(call, "make the job's memory");
    if (!map_file(call))
        return false;
    wj_job->n_pes = settings->n_pes;
    wj_job->heap_size = settings->heap_size;
    return true;
}

// Anyone can reach an abstract socket.
static bool is_same_user(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

// Sends `file`, or receives it.
static bool pass_file(int connection, bool sending) {
    union {
        char room[CMSG_SPACE(sizeof file)];
        struct cmsghdr header;
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof file),
                            .cmsg_level = SOL_SOCKET,
                            .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (!is_same_user(connection))
        return false;
    if (sending) {
        memcpy(CMSG_DATA(&control.header), &file, sizeof file);
        return sendmsg(connection, &message, MSG_NOSIGNAL) == 1;
    }
    if (recvmsg(connection, &message, MSG_CMSG_CLOEXEC) != 1 || !message.msg_controllen)
        return false;
    memcpy(&file, CMSG_DATA(&control.header), sizeof file);
    return true;
}

static bool fetch_file(const char *call, const struct sockaddr_un *address, double deadline) {
    while (file < 0) {
        int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (connection < 0)
            return fail_with_errno(call, "make a socket");
        if (!connect(connection, (const struct sockaddr *)address, sizeof *address)) {
            struct pollfd answer = {.fd = connection, .events = POLLIN};
            while (poll(&answer, 1, WJ_CHECK_MILLISECONDS) <= 0 && now() < deadline) {
            }
            if (answer.revents)
                pass_file(connection, false);
        }
        close(connection);
        if (file < 0 && now() > deadline)
            return wj_fail(call, "PE 0 did not start within ROCSHMEM_BOOTSTRAP_TIMEOUT");
        poll(NULL, 0, RETRY_MILLISECONDS);
    }
    return map_file(call);
}

static void enrol(const struct wj_settings *settings) {
    struct flock lock = lock_of(my_pe);
    if (settings->n_pes != wj_job->n_pes)
        break_job("PE 0 expects %d PEs, and PE %d expects %d", wj_job->n_pes, my_pe,
                  settings->n_pes);
    else if (settings->heap_size != wj_job->heap_size)
        break_job("ROCSHMEM_HEAP_SIZE is %zu on PE 0, and %zu on PE %d", wj_job->heap_size,
                  settings->heap_size, my_pe);
    else if (fcntl(file, F_SETLK, &lock))
        break_job("two processes say that they are PE %d", my_pe);
    else
        wj_job->members[my_pe].joined = true;
}

// Only PE 0 has a listener, which it serves meanwhile.
static bool await_all(const char *call, int listener, double deadline) {
    for (int pe = 0; pe < wj_job->n_pes && !wj_job_examine();) {
        if (wj_job->members[pe].joined) {
            pe++;
        } else if (now() > deadline) {
            break_job("PE %d did not start within ROCSHMEM_BOOTSTRAP_TIMEOUT", pe);
        } else if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, RETRY_MILLISECONDS) > 0) {
            int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
            pass_file(connection, true);
            close(connection);
        }
    }
    return !wj_job_trouble() || wj_fail(call, "%s", wj_job_trouble());
}

static bool listen_at(const char *call, int listener, const struct sockaddr_un *address) {
    if (!bind(listener, (const struct sockaddr *)address, sizeof *address) &&
        !listen(listener, ROCSHMEMX_MAX_PES))
        return true;
    return errno == EADDRINUSE ? wj_fail(call, "two processes say that they are PE 0")
                               : fail_with_errno(call, "listen for the other PEs");
}

bool wj_job_join(const char *call, const struct wj_settings *settings) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "rocshmem-%u-%016" PRIx64,
             geteuid(), settings->job);
    double deadline = now() + settings->start_seconds;
    my_pe = settings->my_pe;
    bool joined = my_pe ? fetch_file(call, &address, deadline) : create_file(call, settings);
    int listener = -1;
    if (joined && my_pe == 0 && settings->n_pes > 1) {
        listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        joined = listen_at(call, listener, &address);
    }
    if (joined) {
        enrol(settings);
        joined = await_all(call, listener, deadline);
    }
    if (listener >= 0)
        close(listener);
    return joined;
}

void wj_job_leave(void) {
    if (wj_job)
        munmap(wj_job, mapped);
    if (file >= 0)
        close(file);
    wj_job = NULL;
    file = -1;
}
