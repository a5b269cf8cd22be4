"""The daemon's socket, for the scripts that the tests run under wavejit."""

import os
import socket
import struct


def connect():
    client = socket.socket(socket.AF_UNIX)
    client.connect(f"{os.environ['WAVEJIT_DAEMON_DIR']}/daemon.sock")
    return client


def daemon_pid():
    """Whoever refuses a message of another version. The listener's credentials may be older."""
    with connect() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        client.send(struct.pack("II", 0, 1))
        pid = struct.unpack("3i", client.recvmsg(4096, 64)[1][0][2])[0]
        assert not client.recv(1)
        return pid
