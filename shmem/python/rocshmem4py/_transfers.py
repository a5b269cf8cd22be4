"""Puts, gets and signals. Sizes are in bytes, and a stream is a hipStream_t as an integer."""

from . import _generic
from ._library import Address, call

__all__ = [
    "rocshmem_fence",
    "rocshmem_getmem",
    "rocshmem_getmem_nbi",
    "rocshmem_getmem_on_stream",
    "rocshmem_putmem",
    "rocshmem_putmem_nbi",
    "rocshmem_putmem_on_stream",
    "rocshmem_putmem_signal",
    "rocshmem_putmem_signal_nbi",
    "rocshmem_putmem_signal_on_stream",
    "rocshmem_quiet",
    "rocshmem_quiet_on_stream",
    "rocshmem_signal_fetch",
    "rocshmem_signal_wait_until",
    "rocshmem_signal_wait_until_on_stream",
]


def rocshmem_putmem(dest: Address, source: Address, nelems: int, pe: int) -> None:
    """Copies from any local memory to the PE's `dest`."""
    _generic.put("rocshmem_putmem", "B", dest, source, nelems, pe, blocking=True)


def rocshmem_getmem(dest: Address, source: Address, nelems: int, pe: int) -> None:
    """Copies from the PE's `source` to any local memory."""
    _generic.get("rocshmem_getmem", "B", dest, source, nelems, pe, blocking=True)


def rocshmem_putmem_nbi(dest: Address, source: Address, nelems: int, pe: int) -> None:
    """It is complete after rocshmem_quiet, or a barrier."""
    _generic.put("rocshmem_putmem_nbi", "B", dest, source, nelems, pe, blocking=False)


def rocshmem_getmem_nbi(dest: Address, source: Address, nelems: int, pe: int) -> None:
    _generic.get("rocshmem_getmem_nbi", "B", dest, source, nelems, pe, blocking=False)


def rocshmem_putmem_on_stream(
    dest: Address, source: Address, nelems: int, pe: int, stream: int
) -> None:
    call("rocshmem_putmem_on_stream", dest, source, nelems, pe, stream)


def rocshmem_getmem_on_stream(
    dest: Address, source: Address, nelems: int, pe: int, stream: int
) -> None:
    call("rocshmem_getmem_on_stream", dest, source, nelems, pe, stream)


def rocshmem_putmem_signal(
    dest: Address,
    source: Address,
    nelems: int,
    sig_addr: Address,
    signal: int,
    sig_op: int,
    pe: int,
) -> None:
    """A put, after which the PE's 64 bits at `sig_addr` are set or added to."""
    arguments = dest, source, nelems, sig_addr, signal, sig_op, pe
    _generic.put_signal("rocshmem_putmem_signal", "B", *arguments, blocking=True)


def rocshmem_putmem_signal_nbi(
    dest: Address,
    source: Address,
    nelems: int,
    sig_addr: Address,
    signal: int,
    sig_op: int,
    pe: int,
) -> None:
    arguments = dest, source, nelems, sig_addr, signal, sig_op, pe
    _generic.put_signal("rocshmem_putmem_signal_nbi", "B", *arguments, blocking=False)


def rocshmem_putmem_signal_on_stream(
    dest: Address,
    source: Address,
    nelems: int,
    sig_addr: Address,
    signal: int,
    sig_op: int,
    pe: int,
    stream: int,
) -> None:
    arguments = dest, source, nelems, sig_addr, signal, sig_op, pe
    call("rocshmem_putmem_signal_on_stream", *arguments, stream)


def rocshmem_signal_fetch(sig_addr: Address) -> int:
    return int(_generic.peek("rocshmem_signal_fetch", "Q", sig_addr))


def rocshmem_signal_wait_until(sig_addr: Address, cmp: int, cmp_value: int) -> int:
    """Returns the value that ended the wait."""
    return int(_generic.wait_until("rocshmem_signal_wait_until", "Q", sig_addr, cmp, cmp_value))


def rocshmem_signal_wait_until_on_stream(
    sig_addr: Address, cmp: int, cmp_value: int, stream: int
) -> None:
    call("rocshmem_signal_wait_until_on_stream", sig_addr, cmp, cmp_value, stream)


def rocshmem_fence() -> None:
    """Keeps the host's earlier puts before its later ones."""
    call("rocshmem_fence")


def rocshmem_quiet() -> None:
    """Completes the host's non-blocking calls."""
    call("rocshmem_quiet")


def rocshmem_quiet_on_stream(stream: int) -> None:
    call("rocshmem_quiet_on_stream", stream)
