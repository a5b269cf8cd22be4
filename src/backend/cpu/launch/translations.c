// Runtimes announce every module that they load or unload, and that seldom changes code which has
// run. So each code object has translations of its own, which are compared with GPU memory only
// when one of its kernels is next launched. A load then costs nothing for what else is loaded.
#include "backend/cpu/launch/translations.h"

#include "backend/cpu/watch/watch.h"
#include "object/loaded.h"

#include <search.h>
#include <stdlib.h>

typedef struct wj_translations {
    uint64_t start, end;
    uint64_t version; // The engine's, when these last matched memory.
    wj_code *code;    // A list, by what is watched.
    LIST_ENTRY(wj_translations) link;
} translations;

// Those that overlap compare equal.
static int compare(const void *left, const void *right) {
    const translations *a = left, *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

static translations *find(wj_engine *engine, uint64_t start, uint64_t end) {
    translations **node = (translations **)tfind(&(translations){.start = start, .end = end},
                                                 &engine->objects, compare);
    return node ? *node : NULL;
}

static void drop(wj_engine *engine, translations *object) {
    for (wj_code *code = object->code, *next; code; code = next) {
        next = code->next;
        wj_code_release(code);
    }
    tdelete(object, &engine->objects, compare);
    LIST_REMOVE(object, link);
    engine->object_count--;
    free(object);
}

static bool keep_if_current(wj_engine *engine, translations *object) {
    uint64_t version = engine->code_version;
    for (wj_code *code = object->code; code && object->version != version; code = code->next) {
        if (!wj_code_is_current(code)) {
            drop(engine, object);
            return false;
        }
    }
    object->version = version;
    return true;
}

// An unloaded object's addresses may never be used again.
static void sweep(wj_engine *engine) {
    enum { FEW = 16 };
    if (engine->object_count < 2 * engine->objects_after_sweep + FEW)
        return;
    for (translations *each = LIST_FIRST(&engine->object_list), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        keep_if_current(engine, each);
    }
    engine->objects_after_sweep = engine->object_count;
}

// Code that is in no object shares with the rest of its region.
static translations *add(wj_engine *engine, uint64_t entry) {
    wj_region place;
    if (!wj_code_object_at(engine->config.memory, entry, &place) &&
        !wj_address_map_find(engine->config.memory, entry, &place))
        place = (wj_region){.base = entry, .size = 1};
    translations *added = wj_allocate(1, sizeof *added);
    added->start = place.base;
    added->end = place.base + place.size;
    added->version = engine->code_version;
    for (translations *old; (old = find(engine, added->start, added->end));)
        drop(engine, old);
    sweep(engine);
    wj_require_memory(tsearch(added, &engine->objects, compare));
    LIST_INSERT_HEAD(&engine->object_list, added, link);
    engine->object_count++;
    return added;
}

wj_code *wj_engine_code(wj_engine *engine, uint64_t entry, unsigned watches, uint64_t identity) {
    entry = WJ_MIN(entry, UINT64_MAX - 1);
    pthread_mutex_lock(&engine->lock);
    translations *object = find(engine, entry, entry + 1);
    if (!object || !keep_if_current(engine, object))
        object = add(engine, entry);
    wj_code *code = object->code;
    while (code && (code->tiers.watches != watches || code->tiers.identity != identity))
        code = code->next;
    if (!code) {
        wj_tiers tiers = engine->tiers;
        tiers.watches = watches;
        tiers.identity = identity;
        if (watches)
            tiers.handlers = wj_watching_handlers(tiers.handlers, !(watches & ~WJ_LIGHT_WATCHES));
        if (watches & WJ_STEPWISE_WATCHES)
            tiers.mode = WJ_ENGINE_INTERPRETER;
        code = wj_code_create(&engine->config, tiers, object->end - object->start);
        code->next = object->code;
        object->code = code;
    }
    wj_code_retain(code);
    pthread_mutex_unlock(&engine->lock);
    return code;
}

void wj_engine_drop_code(wj_engine *engine) {
    while (!LIST_EMPTY(&engine->object_list))
        drop(engine, LIST_FIRST(&engine->object_list));
}
