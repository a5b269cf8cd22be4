#include "object/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool map(int fd, wj_bytes *file) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
        return false;
    }
    void *data = status.st_size ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    *file = (wj_bytes){data, status.st_size};
    return data != MAP_FAILED;
}

bool wj_map_file(const char *path, wj_bytes *file) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool mapped = map(fd, file);
    close(fd);
    return mapped;
}

void wj_unmap_file(wj_bytes file) {
    if (file.size)
        munmap((void *)file.data, file.size);
}
