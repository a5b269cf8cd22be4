// Errors. Each function returns false, for its caller to return.
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { WJ_MESSAGE_SIZE = 320 };

// Ends the process, unless the program has asked to handle errors.
bool wj_fail(const char *call, const char *format, ...) __attribute__((format(printf, 2, 3)));
// For what the interface lets a call report by its result. The process always goes on.
bool wj_refuse(const char *call, const char *format, ...) __attribute__((format(printf, 2, 3)));
// One of the mistakes in layout.h, which the host and kernels can both make.
bool wj_mistake(const char *call, uint32_t mistake, uint64_t value, uint64_t limit);

bool wj_errors_are_fatal(void);
// Names this PE in messages, unless it is negative.
void wj_errors_set_pe(int pe);
// Skips exit handlers, since HIP's would wait for kernels that may never end.
_Noreturn void wj_exit(int status);
