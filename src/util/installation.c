#include "util/installation.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

static const char *prefix;

static void find_prefix(void) {
    static char own[PATH_MAX];
    Dl_info symbol;
    struct link_map *object = NULL;
    bool found = dladdr1(own, &symbol, (void **)&object, RTLD_DL_LINKMAP);
    const char *file = found && object->l_name[0] ? object->l_name : "/proc/self/exe";
    prefix = realpath(file, own) ? dirname(dirname(own)) : "/usr";
}

const char *wj_installation(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_prefix);
    return prefix;
}
