// A debugger may stop one of the program's threads anywhere, and then ask the GPU something. So
// once threads are hidden (util/untraced.h), one of those does whatever needs the GPU's locks.
#pragma once

// Returns when the work is done. Only one piece is under way at a time.
void wj_run_by_proxy(void (*work)(void *context), void *context);

void wj_forget_proxy_after_fork(void);
