"""What the calls for each type are made of. A type is one of the `struct` module's codes."""

import ctypes
import enum
import operator
import struct
from typing import Any

from ._library import (
    INVALID,
    WORLD,
    Address,
    Collective,
    RocshmemError,
    before_collective,
    call,
    fitted,
)

# These follow layout.h.
Operation = enum.IntEnum(
    "Operation",
    "LOAD STORE SWAP COMPARE_SWAP ADD AND OR XOR SUM PROD MIN MAX BROADCAST ALLTOALL FCOLLECT",
    start=0,
)
NBI = 4
SIGNED, FLOAT = 16, 32
COMPARISONS = (operator.eq, operator.ne, operator.gt, operator.ge, operator.lt, operator.le)


def c_team(team: int) -> int:
    """AMD's package has its own numbers for the two fixed teams."""
    return {0: WORLD, -1: INVALID}.get(team, team)


def mode(blocking: bool) -> int:
    return 0 if blocking else NBI


def to_bits(name: str, code: str, value: float) -> int:
    try:
        return int.from_bytes(struct.pack(f"<{code}", value), "little")
    except (struct.error, OverflowError) as error:
        raise RocshmemError(f"{name}: {value!r} does not fit its type: {error}") from None


def from_bits(code: str, bits: int) -> Any:
    return struct.unpack_from(f"<{code}", bits.to_bytes(8, "little"))[0]


def put(
    name: str, code: str, dest: Address, source: Address, count: int, pe: int, *, blocking: bool
) -> None:
    size = count * struct.calcsize(code)
    call("rocshmemx_put", name, mode(blocking), WORLD, dest, source, size, pe)


def get(
    name: str, code: str, dest: Address, source: Address, count: int, pe: int, *, blocking: bool
) -> None:
    size = count * struct.calcsize(code)
    call("rocshmemx_get", name, mode(blocking), WORLD, dest, source, size, pe)


def put_signal(
    name: str, code: str, dest: Address, source: Address, count: int, *rest: Address, blocking: bool
) -> None:
    size = count * struct.calcsize(code)
    call("rocshmemx_put_signal", name, mode(blocking), WORLD, dest, source, size, *rest)


def atomic(
    name: str,
    code: str,
    operation: Operation,
    dest: Address,
    pe: int,
    operand: float = 0,
    expected: float = 0,
) -> Any:
    words = to_bits(name, code, operand), to_bits(name, code, expected)
    size = struct.calcsize(code)
    return from_bits(code, call("rocshmemx_atomic", name, WORLD, operation, dest, size, *words, pe))


def peek(name: str, code: str, ivar: Address, cmp: int = 0, attempt: int = 0) -> Any:
    size = struct.calcsize(code)
    call("rocshmemx_poll", name, ivar, 1, size, cmp, attempt)
    return from_bits(code, call("rocshmemx_peek", name, ivar, size))


def holds(name: str, code: str, seen: float, cmp: int, value: float) -> bool:
    return bool(COMPARISONS[cmp](seen, from_bits(code, to_bits(name, code, value))))


def test(name: str, code: str, ivar: Address, cmp: int, value: float) -> bool:
    return holds(name, code, peek(name, code, ivar, cmp), cmp, value)


def wait_until(name: str, code: str, ivar: Address, cmp: int, value: float) -> Any:
    """The loop is here, so that a signal such as Ctrl-C can end it."""
    attempt = 0
    while not holds(name, code, seen := peek(name, code, ivar, cmp, attempt), cmp, value):
        attempt += 1
    return seen


def collective(
    name: str,
    code: str,
    operation: Operation,
    team: int,
    dest: Address,
    source: Address,
    count: int,
    root: int = 0,
) -> None:
    size = struct.calcsize(code)
    kind = FLOAT if code in "fd" else SIGNED if code.islower() else 0
    with before_collective(name, c_team(team)):
        words = [fitted(name, "w", word) for word in (c_team(team), dest, source, count * size)]
        work = Collective(operation, size | kind, fitted(name, "i", root), *words)
    call("rocshmemx_collective", name, 0, ctypes.byref(work))
