// Fails in the way that the argument names. It never ends with status 0.
#include "check.h"

#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv) {
    const char *way = argv[argc - 1];
    int local = 0;
    if (!strcmp(way, "before start-up"))
        rocshmem_barrier_all();
    start();
    int *cell = rocshmem_calloc(1, sizeof *cell);
    if (!strcmp(way, "bad PE"))
        rocshmem_int_p(cell, 1, pes);
    if (!strcmp(way, "outside the heap"))
        rocshmem_putmem(&local, cell, sizeof local, next);
    if (!strcmp(way, "different sizes"))
        rocshmem_malloc(100 + me);
    if (!strcmp(way, "exhausted") && !rocshmem_malloc((size_t)1 << 40) && rocshmem_malloc(1))
        return 7 + finish();
    if (!strcmp(way, "global exit") && me == pes - 1)
        rocshmem_global_exit(42);
    if (!strcmp(way, "death") && me == pes - 1) {
        // A child that outlives the PE must not hide its death.
        if (!fork())
            _exit(sleep(3));
        raise(SIGKILL);
    }
    rocshmem_free(cell);
    if (!strcmp(way, "double free"))
        rocshmem_free(cell);
    if (!strcmp(way, "use after free"))
        rocshmem_int_g(cell, next);
    return 2;
}
