#include "shim/attaching.h"

#include "driver/debugger.h"
#include "shim/intercept.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/ptrace.h>

extern void amd_dbgapi_initialize(void) __attribute__((weak, visibility("default")));

bool wj_is_gpu_debugger(void) {
    return amd_dbgapi_initialize;
}

WJ_INTERCEPT(long, ptrace, enum __ptrace_request request, ...) {
    va_list rest;
    va_start(rest, request);
    pid_t thread = va_arg(rest, pid_t);
    void *address = va_arg(rest, void *), *data = va_arg(rest, void *);
    va_end(rest);
    int saved_errno = errno;
    if ((request == PTRACE_ATTACH || request == PTRACE_SEIZE) && wj_is_gpu_debugger())
        wj_give_notice_of_debugger(thread);
    errno = saved_errno;
    return WJ_NEXT(ptrace)(request, thread, address, data);
}
