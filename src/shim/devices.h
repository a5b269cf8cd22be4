// Routes calls on descriptors between the driver and the host.
#pragma once

#include <sys/types.h>

typedef void *wj_mapper(void *address, size_t size, int protection, int flags, int fd,
                        off_t offset);

// mmap, with `host` for what is not the driver's.
void *wj_route_mmap(wj_mapper *host, void *address, size_t size, int protection, int flags, int fd,
                    off_t offset);
