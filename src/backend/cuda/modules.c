#include "backend/cuda/modules.h"

#include "backend/cuda/card.h"
#include "backend/order/program_order.h"
#include "compiler/ptx/translate.h"
#include "exec/cache.h"
#include "object/loaded.h"
#include "protocol/settings.h"
#include "util/futex.h"
#include "util/log.h"
#include "util/pool.h"
#include "util/thread.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { INPUT_PTX = 1, MOST_REGISTERS = 0, ERROR_LOG = 5, ERROR_LOG_BYTES = 6 };
enum { LOCAL_BYTES = 3, MOST_SHARED_BYTES = 8, STACK_LIMIT = 0 };

static void *modules; // A tsearch tree, by key.
static wj_cache cache;
static atomic_uint compiles; // That are under way.

static int compare(const void *a, const void *b) {
    return memcmp(a, b, sizeof(wj_key));
}

static void decline(wj_module *module, const char *problem) {
    module->problem = problem;
    module->state = WJ_DECLINED;
    wj_pool_nudge();
}

static void *as_option(uintptr_t number) {
    return (void *)number; // NOLINT(performance-no-int-to-ptr)
}

static bool compile(wj_module *module) {
    char log[1024] = "";
    int options[] = {MOST_REGISTERS, ERROR_LOG, ERROR_LOG_BYTES};
    void *values[] = {as_option(module->needs.registers), log, as_option(sizeof log)},
         *image = NULL;
    wj_cuda_handle linker;
    size_t size = 0;
    wj_card_enter(0);
    WJ_CUDA(cuLinkCreate, WJ_COUNT(options), options, values, &linker);
    int error = wj_cuda.cuLinkAddData(linker, INPUT_PTX, module->text, strlen(module->text) + 1,
                                      "kernel", 0, NULL, NULL);
    error = error ? error : wj_cuda.cuLinkComplete(linker, &image, &size);
    if (!error)
        module->image = (wj_blob){memcpy(wj_allocate(size, 1), image, size), (uint32_t)size, 0};
    else if (*log)
        wj_log("NVIDIA's driver cannot compile a kernel, so it runs on the CPU: %s", log);
    WJ_CUDA(cuLinkDestroy, linker);
    wj_card_leave();
    return !error;
}

typedef struct {
    wj_module *module;
    void (*compiled)(wj_module *module);
} order;

static void *fill_order(void *argument) {
    order given = *(order *)argument;
    wj_module *module = given.module;
    free(argument);
    bool is_cached = wj_cache_load(&cache, module->key, &module->image);
    bool is_compiled = is_cached || compile(module);
    if (is_compiled && !is_cached)
        wj_cache_store(&cache, module->key, module->image);
    free(module->text);
    if (is_compiled)
        given.compiled(module);
    else
        decline(module, "NVIDIA's driver cannot compile it");
    compiles--;
    wj_futex_wake(&compiles, 1);
    return NULL;
}

void wj_start_compiler(void) {
    char nothing[] = ".version 7.0\n.target sm_70\n.address_size 64\n.entry kernel() { exit; }\n";
    wj_module module = {.needs.registers = 32, .text = nothing};
    sigset_t signals;
    wj_block_signals(WJ_BLOCK_ASYNCHRONOUS, &signals);
    compile(&module);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    free(module.image.bytes);
    wj_cache_open(&cache);
}

void wj_await_compiles(void) {
    for (unsigned count; (count = compiles);)
        wj_futex_wait(&compiles, count, WJ_FOREVER);
}

static void dump(wj_address_map *memory, uint64_t entry, const wj_module *module) {
    const char *folder = wj_settings()->dump_folder;
    if (!folder)
        return;
    char name[128];
    wj_name_code(memory, entry, name, sizeof name);
    name[strcspn(name, "/+")] = '\0';
    char *path = wj_format("%s/%s.%08" PRIx32 ".ptx", folder, name, (uint32_t)module->key.low);
    wj_make_folders(folder, 0777);
    FILE *file = fopen(path, "we");
    if (!file || (fputs(module->text, file) < 0) | fclose(file))
        wj_log("cannot write %s: %m", path);
    free(path);
}

typedef struct {
    wj_program_order *order;
    uint64_t entry;
} ordered_code;

static uint64_t position_of(const void *context, int64_t offset) {
    const ordered_code *code = context;
    return wj_position_of(code->order, code->entry + (uint64_t)offset);
}

static char *translate(const wj_kernel_code *kernel, const wj_ptx_request *request,
                       wj_module *module) {
    uint64_t entry = request->setup.entry;
    wj_region memory, code;
    module->problem = "its code is not in GPU memory";
    if (!wj_address_map_find(kernel->memory, entry, &memory))
        return NULL;
    if (!wj_code_segment_at(kernel->memory, entry, &code))
        code = memory;
    ordered_code ordered = {wj_find_program_order(kernel, entry), entry};
    wj_ptx_code around = {(const uint32_t *)(memory.host + (entry - memory.base)),
                          (int64_t)(memory.base - entry),
                          (int64_t)(memory.base + memory.size - entry),
                          (int64_t)(code.base - entry),
                          (int64_t)(code.base + code.size - entry),
                          position_of,
                          &ordered};
    char *text = wj_ptx_translate(request, around, &module->needs, &module->problem);
    free(ordered.order);
    return text;
}

static wj_key key_of(const wj_module *module) {
    const wj_card_facts *card = wj_card();
    uint64_t compiler =
        (uint64_t)card->driver_version << 16 | (uint64_t)(card->major << 8 | card->minor);
    compiler |= (uint64_t)module->threads << 48;
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(module->text, strlen(module->text),
                              XXH3_64bits_withSeed(&module->needs, sizeof module->needs, compiler));
    return (wj_key){hash.low64, hash.high64};
}

wj_module *wj_module_for(const wj_kernel_code *kernel, const wj_ptx_request *request,
                         void (*compiled)(wj_module *module)) {
    wj_module *module = wj_allocate(1, sizeof *module);
    module->threads = 32 * wj_ptx_waves(request);
    module->text = translate(kernel, request, module);
    if (module->text) {
        module->key = key_of(module);
    } else {
        module->key.low = (uintptr_t)module->problem;
        module->state = WJ_DECLINED;
    }
    wj_module *known = *(wj_module **)wj_require_memory(tsearch(module, &modules, compare));
    if (known != module) {
        free(module->text);
        free(module);
    } else if (module->text) {
        dump(kernel->memory, request->setup.entry, module);
        order *given = wj_allocate(1, sizeof *given);
        *given = (order){module, compiled};
        pthread_t thread;
        compiles++;
        if (wj_start_thread(&thread, "module", WJ_BLOCK_ALL, fill_order, given))
            fill_order(given);
        else
            pthread_detach(thread);
    }
    return known;
}

// A launch that needs more stack than its context has would wait for the other kernels too.
static int make_stack(wj_cuda_handle function) {
    int needed = 0;
    size_t limit = 0;
    WJ_CUDA(cuFuncGetAttribute, &needed, LOCAL_BYTES, function);
    WJ_CUDA(cuCtxGetLimit, &limit, STACK_LIMIT);
    return (size_t)needed > limit ? wj_cuda.cuCtxSetLimit(STACK_LIMIT, (size_t)needed) : 0;
}

void wj_module_load(wj_module *module, unsigned context) {
    wj_cuda_handle loaded;
    wj_card_enter(context);
    bool is_loaded = !wj_cuda.cuModuleLoadData(&loaded, module->image.bytes) &&
                     !wj_cuda.cuModuleGetFunction(&module->function, loaded, "kernel") &&
                     !make_stack(module->function);
    if (is_loaded)
        WJ_CUDA(cuFuncSetAttribute, module->function, MOST_SHARED_BYTES, wj_card()->shared_bytes);
    wj_card_leave();
    free(module->image.bytes);
    module->context = context;
    if (!is_loaded) {
        decline(module, "the card has no room for its code or its registers");
        return;
    }
    module->state = WJ_LOADED;
    wj_pool_nudge();
}

uint32_t wj_module_capacity(const wj_module *module, uint32_t lds_bytes) {
    int each = 0;
    wj_card_enter(module->context);
    WJ_CUDA(cuOccupancyMaxActiveBlocksPerMultiprocessor, &each, module->function,
            (int)module->threads, wj_shared_bytes(lds_bytes));
    wj_card_leave();
    return (uint32_t)(each * wj_card()->multiprocessors);
}
