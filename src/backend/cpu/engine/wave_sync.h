// Global wave sync: a GPU's barriers and semaphores between waves of any workgroups.
#pragma once

#include "exec/step.h"

#include <pthread.h>

typedef struct {
    int32_t counter;
    uint32_t releases; // How often all its waiting waves were let go.
} wj_sync_resource;

typedef struct wj_wave_sync {
    pthread_mutex_t lock;
    wj_sync_resource resources[WJ_SYNC_RESOURCES];
} wj_wave_sync;

// Runs a WAVE_SYNC step.
const wj_step *wj_sync_waves(wj_wave *wave, const wj_step *step);
