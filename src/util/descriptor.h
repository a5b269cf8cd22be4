// Descriptors that the library keeps inside a program, which knows nothing of them.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Moves a descriptor away from the low numbers, which programs assume they may redirect.
int wj_move_descriptor_aside(int fd);

// A socket that the program may close, and whose number it may then use for something else.
typedef struct {
    int fd;
    ino_t inode; // 0 for no socket.
} wj_socket;

// Moves `fd` aside, and remembers what it is. -1 gives no socket.
wj_socket wj_socket_keep(int fd);
bool wj_socket_is_intact(wj_socket socket);
void wj_socket_close(wj_socket *socket);
