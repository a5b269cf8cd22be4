#include "errors.h"

#include <inttypes.h>
#include <rocshmem/host.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static _Atomic bool fatal = true;
static _Atomic int my_pe = -1;
static _Thread_local char message[WJ_MESSAGE_SIZE];
static _Thread_local bool pending;

void rocshmemx_set_errors_fatal(bool value) {
    fatal = value;
}

const char *rocshmemx_take_error(void) {
    const char *taken = pending ? message : NULL;
    pending = false;
    return taken;
}

bool wj_errors_are_fatal(void) {
    return fatal;
}

void wj_errors_set_pe(int pe) {
    my_pe = pe;
}

void wj_exit(int status) {
    fflush(stdout);
    _exit(status);
}

static void record(const char *call, const char *format, va_list arguments) {
    if (pending && !fatal)
        return;
    int pe = my_pe;
    int length = pe < 0 ? snprintf(message, sizeof message, "%.100s: ", call)
                        : snprintf(message, sizeof message, "PE %d: %.100s: ", pe, call);
    vsnprintf(message + length, sizeof message - length, format, arguments);
    pending = true;
    if (fatal)
        fprintf(stderr, "rocshmem: %s\n", message);
}

bool wj_fail(const char *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(call, format, arguments);
    va_end(arguments);
    if (fatal)
        wj_exit(1);
    return false;
}

bool wj_refuse(const char *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(call, format, arguments);
    va_end(arguments);
    return false;
}

#define RANGE "the %" PRIu64 " bytes at %#" PRIx64

bool wj_mistake(const char *call, uint32_t mistake, uint64_t value, uint64_t limit) {
    switch (mistake) {
    case ROCSHMEMX_BAD_PE:
        return wj_fail(call, "PE %d is out of range: the PEs are 0 to %d", (int)value,
                       (int)limit - 1);
    case ROCSHMEMX_BAD_TEAM: return wj_fail(call, "the team is invalid, or has been destroyed");
    case ROCSHMEMX_BAD_COMPARISON:
        return wj_fail(call, "%d is not one of the ROCSHMEM_CMP_ comparisons", (int)value);
    case ROCSHMEMX_BAD_SIGNAL_OP:
        return wj_fail(call, "%d is not ROCSHMEM_SIGNAL_SET or ROCSHMEM_SIGNAL_ADD", (int)value);
    case ROCSHMEMX_OUTSIDE_HEAP:
        return wj_fail(call, RANGE " are outside the symmetric heap", limit, value);
    case ROCSHMEMX_NOT_ALLOCATED:
        return wj_fail(call, RANGE " are not in one allocation: a use after free, or an overrun",
                       limit, value);
    case ROCSHMEMX_UNEXPECTED_BYTES:
        return wj_fail(call, "%" PRIu64 " bytes are sent to a PE that takes %" PRIu64, value,
                       limit);
    default: return wj_fail(call, "%#" PRIx64 " is not aligned to %" PRIu64 " bytes", value, limit);
    }
}
