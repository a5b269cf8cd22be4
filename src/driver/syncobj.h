// DRM sync objects. In Linux one holds a fence, or a timeline of them, which may signal later. The
// only work with a fence here is a change of mappings, which is over when its ioctl returns. So
// every fence has signalled, and all that can be waited for is that one arrives.
//
// Call these with the memory lock held. Those that return int give 0 or an errno value.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct wj_syncobj wj_syncobj;

// These give the caller a reference.
wj_syncobj *wj_syncobj_create(void);
wj_syncobj *wj_syncobj_retain(wj_syncobj *object);
int wj_syncobj_import(int fd, wj_syncobj **object);

void wj_syncobj_release(wj_syncobj *object);
int wj_syncobj_export(wj_syncobj *object, int *fd);

void wj_syncobj_reset(wj_syncobj *object);
// Adds a fence to the timeline. As in Linux, a point that is out of order does not take it back.
void wj_syncobj_add_point(wj_syncobj *object, uint64_t point);
// The same, except that with 0 it replaces the timeline by a plain fence.
void wj_syncobj_signal(wj_syncobj *object, uint64_t point);
// The last point of the timeline, or 0 if there is none.
uint64_t wj_syncobj_point(const wj_syncobj *object);
// Point 0 stands for any fence.
bool wj_syncobj_has_reached(const wj_syncobj *object, uint64_t point);

typedef struct {
    wj_syncobj *object;
    uint64_t point;
} wj_sync_point;

// Waits for all the points, or for any, until wj_now() is `deadline`, which gives ETIME. It gives
// up the lock meanwhile. `first` is the index of the first point that was reached.
int wj_syncobj_wait(const wj_sync_point *points, uint32_t count, bool all, uint64_t deadline,
                    uint32_t *first);

// A sync file is the descriptor of one fence.
int wj_sync_file_create(int *fd);
bool wj_is_sync_file(int fd);
