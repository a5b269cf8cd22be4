// Entries for the disk cache that wait for the background thread, so that no kernel waits for the
// disk. Those that it has not reached are written when the process exits.
#pragma once

#include "exec/cache.h"

// Takes bytes from malloc.
void wj_write_behind(const wj_cache *cache, wj_key key, wj_blob blob);

bool wj_write_behind_has_work(void);
void wj_write_behind_flush(void);
void wj_write_behind_reset_after_fork(void);
