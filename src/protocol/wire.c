#include "protocol/wire.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

// A stopped daemon must give an error rather than a hang, but a loaded machine must not.
enum { ANSWER_TIMEOUT_SECONDS = 20 };

#define HEADER_BYTES offsetof(wj_message, refusal)
#define BODY_BYTES(member) sizeof(((wj_message *)0)->member)

static const size_t body_bytes[WJ_MESSAGE_TYPE_COUNT] = {
    [WJ_MESSAGE_KERNEL] = BODY_BYTES(kernel),     [WJ_MESSAGE_REFUSED] = BODY_BYTES(refusal),
    [WJ_MESSAGE_WELCOME] = BODY_BYTES(welcome),   [WJ_MESSAGE_SHARE] = BODY_BYTES(share),
    [WJ_MESSAGE_ADOPT] = BODY_BYTES(adopted_pid),
};

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} descriptor_control;

bool wj_wire_address(const char *folder, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length =
        snprintf(address->sun_path, sizeof address->sun_path, "%s/" WJ_SOCKET_NAME, folder);
    return length > 0 && (size_t)length < sizeof address->sun_path;
}

static bool start_listening(int fd, const struct sockaddr_un *address) {
    return bind(fd, (const struct sockaddr *)address, sizeof *address) == 0 &&
           chmod(address->sun_path, 0600) == 0 && listen(fd, SOMAXCONN) == 0;
}

pid_t wj_wire_peer(int socket) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    return known && peer.uid == geteuid() ? peer.pid : -1;
}

static bool start_connection(int fd, const struct sockaddr_un *address) {
    struct timeval timeout = {.tv_sec = ANSWER_TIMEOUT_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    if (TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)address, sizeof *address)) < 0)
        return false;
    errno = EACCES;
    return wj_wire_peer(fd) >= 0;
}

static int open_socket(const char *folder, bool (*start)(int, const struct sockaddr_un *)) {
    struct sockaddr_un address;
    if (!wj_wire_address(folder, &address)) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || start(fd, &address))
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

int wj_wire_listen(const char *folder) {
    return open_socket(folder, start_listening);
}

int wj_wire_connect(const char *folder) {
    return open_socket(folder, start_connection);
}

bool wj_wire_send(int socket, const wj_message *message, int descriptor) {
    uint32_t header[] = {WJ_WIRE_VERSION, message->type};
    struct iovec data[] = {{header, sizeof header},
                           {(char *)message + HEADER_BYTES, body_bytes[message->type]}};
    struct msghdr packet = {.msg_iov = data, .msg_iovlen = 2};
    descriptor_control control = {.bytes = {0}};
    if (descriptor >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), &descriptor, sizeof descriptor);
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
    }
    return sendmsg(socket, &packet, MSG_NOSIGNAL | MSG_DONTWAIT) ==
           (ssize_t)(HEADER_BYTES + body_bytes[message->type]);
}

static wj_wire_status receive_body(int socket, wj_message *message, ssize_t length, int flags) {
    if (length <= 0)
        return WJ_WIRE_CLOSED;
    if ((size_t)length < HEADER_BYTES)
        return WJ_WIRE_MALFORMED;
    if (message->version != WJ_WIRE_VERSION && message->type != WJ_MESSAGE_REFUSED)
        return WJ_WIRE_OTHER_VERSION;
    if (flags & (MSG_TRUNC | MSG_CTRUNC) || message->type >= WJ_MESSAGE_TYPE_COUNT)
        return WJ_WIRE_MALFORMED;
    size_t size = body_bytes[message->type];
    if (size && recv(socket, (char *)message + HEADER_BYTES, size, MSG_DONTWAIT) != (ssize_t)size)
        return WJ_WIRE_MALFORMED;
    if (message->type == WJ_MESSAGE_REFUSED)
        message->refusal[sizeof message->refusal - 1] = '\0';
    return WJ_WIRE_OK;
}

wj_wire_status wj_wire_receive(int socket, wj_message *message, int *descriptor) {
    descriptor_control control = {.bytes = {0}};
    struct iovec data = {message, HEADER_BYTES};
    // With room for one descriptor at most, the kernel closes any others.
    struct msghdr packet = {.msg_iov = &data,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = descriptor ? CMSG_LEN(sizeof(int)) : 0};
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC));
    wj_wire_status status = receive_body(socket, message, length, packet.msg_flags);
    int received = -1;
    if (control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&received, control.bytes + CMSG_LEN(0), sizeof received);
    if (status != WJ_WIRE_OK && received >= 0)
        close(received);
    if (descriptor)
        *descriptor = status == WJ_WIRE_OK ? received : -1;
    return status;
}

bool wj_wire_ask(int socket, wj_message *message, int descriptor, int *answer_descriptor) {
    // A daemon that has already refused and hung up has still left its reason.
    if (!wj_wire_send(socket, message, descriptor))
        shutdown(socket, SHUT_RDWR);
    wj_wire_status status = wj_wire_receive(socket, message, answer_descriptor);
    if (status == WJ_WIRE_OK)
        return message->type != WJ_MESSAGE_REFUSED;
    message->type = WJ_MESSAGE_REFUSED;
    (void)snprintf(message->refusal, sizeof message->refusal, "%s",
                   status == WJ_WIRE_CLOSED ? "it did not answer"
                                            : "it is not wavejit, or is another version");
    return false;
}
