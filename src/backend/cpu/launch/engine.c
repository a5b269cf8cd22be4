#include "backend/cpu/handlers/handler_table.h"
#include "backend/cpu/launch/translations.h"
#include "ir/lift.h"
#include "protocol/settings.h"
#include "util/log.h"

#include <stdlib.h>

static _Atomic uint64_t code_versions;

static wj_tiers choose_tiers(void) {
    wj_tiers tiers = {.mode = wj_settings()->engine, .simd = wj_simd_choose()};
    tiers.disabled = (unsigned)wj_settings()->disabled;
    tiers.handlers = wj_handlers(tiers.simd);
    // Compiled code would yield in other places, and from a moment that differs between runs.
    tiers.shuffles = wj_schedule_seed(&tiers.seed);
    if (tiers.shuffles && tiers.mode != WJ_ENGINE_JIT)
        tiers.mode = WJ_ENGINE_INTERPRETER;
    if (tiers.simd != WJ_SIMD_PORTABLE)
        return tiers;
    if (tiers.mode == WJ_ENGINE_JIT)
        wj_fatal("--engine jit needs the AVX2 or the AVX-512 vector path");
    tiers.mode = WJ_ENGINE_INTERPRETER;
    return tiers;
}

wj_engine *wj_engine_create(const wj_backend_config *config) {
    wj_stats_prepare();
    wj_has_silicon_numerics = wj_settings()->numerics == WJ_NUMERICS_SILICON;
    wj_engine *engine = wj_allocate(1, sizeof *engine);
    engine->config = *config;
    engine->tiers = choose_tiers();
    pthread_mutex_init(&engine->lock, NULL);
    pthread_mutex_init(&engine->sync.lock, NULL);
    engine->code_version = ++code_versions;
    return engine;
}

void wj_engine_destroy(wj_engine *engine) {
    wj_engine_drop_code(engine);
    pthread_mutex_destroy(&engine->lock);
    pthread_mutex_destroy(&engine->sync.lock);
    free(engine);
}

void wj_engine_invalidate_code(wj_engine *engine) {
    engine->code_version = ++code_versions;
    if (wj_stats_enabled)
        wj_stats_forget_addresses();
}
