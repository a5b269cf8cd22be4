#include "util/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_PRIVATE_DESCRIPTOR = 200 };

int wj_move_descriptor_aside(int fd) {
    int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_DESCRIPTOR);
    if (moved < 0)
        return fd;
    close(fd);
    return moved;
}

static ino_t socket_inode(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

wj_socket wj_socket_keep(int fd) {
    fd = wj_move_descriptor_aside(fd);
    return (wj_socket){fd, socket_inode(fd)};
}

bool wj_socket_is_intact(wj_socket socket) {
    return socket.inode && socket_inode(socket.fd) == socket.inode;
}

void wj_socket_close(wj_socket *socket) {
    if (wj_socket_is_intact(*socket))
        close(socket->fd);
    *socket = (wj_socket){.fd = -1};
}
