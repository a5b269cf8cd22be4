// The libc functions that could take the library's own descriptors from it. Those of device nodes
// need no such care; see nodes.h.
#include "shim/intercept.h"
#include "util/guard.h"

#include <errno.h>
#include <limits.h>

WJ_INTERCEPT(int, close, int fd) {
    if (!wj_guard_has(fd))
        return WJ_NEXT(close)(fd);
    errno = EBADF;
    return -1;
}

WJ_INTERCEPT(int, close_range, unsigned first, unsigned last, int flags) {
    for (int kept = 0; (kept = wj_guard_lowest(first, last)) >= 0; first = (unsigned)kept + 1) {
        if ((unsigned)kept > first && WJ_NEXT(close_range)(first, (unsigned)kept - 1, flags) < 0)
            return -1;
        if ((unsigned)kept == last)
            return 0;
    }
    return WJ_NEXT(close_range)(first, last, flags);
}

WJ_INTERCEPT(void, closefrom, int lowest) {
    int fd = lowest < 0 ? 0 : lowest;
    for (; wj_guard_lowest((unsigned)fd, UINT_MAX) >= 0; fd++)
        wj_intercept_close(fd);
    WJ_NEXT(closefrom)(fd);
}

// A call that fails must leave the number unused.
#define DUPLICATE(call)                                                                            \
    bool guarded = wj_guard_has(to);                                                               \
    if (guarded && from == to)                                                                     \
        from = -1;                                                                                 \
    if (guarded && !wj_guard_vacate(to))                                                           \
        return -1;                                                                                 \
    int result = call;                                                                             \
    if (guarded && result < 0)                                                                     \
        WJ_NEXT(close)(to);                                                                        \
    return result

WJ_INTERCEPT(int, dup2, int from, int to) {
    DUPLICATE(WJ_NEXT(dup2)(from, to));
}

WJ_INTERCEPT(int, dup3, int from, int to, int flags) {
    DUPLICATE(WJ_NEXT(dup3)(from, to, flags));
}
