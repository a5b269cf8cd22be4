#include "backend/cpu/engine/wave_sync.h"

// Returns whether the wave may go on.
static bool act(wj_sync_resource *resource, wj_sync_action action, int32_t value, bool again) {
    switch (action) {
    case WJ_SYNC_INIT: resource->counter = value; return true;
    case WJ_SYNC_RELEASE_ALL: resource->releases++; return true;
    case WJ_SYNC_SIGNAL:
        resource->counter = (int32_t)((uint32_t)resource->counter + (uint32_t)value);
        return true;
    case WJ_SYNC_WAIT:
        if (resource->counter <= 0)
            return false;
        resource->counter--;
        return true;
    case WJ_SYNC_BARRIER:
        if (again)
            return false;
        if (resource->counter > 0) {
            resource->counter--;
            return false;
        }
        resource->counter = value;
        resource->releases++;
        return true;
    }
    return true;
}

const wj_step *wj_sync_waves(wj_wave *wave, const wj_step *step) {
    const uint32_t *operands = wj_at(wave, step->arg[0]);
    wj_sync_resource *resource = &wave->sync->resources[operands[0] % WJ_SYNC_RESOURCES];
    pthread_mutex_lock(&wave->sync->lock);
    bool released = wave->awaits_sync && wave->sync_releases != resource->releases;
    wave->awaits_sync =
        !released && !act(resource, step->imm, (int32_t)operands[1], wave->awaits_sync);
    wave->sync_releases = resource->releases;
    pthread_mutex_unlock(&wave->sync->lock);
    wave->stalled |= wave->awaits_sync;
    uint64_t waits = wave->awaits_sync ? UINT64_MAX : 0;
    memcpy(wj_at(wave, step->result), &waits, sizeof waits);
    return step + 1;
}
