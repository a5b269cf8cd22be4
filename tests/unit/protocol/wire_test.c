#include "protocol/wire.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void carries_a_message_and_a_descriptor(void **state) {
    (void)state;
    int pair[2];
    int pipe_ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    assert_int_equal(pipe(pipe_ends), 0);
    wj_message message = {.type = WJ_MESSAGE_WELCOME, .welcome.account = 42};
    assert_true(wj_wire_send(pair[0], &message, pipe_ends[1]));
    assert_true(wj_wire_send(pair[0], &message, pipe_ends[1]));
    close(pair[0]);
    wj_message received;
    int fd = -1;
    assert_int_equal(wj_wire_receive(pair[1], &received, &fd), WJ_WIRE_OK);
    assert_int_equal(received.welcome.account, 42);
    char byte = 0;
    assert_int_equal(write(fd, "x", 1), 1);
    assert_int_equal(read(pipe_ends[0], &byte, 1), 1);
    assert_int_equal(byte, 'x');
    assert_int_equal(wj_wire_receive(pair[1], &received, NULL), WJ_WIRE_MALFORMED);
    char rest[sizeof received];
    assert_true(read(pair[1], rest, sizeof rest) > 0);
    assert_int_equal(wj_wire_receive(pair[1], &received, &fd), WJ_WIRE_CLOSED);
    assert_int_equal(fd, -1);
}

static wj_wire_status receive_raw(uint32_t version, uint32_t type, size_t length) {
    uint32_t words[4096] = {version, type};
    int pair[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    assert_int_equal(write(pair[0], words, length), length);
    wj_message message;
    wj_wire_status status = wj_wire_receive(pair[1], &message, NULL);
    close(pair[0]);
    close(pair[1]);
    return status;
}

static void judges_what_it_receives(void **state) {
    (void)state;
    assert_int_equal(receive_raw(WJ_WIRE_VERSION, WJ_MESSAGE_HELLO, 8), WJ_WIRE_OK);
    assert_int_equal(receive_raw(WJ_WIRE_VERSION, WJ_MESSAGE_HELLO, 7), WJ_WIRE_MALFORMED);
    assert_int_equal(receive_raw(WJ_WIRE_VERSION, WJ_MESSAGE_WELCOME, 100), WJ_WIRE_MALFORMED);
    assert_int_equal(receive_raw(WJ_WIRE_VERSION, WJ_MESSAGE_TYPE_COUNT, 8), WJ_WIRE_MALFORMED);
    assert_int_equal(receive_raw(999, WJ_MESSAGE_HELLO, 8), WJ_WIRE_OTHER_VERSION);
    assert_int_equal(receive_raw(999, WJ_MESSAGE_REFUSED, 264), WJ_WIRE_OK);
}

static void refuses_a_long_socket_path(void **state) {
    (void)state;
    char folder[200] = "";
    struct sockaddr_un address;
    assert_false(wj_wire_address(memset(folder, 'a', 96), &address));
    folder[95] = '\0';
    assert_true(wj_wire_address(folder, &address));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(carries_a_message_and_a_descriptor),
        cmocka_unit_test(judges_what_it_receives),
        cmocka_unit_test(refuses_a_long_socket_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
