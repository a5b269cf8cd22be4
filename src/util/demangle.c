#include "util/demangle.h"

#include "util/util.h"

#include <dlfcn.h>
#include <string.h>

#define RUNTIME "libstdc++.so.6"
#define ELLIPSIS "..."

void wj_demangle_load_runtime(void) {
    static void *library;
    if (!library)
        library = dlopen(RUNTIME, RTLD_LAZY);
}

static char *(*_Atomic demangler)(const char *, char *, size_t *, int *);

// ROCr is C++, so its runtime is loaded, though only privately when HIP came through dlopen.
void wj_demangle_prepare(void) {
    if (demangler)
        return;
    void *library = dlopen(RUNTIME, RTLD_LAZY | RTLD_NOLOAD);
    demangler = dlsym(library ? library : RTLD_DEFAULT, "__cxa_demangle");
}

char *wj_demangle(const char *name) {
    // Without the prefix, a C name such as "f" would be read as a type.
    if (strncmp(name, "_Z", 2) != 0)
        return wj_copy_text(name);
    wj_demangle_prepare();
    int status;
    char *plain = demangler ? demangler(name, NULL, NULL, &status) : NULL;
    return plain ? plain : wj_copy_text(name);
}

static void drop_signature(char *name) {
    size_t end = strlen(name);
    if (!end || name[end - 1] != ')')
        return;
    int depth = 0;
    do {
        end--;
        depth += (name[end] == ')') - (name[end] == '(');
    } while (depth && end);
    if (end)
        name[end] = '\0';
    // Only a template has its return type in its name.
    const char *rest = name + (strncmp(name, "void ", 5) == 0 ? 5 : 0);
    memmove(name, rest, strlen(rest) + 1);
}

static int nesting_of(char letter) {
    return (letter == '<') - (letter == '>');
}

// Elides the argument lists that lie `level` deep, where that makes them shorter.
static void elide_arguments(char *name, int level) {
    char *list = NULL;
    int depth = 0;
    for (char *at = name; *at; at++) {
        depth += nesting_of(*at);
        if (*at == '<' && depth == level) {
            list = at + 1;
        } else if (*at == '>' && depth == level - 1 && list && at > list + strlen(ELLIPSIS)) {
            char *end = mempcpy(list, ELLIPSIS, strlen(ELLIPSIS));
            at = memmove(end, at, strlen(at) + 1);
        }
    }
}

void wj_shorten_name(char *name, size_t width) {
    drop_signature(name);
    int level = 0, depth = 0;
    for (const char *at = name; *at; at++) {
        depth += nesting_of(*at);
        level = WJ_MAX(level, depth);
    }
    for (; level && strlen(name) > width; level--)
        elide_arguments(name, level);
    if (strlen(name) > width)
        memcpy(name + width - strlen(ELLIPSIS), ELLIPSIS, sizeof ELLIPSIS);
}
