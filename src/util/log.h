// Messages for the user: "wavejit: TEXT" on standard error, in one write so that those of several
// threads and processes do not mix.
#pragma once

__attribute__((format(printf, 1, 2))) void wj_log(const char *format, ...);

// Logs, then aborts.
__attribute__((format(printf, 1, 2))) _Noreturn void wj_fatal(const char *format, ...);

// Logs and exits with 1, when the host has run out of something that there is no going on without.
__attribute__((format(printf, 1, 2))) _Noreturn void wj_give_up(const char *format, ...);

enum { WJ_EXIT_USAGE = 2 };

// Logs and exits with that, when an option or a variable is wrong.
__attribute__((format(printf, 1, 2))) _Noreturn void wj_reject(const char *format, ...);
