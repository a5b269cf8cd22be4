// A preloaded library that makes one of wavejit's calls for memory or a descriptor fail.
//
// Without FAILING_CALL it appends the name of each place that calls to the file FAILING_LOG. With
// it, the calls from the place of that name fail, and only they are logged.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_chosen(const char *function, const void *caller) {
    struct dl_find_object found;
    Dl_info file;
    if (_dl_find_object((void *)caller, &found) || !dladdr(found.dlfo_map_start, &file))
        return false;
    const char *name = basename(file.dli_fname), *chosen = getenv("FAILING_CALL");
    if (strcmp(name, "wavejit") != 0 && strcmp(name, "libwavejit.so") != 0)
        return false;
    char place[128];
    int length = snprintf(place, sizeof place, "%s:%s:%#tx", function, name,
                          (const char *)caller - (const char *)file.dli_fbase);
    if (chosen && strcmp(chosen, place) != 0)
        return false;
    place[length++] = '\n';
    long log = syscall(SYS_openat, AT_FDCWD, getenv("FAILING_LOG"), O_WRONLY | O_APPEND);
    syscall(SYS_write, log, place, length);
    syscall(SYS_close, log);
    return chosen;
}

// Every one of these takes at most six words, and returns one.
typedef intptr_t word;
#define FAILS(function, failure, error)                                                            \
    word failing_##function(word a, word b, word c, word d, word e, word f) __asm__(#function);    \
    word failing_##function(word a, word b, word c, word d, word e, word f) {                      \
        static word (*next)(word, word, word, word, word, word);                                   \
        if (!next)                                                                                 \
            *(void **)&next = dlsym(RTLD_NEXT, #function);                                         \
        if (!is_chosen(#function, __builtin_return_address(0)))                                    \
            return next(a, b, c, d, e, f);                                                         \
        errno = error;                                                                             \
        return failure;                                                                            \
    }

FAILS(malloc, 0, ENOMEM)
FAILS(calloc, 0, ENOMEM)
FAILS(realloc, 0, ENOMEM)
FAILS(reallocarray, 0, ENOMEM)
FAILS(aligned_alloc, 0, ENOMEM)
FAILS(strdup, 0, ENOMEM)
FAILS(vasprintf, -1, ENOMEM)
FAILS(open_memstream, 0, ENOMEM)
FAILS(mmap, -1, ENOMEM)
FAILS(mremap, -1, ENOMEM)
FAILS(mprotect, -1, ENOMEM)
FAILS(ftruncate, -1, ENOSPC)
FAILS(pthread_create, EAGAIN, EAGAIN)
FAILS(fork, -1, EAGAIN)
FAILS(open, -1, EMFILE)
FAILS(openat, -1, EMFILE)
FAILS(fopen, 0, EMFILE)
FAILS(opendir, 0, EMFILE)
FAILS(mkostemp, -1, EMFILE)
FAILS(memfd_create, -1, EMFILE)
FAILS(socket, -1, EMFILE)
FAILS(socketpair, -1, EMFILE)
FAILS(pipe2, -1, EMFILE)
FAILS(signalfd, -1, EMFILE)
FAILS(eventfd, -1, EMFILE)
