// Tells the user what a kernel did wrong, then fails its queue as hardware would.
#pragma once

#include "gpu/queue.h"

void wj_report_fault(wj_queue *queue, const wj_kernel_info *kernel, const wj_fault *fault);
__attribute__((format(printf, 4, 5))) void wj_report_bad_launch(wj_queue *queue,
                                                                const wj_launch *launch,
                                                                uint32_t error, const char *format,
                                                                ...);
