// A second process, forked before the first HIP call, and a line between the two.
#pragma once
#include "check.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct Line {
    int socket;

    // A descriptor may go along.
    template <class T> void send(T value, int descriptor = -1) const {
        transfer(&value, sizeof value, &descriptor, true);
    }
    template <class T> T receive(int *descriptor = nullptr) const {
        T value;
        transfer(&value, sizeof value, descriptor, false);
        return value;
    }
    // Returns once the other side has called it too.
    void meet() const {
        send('.');
        REQUIRE(receive<char>() == '.');
    }

  private:
    void transfer(void *bytes, size_t size, int *descriptor, bool sending) const {
        alignas(cmsghdr) char room[CMSG_SPACE(sizeof(int))] = {};
        iovec data = {bytes, size};
        msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
        auto *control = reinterpret_cast<cmsghdr *>(room);
        if (descriptor && (!sending || *descriptor >= 0)) {
            control->cmsg_len = CMSG_LEN(sizeof(int));
            control->cmsg_level = SOL_SOCKET;
            control->cmsg_type = SCM_RIGHTS;
            memcpy(CMSG_DATA(control), descriptor, sizeof(int));
            message.msg_control = room;
            message.msg_controllen = sizeof room;
        }
        ssize_t moved = sending ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, 0);
        REQUIRE(moved == ssize_t(size));
        if (descriptor && !sending)
            memcpy(descriptor, CMSG_DATA(control), sizeof(int));
    }
};

struct Partner : Line {
    pid_t pid;

    template <class F> explicit Partner(F body) : Line{} {
        int ends[2];
        REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
        pid = fork();
        close(ends[pid == 0 ? 0 : 1]);
        if (pid == 0) {
            body(Line{ends[1]});
            exit(failures != 0);
        }
        socket = ends[0];
    }
    // As waitpid gives it.
    int status() const {
        int status = -1;
        REQUIRE(waitpid(pid, &status, 0) == pid);
        return status;
    }
};
