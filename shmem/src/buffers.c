// Registered buffers. Any memory can be the local side of a transfer here, so registering only
// keeps the account by which a wrong call is told from a right one.
#include "errors.h"
#include "health.h"

#include <pthread.h>
#include <rocshmem/host.h>
#include <stdlib.h>

static struct buffer {
    uintptr_t start, end;
    struct buffer *next;
} *buffers;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int rocshmem_buffer_register(void *addr, size_t length) {
    struct buffer wanted = {(uintptr_t)addr, (uintptr_t)addr + length, NULL};
    if (!wj_is_started(__func__))
        return ROCSHMEM_ERROR;
    if (!addr || wanted.end <= wanted.start)
        return !wj_refuse(__func__, "there are no %zu bytes at %p", length, addr);
    pthread_mutex_lock(&lock);
    struct buffer **link = &buffers;
    while (*link && ((*link)->end <= wanted.start || wanted.end <= (*link)->start))
        link = &(*link)->next;
    bool overlaps = *link, added = !overlaps && (*link = malloc(sizeof wanted));
    if (added)
        **link = wanted;
    pthread_mutex_unlock(&lock);
    if (overlaps)
        return !wj_refuse(__func__, "the %zu bytes at %p overlap a registered buffer", length,
                          addr);
    return added ? ROCSHMEM_SUCCESS : !wj_fail(__func__, "the host is out of memory");
}

int rocshmem_buffer_unregister(void *addr) {
    pthread_mutex_lock(&lock);
    struct buffer **link = &buffers;
    while (*link && (*link)->start != (uintptr_t)addr)
        link = &(*link)->next;
    struct buffer *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&lock);
    if (!found)
        return !wj_refuse(__func__, "no registered buffer starts at %p", addr);
    free(found);
    return ROCSHMEM_SUCCESS;
}

void rocshmem_buffer_unregister_all(void) {
    pthread_mutex_lock(&lock);
    for (struct buffer *next; buffers; buffers = next) {
        next = buffers->next;
        free(buffers);
    }
    pthread_mutex_unlock(&lock);
}

void *rocshmem_buffer_register_symmetric(void *addr, size_t length) {
    wj_refuse(__func__, "not supported: for the %zu bytes at %p, use rocshmem_malloc", length,
              addr);
    return NULL;
}

int rocshmem_buffer_unregister_symmetric(void *addr) {
    return !wj_refuse(__func__, "no symmetric buffer is registered at %p", addr);
}
