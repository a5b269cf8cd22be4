#include "protocol/activity.h"

#include <stddef.h>
#include <string.h>

void wj_activity_clear(wj_activity *activity) {
    activity->launches = 0;
    for (unsigned place = 0; place < WJ_LISTED_KERNELS; place++)
        activity->starts[place] = 0;
}

void wj_activity_begin(wj_activity *activity, const wj_kernel_report *kernel) {
    activity->launches++;
    for (unsigned place = 0; place < WJ_LISTED_KERNELS; place++) {
        if (activity->starts[place])
            continue;
        memcpy(&activity->running[place], kernel,
               offsetof(wj_kernel_report, name) + strlen(kernel->name) + 1);
        atomic_store_explicit(&activity->starts[place], kernel->start, memory_order_release);
        return;
    }
}

void wj_activity_end(wj_activity *activity, uint64_t queue, uint64_t start) {
    for (unsigned place = 0; place < WJ_LISTED_KERNELS; place++)
        if (activity->starts[place] == start && activity->running[place].queue == queue) {
            activity->starts[place] = 0;
            return;
        }
}

bool wj_activity_read(const wj_activity *activity, unsigned place, wj_kernel_report *kernel) {
    uint64_t start = activity->starts[place];
    if (!start)
        return false;
    *kernel = activity->running[place];
    kernel->name[sizeof kernel->name - 1] = '\0';
    atomic_thread_fence(memory_order_acquire);
    return activity->starts[place] == start;
}
