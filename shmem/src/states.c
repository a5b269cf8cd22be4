#include "states.h"

#include "errors.h"
#include "gpu.h"

#include <pthread.h>
#include <rocshmem/host.h>
#include <stdlib.h>

static struct unit {
    const void *symbol;
    bool published;
    struct unit *next;
} *units;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool all_published;

void rocshmemx_add_state(const void *symbol) {
    struct unit *unit = malloc(sizeof *unit);
    if (!unit) {
        wj_fail(__func__, "the host is out of memory");
        return;
    }
    pthread_mutex_lock(&lock);
    *unit = (struct unit){.symbol = symbol, .next = units};
    units = unit;
    all_published = false;
    pthread_mutex_unlock(&lock);
}

void rocshmemx_remove_state(const void *symbol) {
    pthread_mutex_lock(&lock);
    struct unit **link = &units;
    while (*link && (*link)->symbol != symbol)
        link = &(*link)->next;
    struct unit *unit = *link;
    if (unit)
        *link = unit->next;
    pthread_mutex_unlock(&lock);
    free(unit);
}

static bool set_all(const char *call, bool published, const rocshmemx_state_t *state) {
    bool done = true;
    pthread_mutex_lock(&lock);
    for (struct unit *unit = units; unit; unit = unit->next) {
        if (unit->published != published)
            done &= wj_gpu_publish(call, unit->symbol, state);
        unit->published = published;
    }
    all_published = published;
    pthread_mutex_unlock(&lock);
    return done;
}

bool wj_states_publish(const char *call) {
    return all_published || set_all(call, true, &wj_state);
}

bool wj_states_withdraw(const char *call) {
    return set_all(call, false, &(rocshmemx_state_t){0});
}
