// Looks up every WJ_NEXT before the program starts. Later that may not be safe: in a signal
// handler, after vfork, or on a thread of wavejit's. dlsym needs the loader's lock, which the
// program holds while a library's constructor waits for a kernel.
#include "shim/intercept.h"

#include <errno.h>

// The linker defines these.
extern wj_next_function first[] __asm__("__start_wj_next") __attribute__((visibility("hidden")));
extern wj_next_function end[] __asm__("__stop_wj_next") __attribute__((visibility("hidden")));

__attribute__((constructor)) static void look_up_early(void) {
    int saved_errno = errno;
    for (wj_next_function *each = first; each < end; each++)
        each->function = dlsym(RTLD_NEXT, each->name);
    dlerror(); // A name that this libc lacks is no error of the program's.
    errno = saved_errno;
}
