#include "driver/syncobj_calls.h"

#include "util/futex.h"
#include "util/util.h"

#include <drm/drm.h>
#include <errno.h>
#include <stdlib.h>

#define TRANSFER_PATIENCE (5 * WJ_SECOND)

enum { MOST_HANDLES = 1 << 20 };
enum { SYNC_FILE = 1 << 0, AT_POINT = 1 << 1 }; // The flags of both conversions.
enum {
    ALL = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL,
    FOR_SUBMIT = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT,
    AVAILABLE = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE,
    DEADLINE = 1 << 3, // A hint for the GPU's clocks.
};

// Handles start at 1, since 0 means none.
wj_syncobj *wj_sync_find(const wj_process *process, uint32_t gpu, uint32_t handle) {
    return wj_handles_find(&process->gpus[gpu].sync_objects, (uint64_t)handle - 1);
}

static uint32_t add_handle(wj_process *process, uint32_t gpu, wj_syncobj *object) {
    return wj_handles_add(&process->gpus[gpu].sync_objects, object) + 1;
}

int wj_sync_create(wj_process *process, uint32_t gpu, void *argument) {
    struct drm_syncobj_create *args = argument;
    if (args->flags & ~DRM_SYNCOBJ_CREATE_SIGNALED)
        return EINVAL;
    wj_syncobj *object = wj_syncobj_create();
    if (args->flags)
        wj_syncobj_signal(object, 0);
    args->handle = add_handle(process, gpu, object);
    return 0;
}

int wj_sync_destroy(wj_process *process, uint32_t gpu, void *argument) {
    const struct drm_syncobj_destroy *args = argument;
    if (args->pad || !wj_sync_find(process, gpu, args->handle))
        return EINVAL;
    wj_syncobj_release(wj_handles_remove(&process->gpus[gpu].sync_objects, args->handle - 1));
    return 0;
}

static bool is_valid_conversion(const wj_sync_fd_args *args) {
    return !args->pad && !(args->flags & ~(SYNC_FILE | AT_POINT)) &&
           (args->flags & SYNC_FILE || !args->point);
}

int wj_sync_to_fd(wj_process *process, uint32_t gpu, void *argument) {
    wj_sync_fd_args *args = argument;
    wj_syncobj *object = wj_sync_find(process, gpu, args->handle);
    if (!is_valid_conversion(args))
        return EINVAL;
    if (!(args->flags & SYNC_FILE))
        return object ? wj_syncobj_export(object, &args->fd) : EINVAL;
    if (!object)
        return ENOENT;
    bool exists = wj_syncobj_has_reached(object, args->flags & AT_POINT ? args->point : 0);
    return exists ? wj_sync_file_create(&args->fd) : EINVAL;
}

int wj_sync_from_fd(wj_process *process, uint32_t gpu, void *argument) {
    wj_sync_fd_args *args = argument;
    wj_syncobj *object = NULL;
    if (!is_valid_conversion(args))
        return EINVAL;
    if (!(args->flags & SYNC_FILE)) {
        int error = wj_syncobj_import(args->fd, &object);
        if (!error)
            args->handle = add_handle(process, gpu, object);
        return error;
    }
    if (!wj_is_sync_file(args->fd))
        return EINVAL;
    object = wj_sync_find(process, gpu, args->handle);
    if (!object)
        return ENOENT;
    wj_syncobj_signal(object, args->flags & AT_POINT ? args->point : 0);
    return 0;
}

// The program's arrays. With no `points`, each is 0.
typedef struct {
    uint64_t handles, points;
    uint32_t count;
} point_list;

// Nothing is done to any object unless all exist. The caller frees `*found`, whatever happens.
static int find_all(const wj_process *process, uint32_t gpu, point_list list,
                    wj_sync_point **found) {
    const uint32_t *handles = wj_user_pointer(list.handles);
    const uint64_t *points = wj_user_pointer(list.points);
    *found = NULL;
    if (!list.count || list.count > MOST_HANDLES)
        return EINVAL;
    if (!handles)
        return EFAULT;
    *found = wj_allocate(list.count, sizeof **found);
    for (uint32_t i = 0; i < list.count; i++) {
        (*found)[i] =
            (wj_sync_point){wj_sync_find(process, gpu, handles[i]), points ? points[i] : 0};
        if (!(*found)[i].object)
            return ENOENT;
    }
    return 0;
}

static int wait_for(const wj_process *process, uint32_t gpu, point_list list, uint32_t flags,
                    int64_t deadline, uint32_t *first) {
    if (!list.count)
        return 0;
    wj_sync_point *points;
    int error = find_all(process, gpu, list, &points);
    // Unless the caller says otherwise, a fence that has not been submitted is its mistake.
    for (uint32_t i = 0; !error && !(flags & (FOR_SUBMIT | AVAILABLE)) && i < list.count; i++)
        if (!wj_syncobj_has_reached(points[i].object, points[i].point))
            error = EINVAL;
    if (!error)
        error =
            wj_syncobj_wait(points, list.count, flags & ALL, (uint64_t)WJ_MAX(deadline, 0), first);
    free(points);
    return error;
}

int wj_sync_wait(wj_process *process, uint32_t gpu, void *argument) {
    struct drm_syncobj_wait *args = argument;
    if (args->flags & ~(ALL | FOR_SUBMIT | DEADLINE))
        return EINVAL;
    return wait_for(process, gpu, (point_list){args->handles, 0, args->count_handles}, args->flags,
                    args->timeout_nsec, &args->first_signaled);
}

int wj_sync_wait_timeline(wj_process *process, uint32_t gpu, void *argument) {
    struct drm_syncobj_timeline_wait *args = argument;
    if (args->flags & ~(ALL | FOR_SUBMIT | AVAILABLE | DEADLINE))
        return EINVAL;
    return wait_for(process, gpu, (point_list){args->handles, args->points, args->count_handles},
                    args->flags, args->timeout_nsec, &args->first_signaled);
}

int wj_sync_query(wj_process *process, uint32_t gpu, void *argument) {
    const struct drm_syncobj_timeline_array *args = argument;
    uint64_t *answers = wj_user_pointer(args->points);
    if (args->flags & ~DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED)
        return EINVAL;
    wj_sync_point *found;
    int error = find_all(process, gpu, (point_list){args->handles, 0, args->count_handles}, &found);
    if (!error && !answers)
        error = EFAULT;
    for (uint32_t i = 0; !error && i < args->count_handles; i++)
        answers[i] = wj_syncobj_point(found[i].object);
    free(found);
    return error;
}

int wj_sync_transfer(wj_process *process, uint32_t gpu, void *argument) {
    const struct drm_syncobj_transfer *args = argument;
    wj_sync_point from = {wj_sync_find(process, gpu, args->src_handle), args->src_point};
    wj_syncobj *to = wj_sync_find(process, gpu, args->dst_handle);
    if (args->pad)
        return EINVAL;
    if (!from.object || !to)
        return ENOENT;
    if (args->flags & ~FOR_SUBMIT ||
        (!args->flags && !wj_syncobj_has_reached(from.object, from.point)))
        return EINVAL;
    // Their handles may be destroyed during the wait.
    wj_syncobj_retain(from.object);
    wj_syncobj_retain(to);
    uint32_t first;
    int error = wj_syncobj_wait(&from, 1, true, wj_now() + TRANSFER_PATIENCE, &first);
    // With no point on either side, the fence that is copied may be a whole timeline.
    uint64_t timeline = args->dst_point || from.point ? 0 : wj_syncobj_point(from.object);
    if (!error)
        wj_syncobj_signal(to, args->dst_point);
    if (!error && timeline)
        wj_syncobj_signal(to, timeline);
    wj_syncobj_release(from.object);
    wj_syncobj_release(to);
    return error;
}

static void reset(wj_syncobj *object, uint64_t point) {
    (void)point;
    wj_syncobj_reset(object);
}

static int change_all(const wj_process *process, uint32_t gpu, point_list list,
                      void (*change)(wj_syncobj *object, uint64_t point)) {
    wj_sync_point *found;
    int error = find_all(process, gpu, list, &found);
    for (uint32_t i = 0; !error && i < list.count; i++)
        change(found[i].object, found[i].point);
    free(found);
    return error;
}

int wj_sync_reset(wj_process *process, uint32_t gpu, void *argument) {
    const struct drm_syncobj_array *args = argument;
    point_list list = {args->handles, 0, args->count_handles};
    return args->pad ? EINVAL : change_all(process, gpu, list, reset);
}

int wj_sync_signal(wj_process *process, uint32_t gpu, void *argument) {
    const struct drm_syncobj_array *args = argument;
    point_list list = {args->handles, 0, args->count_handles};
    return args->pad ? EINVAL : change_all(process, gpu, list, wj_syncobj_signal);
}

int wj_sync_signal_timeline(wj_process *process, uint32_t gpu, void *argument) {
    const struct drm_syncobj_timeline_array *args = argument;
    point_list list = {args->handles, args->points, args->count_handles};
    return args->flags ? EINVAL : change_all(process, gpu, list, wj_syncobj_add_point);
}
