"""Offload bundles, made as Clang's guide to the offload bundler describes them."""

import ctypes
import hashlib
import struct
import zlib

ZLIB, ZSTD = 0, 1
# Each version of the compressed header, with each method.
KINDS = [(version, method) for version in (1, 2, 3) for method in (ZLIB, ZSTD)]


def plain(*targets, code=b""):
    """A bundle whose entries all hold the same code."""
    names = ["host-x86_64-unknown-linux-gnu-", *(f"hipv4-amdgcn-amd-amdhsa--{t}" for t in targets)]
    start = 32 + sum(24 + len(name) for name in names)
    entries = (struct.pack("<QQQ", start, len(code), len(name)) + name.encode() for name in names)
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(names)) + b"".join(entries) + code


def zstd(data):
    compress = ctypes.CDLL("libzstd.so.1").ZSTD_compress
    compress.restype = ctypes.c_ssize_t
    stream = ctypes.create_string_buffer(len(data) + len(data) // 64 + 1024)
    size = compress(stream, ctypes.c_size_t(len(stream)), data, ctypes.c_size_t(len(data)), 3)
    assert size > 0
    return stream.raw[:size]


def wrapped(stream, plain_size, version, method, digest=bytes(8)):
    sizes = {
        1: struct.pack("<I", plain_size),
        2: struct.pack("<II", 24 + len(stream), plain_size),
        3: struct.pack("<QQ", 32 + len(stream), plain_size),
    }
    return b"CCOB" + struct.pack("<HH", version, method) + sizes[version] + digest + stream


def compressed(data, version, method):
    stream = zstd(data) if method == ZSTD else zlib.compress(data)
    return wrapped(stream, len(data), version, method, hashlib.md5(data).digest()[:8])


def in_program(bundle, name=b".hip_fatbin"):
    """An ELF file with only one section, as a rule that of a program's bundles, and that last."""
    names = b"\0.shstrtab\0%s\0" % name
    start = 4 * 64

    def section(name, kind, offset, size):
        return struct.pack("<IIQQQQ24x", name, kind, 0, 0, offset, size)

    header = struct.pack("<HHIQQQI6H", 2, 62, 1, 0, 0, 64, 0, 64, 0, 0, 64, 3, 1)
    table = bytes(64) + section(1, 3, start, len(names))
    table += section(11, 1, start + len(names), len(bundle))
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + header + table + names + bundle
