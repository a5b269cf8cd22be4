// Stands in for LLVM. A request is a line, "VERB NUMBER TAG", and then the object that it compiles
// to. Each is noted, with the ids of the worker and its parent, in the file that MOCK_LOG names.
#include "compiler/compile.h"
#include "util/util.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void note(const char *line) {
    FILE *log = fopen(getenv("MOCK_LOG"), "a");
    fprintf(log, "%d %d %s\n", getpid(), getppid(), line);
    fclose(log);
}

static void act(const char *verb, int number) {
    if (strcmp(verb, "signal") == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        fputs("last words\nand more\n", stderr);
        raise(number);
    } else if (strcmp(verb, "work") == 0) {
        for (uint64_t end = wj_cpu_time() + (uint64_t)number * 1000000; wj_cpu_time() < end;) {
        }
    } else if (strcmp(verb, "hold") == 0) {
        while (access(getenv("MOCK_GATE"), F_OK) != 0)
            usleep(2000);
    }
}

bool wj_compile(const void *request, size_t size, bool with_text, wj_compiled *out) {
    const char *object = (const char *)memchr(request, '\n', size) + 1;
    char *verb = strndup(request, (size_t)(object - 1 - (const char *)request));
    note(verb);
    char *rest = strchr(verb, ' ');
    *rest++ = '\0';
    act(verb, (int)strtol(rest, NULL, 10));
    bool refused = strcmp(verb, "refuse") == 0;
    free(verb);
    size -= (size_t)(object - (const char *)request);
    *out = (wj_compiled){.object = memcpy(wj_allocate(size, 1), object, size),
                         .object_size = size,
                         .wave_ir = with_text ? "the wave IR" : NULL,
                         .llvm_ir = with_text ? "the LLVM IR" : NULL,
                         .assembly = with_text ? "the assembly" : NULL,
                         .error = refused ? "the request is malformed" : NULL};
    return !refused;
}

void wj_compiled_free(wj_compiled *compiled) {
    free(compiled->object);
}
