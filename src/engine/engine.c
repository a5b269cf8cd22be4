#include "base/log.h"
#include "engine/handlers.h"
#include "engine/kernel.h"

#include <stdlib.h>

static wj_tiers choose_tiers(void) {
    wj_tiers tiers = {.mode = wj_engine_mode_choose(), .simd = wj_simd_choose()};
    tiers.handlers = wj_handlers(tiers.simd);
    if (tiers.simd != WJ_SIMD_PORTABLE)
        return tiers;
    if (tiers.mode == WJ_ENGINE_JIT)
        wj_fatal("--engine jit needs the AVX2 or the AVX-512 vector path");
    tiers.mode = WJ_ENGINE_INTERPRETER;
    return tiers;
}

wj_engine *wj_engine_create(const wj_engine_config *config) {
    wj_stats_prepare();
    wj_engine *engine = wj_allocate(1, sizeof *engine);
    engine->config = *config;
    engine->tiers = choose_tiers();
    pthread_mutex_init(&engine->lock, NULL);
    pthread_mutex_init(&engine->sync.lock, NULL);
    engine->code = wj_code_create(&engine->config, engine->tiers);
    return engine;
}

void wj_engine_destroy(wj_engine *engine) {
    wj_code_release(engine->code);
    pthread_mutex_destroy(&engine->lock);
    pthread_mutex_destroy(&engine->sync.lock);
    free(engine);
}

void wj_engine_invalidate_code(wj_engine *engine) {
    engine->code_may_be_stale = true;
    if (wj_stats_enabled)
        wj_stats_forget_addresses();
}

// Runtimes announce every module that they load, and that seldom changes code which has run.
wj_code *wj_engine_code(wj_engine *engine) {
    pthread_mutex_lock(&engine->lock);
    if (atomic_exchange(&engine->code_may_be_stale, false) && !wj_code_is_current(engine->code)) {
        wj_code_release(engine->code);
        engine->code = wj_code_create(&engine->config, engine->tiers);
    }
    wj_code *code = wj_code_retain(engine->code);
    pthread_mutex_unlock(&engine->lock);
    return code;
}
