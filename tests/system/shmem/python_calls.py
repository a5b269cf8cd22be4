"""One PE's part in the tests of rocshmem4py. The argument names a function here to run."""

import array
import contextlib
import ctypes
import functools
import gc
import operator
import os
import random
import signal
import sys
import time

import rocshmem4py as shmem

HEAP = int(os.environ["ROCSHMEM_HEAP_SIZE"])
GRANULE = 256
WORLD = shmem.ROCSHMEM_TEAM_WORLD
hip = ctypes.CDLL("libamdhip64.so")
me = pes = following = previous = checks = 0


def check(got, want):
    global checks
    checks += 1
    assert got == want, f"{got!r:.200} is not {want!r:.200}"


@contextlib.contextmanager
def raises(words):
    try:
        yield
    except shmem.RocshmemError as error:
        check(words if words in str(error) else str(error), words)
    else:
        raise AssertionError(f"nothing said '{words}'")


def copy(to, source, size):
    """HIP's own, so that the library is not the judge of its own work."""
    addresses = [ctypes.c_void_p(int(each)) for each in (to, source)]
    assert hip.hipMemcpy(*addresses, ctypes.c_size_t(size), 4) == 0


def write(address, values, code="i"):
    data = array.array(code, values)
    copy(address, data.buffer_info()[0], len(data) * data.itemsize)


def read(address, count, code="i"):
    data = array.array(code, [0] * count)
    copy(data.buffer_info()[0], address, count * data.itemsize)
    return list(data)


def numbers(pe, count=300):
    return [1000 * pe - 7 * i for i in range(count)]


def learn_place():
    global me, pes, following, previous
    me, pes = shmem.rocshmem_my_pe(), shmem.rocshmem_n_pes()
    following, previous = (me + 1) % pes, (me - 1) % pes


def start():
    shmem.set_hip_device_from_env()
    shmem.rocshmem_init()
    learn_place()


def test_transfers(source, dest):
    for call, peer, *stream in [
        (shmem.rocshmem_putmem, following),
        (shmem.rocshmem_putmem_nbi, following),
        (shmem.rocshmem_putmem_on_stream, following, 0),
        (shmem.rocshmem_getmem, previous),
        (shmem.rocshmem_getmem_nbi, previous),
        (shmem.rocshmem_getmem_on_stream, previous, 0),
    ]:
        write(dest, [5] * 301)
        shmem.rocshmem_barrier_all()
        call(dest.ptr, source.ptr, 1200, peer, *stream)
        shmem.rocshmem_quiet()
        shmem.rocshmem_barrier_all_on_stream(0)
        check(read(dest, 301), [*numbers(previous), 5])
    shmem.rocshmem_int_get(dest, source, 3, me)
    check(read(dest, 4), [*numbers(me, 3), numbers(previous)[3]])


def test_signals(source, dest):
    with shmem.SymmetricBuffer(8) as flag:
        write(flag, [0], "Q")
        for round, (call, *stream) in enumerate(
            [
                (shmem.rocshmem_putmem_signal,),
                (shmem.rocshmem_putmem_signal_nbi,),
                (shmem.rocshmem_putmem_signal_on_stream, 0),
            ],
            start=1,
        ):
            write(dest, [0] * 300)
            shmem.rocshmem_barrier_all()
            time.sleep(0.02 * (me == 0))
            call(dest, source, 1200, flag, 1 << 40, shmem.ROCSHMEM_SIGNAL_ADD, following, *stream)
            if stream:
                shmem.rocshmem_signal_wait_until_on_stream(flag, shmem.ROCSHMEM_CMP_GT, 2 << 40, 0)
            else:
                seen = shmem.rocshmem_signal_wait_until(flag, shmem.ROCSHMEM_CMP_GE, round << 40)
                check(seen, round << 40)
            check(read(dest, 300), numbers(previous))
        check(shmem.rocshmem_signal_fetch(flag), 3 << 40)
        write(dest, [0] * 3)
        shmem.rocshmem_barrier_all()
        shmem.rocshmem_int_put_signal(
            dest, source, 2, flag, 9, shmem.ROCSHMEM_SIGNAL_SET, following
        )
        shmem.rocshmem_signal_wait_until(flag, shmem.ROCSHMEM_CMP_EQ, 9)
        check(read(dest, 3), [*numbers(previous, 2), 0])


def test_atomics():
    words = shmem.rocshmem_calloc(4, 8)
    tickets = [shmem.rocshmem_long_atomic_fetch_inc(words, 0) for _ in range(10)]
    shmem.rocshmem_long_atomic_add(words + 8, -sum(tickets), 0)
    check(shmem.rocshmem_int_atomic_compare_swap(words + 16, 0, -9, following), 0)
    check(shmem.rocshmem_int_atomic_compare_swap(words + 16, 0, 4, following), -9)
    check(shmem.rocshmem_uint32_atomic_fetch_and(words + 16, 0xF0, following), 2**32 - 9)
    shmem.rocshmem_float_atomic_set(words + 24, 0.1, following)
    shmem.rocshmem_float_wait_until(words + 24, shmem.ROCSHMEM_CMP_EQ, 0.1)
    shmem.rocshmem_barrier_all()
    check(shmem.rocshmem_long_g(words + 8, 0), -sum(range(10 * pes)))
    check(read(words + 16, 2), [0xF0, 0])
    tests = [shmem.rocshmem_int_test(words + 16, cmp, -1) for cmp in range(6)]
    check(tests, [False, True, True, True, False, False])
    shmem.rocshmem_free(words)


def test_team(source, dest, members):
    stride = members.step
    status, team = shmem.rocshmem_team_split_strided(WORLD, members[0], stride, len(members))
    check((status, team == shmem.ROCSHMEM_TEAM_INVALID), (0, me not in members))
    shmem.rocshmem_barrier(team)
    if me not in members:
        return
    rank = members.index(me)
    check((shmem.rocshmem_team_my_pe(team), shmem.rocshmem_team_n_pes(team)), (rank, len(members)))
    check([shmem.rocshmem_team_translate_pe(team, k, WORLD) for k in range(5)][rank], me)
    shmem.rocshmem_broadcastmem(team, dest, source, 1200, 0)
    check(read(dest, 300), numbers(members[0]))
    shmem.rocshmem_broadcastmem_on_stream(team, dest, source, 1200, len(members) - 1, 0)
    check(read(dest, 300), numbers(members[-1]))
    for call, *stream in (shmem.rocshmem_alltoallmem,), (shmem.rocshmem_alltoallmem_on_stream, 0):
        write(dest, [1] * 300)
        call(team, dest, source, 40, *stream)
        want = [value for pe in members for value in numbers(pe)[10 * rank :][:10]]
        check(read(dest, len(want)), want)
    for call, combine in [
        (shmem.rocshmem_int_sum_reduce, operator.add),
        (shmem.rocshmem_int_min_reduce, min),
        (shmem.rocshmem_int_xor_reduce, operator.xor),
    ]:
        call(team, dest, source, 300)
        columns = zip(*map(numbers, members), strict=True)
        check(read(dest, 300), [functools.reduce(combine, column) for column in columns])
    write(dest, [me + 0.25], "d")
    shmem.rocshmem_double_sum_reduce(team, dest, dest, 1)
    check(read(dest, 1, "d"), [sum(members) + len(members) / 4])
    shmem.rocshmem_team_destroy(team)
    with raises("has been destroyed"):
        shmem.rocshmem_barrier(team)


def test_buffers():
    owner = shmem.SymmetricBuffer(1200)
    address = owner.ptr
    write(owner, numbers(me))
    shmem.rocshmem_barrier_all()
    peer = shmem.rocshmem_get_peer_buffer(owner, following)
    check(read(peer.__cuda_array_interface__["data"][0], 300), numbers(following))
    check(shmem.rocshmem_get_heap_bases(owner)[following], peer.ptr)
    shmem.SymmetricBuffer(1200, ptr=address, own_data=False).free()
    check(shmem.rocshmem_int_g(address + 4, me), numbers(me)[1])
    owner.free()
    with shmem.SymmetricBuffer(1200) as successor:
        check(successor.ptr, address)
        for stale in owner, peer:
            with raises("use after free"):
                stale.put(successor, 4, me)
        with raises("double free"):
            owner.free()

    # Freed by its address, an owner must not harm the next block to be there.
    owner = shmem.SymmetricBuffer(8)
    borrower = shmem.SymmetricBuffer(8, ptr=owner.ptr, own_data=False)
    shmem.rocshmem_free(owner.ptr)
    with shmem.SymmetricBuffer(8) as successor:
        check(successor.ptr, address)
        with raises("use after free"):
            borrower.get_remote_ptr(me)
        with raises("double free"):
            owner.free()
        del owner
        gc.collect()
        check(successor.ptr, address)

    # The PEs drop it at different times, and it comes back only after the last has.
    kept = shmem.SymmetricBuffer(HEAP)
    if me or pes == 1:
        kept = None
    if pes > 1:
        with raises("exhausted"):
            shmem.rocshmem_malloc(1)
    del kept
    gc.collect()
    shmem.rocshmem_free(shmem.rocshmem_malloc(HEAP))


def test_allocating_while_a_stream_waits():
    stream = ctypes.c_void_p()
    assert hip.hipStreamCreateWithFlags(ctypes.byref(stream), 1) == 0
    flag = shmem.rocshmem_calloc(1, 8)
    shmem.rocshmem_signal_wait_until_on_stream(flag, shmem.ROCSHMEM_CMP_EQ, 1, stream.value)
    shmem.SymmetricBuffer(8)
    shmem.rocshmem_free(shmem.rocshmem_malloc(8))
    shmem.rocshmem_uint64_atomic_set(flag, 1, me)
    check((hip.hipStreamSynchronize(stream), hip.hipStreamDestroy(stream)), (0, 0))
    shmem.rocshmem_free(flag)


def test_allocator_against_a_map():
    base = shmem.rocshmem_malloc(HEAP)
    shmem.rocshmem_free(base)
    chance, used, blocks = random.Random(1), bytearray(HEAP // GRANULE), {}
    for _ in range(200):
        if blocks and chance.random() < 0.4:
            first = chance.choice(sorted(blocks))
            shmem.rocshmem_free(base + first * GRANULE)
            length = blocks.pop(first)
            used[first : first + length] = bytes(length)
            continue
        size = chance.randint(1, HEAP // chance.choice((4, 30, 1000)))
        room = bytes(-(-size // GRANULE))
        if room not in used:
            with raises("the symmetric heap is exhausted"):
                shmem.rocshmem_malloc(size)
            continue
        first, rest = divmod(shmem.rocshmem_malloc(size) - base, GRANULE)
        check((rest, used[first : first + len(room)]), (0, room))
        used[first : first + len(room)] = b"\1" * len(room)
        blocks[first] = len(room)
    for first in blocks:
        shmem.rocshmem_free(base + first * GRANULE)


def test_mistakes():
    block, freed = shmem.rocshmem_calloc(1, 100), shmem.rocshmem_malloc(8)
    shmem.rocshmem_free(freed)
    local = ctypes.c_int64()
    outside = ctypes.addressof(local)
    for words, call, *arguments in [
        (f"PE {pes} is out of range", shmem.rocshmem_putmem, block, block, 4, pes),
        ("PE -1 is out of range", shmem.rocshmem_ptr, block, -1),
        (f"{1 << 32} is out of range", shmem.rocshmem_int_g, block, 1 << 32),
        ("out of range", shmem.rocshmem_broadcastmem, WORLD, block, block, 4, pes),
        ("out of range", shmem.rocshmem_team_split_strided, WORLD, 0, 1, pes + 1),
        ("outside the symmetric heap", shmem.rocshmem_getmem, block, outside, 4, me),
        ("outside the symmetric heap", shmem.rocshmem_free, outside),
        ("outside the symmetric heap", shmem.rocshmem_putmem, block, block, 2**64 - 1, me),
        ("overrun", shmem.rocshmem_putmem_on_stream, block + 98, block, 4, me, 0),
        ("address is null", shmem.rocshmem_getmem, 0, block, 4, me),
        ("double free", shmem.rocshmem_free, freed),
        ("not at its start", shmem.rocshmem_free, block + 8),
        ("use after free", shmem.rocshmem_putmem, freed, block, 4, me),
        ("use after free", shmem.rocshmem_putmem, block, freed, 4, me),
        ("use after free", shmem.rocshmem_int_wait_until, freed, 0, 1),
        ("exhausted", shmem.rocshmem_malloc, HEAP),
        ("exhausted", shmem.rocshmem_calloc, 1 << 33, 1 << 33),
        ("out of range", shmem.rocshmem_malloc, -1),
        ("power of two", shmem.rocshmem_align, 24, 8),
        ("not aligned", shmem.rocshmem_long_atomic_inc, block + 4, me),
        ("does not fit", shmem.rocshmem_int_atomic_set, block, 1 << 31, me),
        ("ROCSHMEM_CMP_", shmem.rocshmem_signal_wait_until_on_stream, block, 6, 0, 0),
        ("ROCSHMEM_SIGNAL_SET", shmem.rocshmem_putmem_signal, block, block, 1, block, 1, 2, me),
        ("team is invalid", shmem.rocshmem_alltoallmem, -1, block, block, 1),
        ("already been started", shmem.rocshmem_init),
    ]:
        with raises(words):
            call(*arguments)
    if pes > 1:
        with raises("the arguments differ between PEs"):
            shmem.rocshmem_malloc(64 + (me == 1))
        with raises("instead"):
            shmem.rocshmem_sync_all() if me else shmem.rocshmem_malloc(8)
        with raises("PE 0 failed in rocshmem_free" if me else "double free"):
            shmem.rocshmem_free(block if me else freed)
        for call, *arguments in [
            (shmem.SymmetricBuffer,),
            (shmem.rocshmem_int_sum_reduce, WORLD, block, block),
            (shmem.rocshmem_team_split_strided, WORLD, 0, 1),
        ]:
            with raises("PE 0 failed in rocshmem_" if me else "out of range"):
                call(*arguments, 1 if me else -(1 << 40))
    # Nothing was lost, and the job goes on.
    check(read(block, 25), [0] * 25)
    shmem.rocshmem_free(block)


def test_too_many_teams():
    teams = [shmem.rocshmem_team_split_strided(WORLD, 0, 1, pes)[1] for _ in range(63)]
    with raises("at most 64 teams"):
        shmem.rocshmem_team_split_strided(WORLD, 0, 1, pes)
    shmem.rocshmem_barrier_on_stream(teams[-1], 0)


def test_unstarted():
    for call, *arguments in [
        (shmem.rocshmem_my_pe,),
        (shmem.rocshmem_barrier_all,),
        (shmem.rocshmem_finalize,),
        (shmem.rocshmem_int_p, 8, 1, 0),
        (shmem.SymmetricBuffer, 8),
    ]:
        with raises("has not been started"):
            call(*arguments)


def exchange():
    with shmem.SymmetricBuffer(1200) as source, shmem.SymmetricBuffer(1204) as dest:
        write(source, numbers(me))
        test_transfers(source, dest)
        test_signals(source, dest)
        test_team(source, dest, range(pes))
        test_team(source, dest, range(pes - 1, -1, -2))


def everything():
    test_unstarted()
    start()
    exchange()
    test_atomics()
    test_buffers()
    test_allocating_while_a_stream_waits()
    test_allocator_against_a_map()
    test_mistakes()
    test_too_many_teams()
    stale = shmem.SymmetricBuffer(8)
    shmem.rocshmem_finalize()
    test_unstarted()
    start()
    exchange()
    with raises("use after free"):
        stale.get_remote_ptr(0)
    shmem.rocshmem_finalize()


def with_mpi():
    shmem.init_with_mpi()
    learn_place()
    exchange()
    shmem.finalize_with_mpi()


def death():
    """The survivors wait in three ways."""
    start()
    flag = shmem.rocshmem_calloc(1, 8)
    if me == pes - 1:
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGKILL)
    with raises(f"PE {pes - 1} has died"):
        if me == 0:
            shmem.rocshmem_barrier_all_on_stream(0)
            shmem.hip_device_synchronize()
        elif me == 1:
            shmem.rocshmem_signal_wait_until(flag, shmem.ROCSHMEM_CMP_EQ, 1)
        else:
            shmem.rocshmem_barrier_all()
    with raises("has died"):
        shmem.rocshmem_finalize()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print(f"PE {me} of {pes} passed {checks} checks")
