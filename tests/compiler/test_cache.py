"""The disk cache: hits, keys, eviction, and every way in which it can be unusable."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest

import harness

from .rig import CLIENT, MOCK, Client, adder

NOBODY = 65534


def test_a_second_process_compiles_nothing(rig):
    rig.run(rig.request())
    assert rig.start().order(0, rig.request())
    assert rig.run(rig.request()) == []
    assert rig.compiled() == ["a"]
    [entry] = rig.entries()
    assert (rig.cache.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (0o700, 0o600)


def with_another_build_id(program, folder):
    notes = harness.execute(["readelf", "-n", program]).check().stdout
    identity = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
    copy = Path(shutil.copy(program, folder))
    copy.write_bytes(program.read_bytes().replace(identity, identity[::-1]))
    return copy


def test_the_key_covers_the_request_and_both_builds(rig):
    rig.run(rig.request())
    rig.run(rig.request("b"))
    rig.run(rig.request(), WAVEJIT_COMPILER=with_another_build_id(MOCK, rig.folder))
    client = Client(rig, [with_another_build_id(CLIENT, rig.folder)], rig.env)
    assert client.now(0, rig.request())
    assert client.finish() == 0
    assert len(rig.compiled()) == len(rig.entries()) == 4


def flip(offset):
    def damage(entry, _other):
        content = bytearray(entry.read_bytes())
        content[offset] ^= 1
        entry.write_bytes(content)

    return damage


def link_to_copy(entry, _other):
    entry.symlink_to(entry.rename(entry.parent.parent / "copy"))


DAMAGE = {
    **{f"byte {offset}": flip(offset) for offset in (0, 8, 24, 28, 32, -1)},
    "empty": lambda entry, _: entry.write_bytes(b""),
    "cut": lambda entry, _: entry.write_bytes(entry.read_bytes()[:-1]),
    "longer": lambda entry, _: entry.write_bytes(entry.read_bytes() + b"\0"),
    "another's content": lambda entry, other: shutil.copy(other, entry),
    "writable by the group": lambda entry, _: entry.chmod(0o620),
    "writable by all": lambda entry, _: entry.chmod(0o602),
    "link": link_to_copy,
    "pipe": lambda entry, _: (entry.unlink(), os.mkfifo(entry, 0o600)),
}
if os.geteuid() == 0:
    DAMAGE["another user's"] = lambda entry, _: os.chown(entry, NOBODY, NOBODY)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_entry_is_replaced(rig, damage):
    rig.start().now(0, rig.request("other", adder(7)))
    [other] = rig.entries()
    rig.run(rig.request())
    [entry] = rig.entries() - {other}
    DAMAGE[damage](entry, other)
    assert rig.run(rig.request()) == rig.run(rig.request()) == []
    assert rig.compiled() == ["other", "a", "a"]


UNSAFE = {"group": (0o770, -1, "others can write"), "all": (0o707, -1, "others can write")}
if os.geteuid() == 0:
    UNSAFE["foreign"] = (0o700, NOBODY, "another user owns it")


@pytest.mark.parametrize("kind", UNSAFE)
def test_a_folder_that_is_not_private_is_refused(rig, kind):
    mode, owner, cause = UNSAFE[kind]
    rig.run(rig.request())
    rig.cache.chmod(mode)
    os.chown(rig.cache, owner, -1)
    [message] = rig.run(rig.request())
    assert cause in message
    rig.run(rig.request("b"))
    assert (rig.compiled(), len(rig.entries())) == (["a", "a", "b"], 1)


def test_a_read_only_cache_still_gives_hits(rig):
    rig.run(rig.request())
    rig.cache.chmod(0o500)
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert rig.run(rig.request(), *powerless) == rig.run(rig.request("b"), *powerless) == []
    assert (rig.compiled(), len(rig.entries())) == (["a", "b"], 1)


def test_a_full_disk_leaves_nothing_behind(rig):
    """A limit on the size of files cuts writes short, as a full disk does."""
    request = rig.request(code=adder(padding=100_000))
    assert rig.run(request, "prlimit", "--fsize=4096") == []
    assert rig.entries() == set()


@pytest.mark.parametrize("home", [None, "", "missing", "file"])
def test_no_home(rig, home):
    path = {"missing": rig.folder / "missing", "file": rig.new_file()}.get(home, home)
    for _ in range(2):
        assert rig.run(rig.request(), HOME=path, WAVEJIT_CACHE_DIR=None) == []
    assert rig.compiled() == ["a", "a"]
    assert not (rig.folder / "missing").exists()


def test_where_it_is(rig):
    unset = {"HOME": rig.folder, "WAVEJIT_CACHE_DIR": None}
    rig.run(rig.request(), harness.WAVEJIT, "--cache", "off")
    assert not rig.cache.exists()
    rig.run(rig.request(), **unset)
    rig.run(rig.request(), XDG_CACHE_HOME=rig.folder / "xdg", **unset)
    rig.run(rig.request(), harness.WAVEJIT, "--cache-dir", rig.folder / "chosen")
    for folder in (".cache/wavejit", "xdg/wavejit", "chosen"):
        assert len(rig.entries(rig.folder / folder)) == 1


def test_the_least_recently_used_go_first(rig):
    def request(tag):
        return rig.request(tag, adder(padding=200_000))

    for tag in range(4):
        before = rig.entries()
        rig.run(request(tag))
        [entry] = rig.entries() - before
        os.utime(entry, (time.time() - 9000 + tag,) * 2)
    (rig.cache / "notes.txt").touch()
    os.utime(rig.cache / "notes.txt", (0, 0))
    for tag in (0, 4, 5):
        rig.run(request(tag), harness.WAVEJIT, "--cache-size", "1")
    client = rig.start()
    kept = [tag for tag in range(6) if client.order(tag, request(tag))]
    assert kept == [0, 3, 4, 5]
    assert (rig.cache / "notes.txt").exists()


def test_concurrent_writers(rig):
    requests = [rig.request(tag, adder(tag % 3, padding=100_000)) for tag in range(40)]
    clients = [rig.start(WAVEJIT_CACHE_SIZE=1) for _ in range(4)]
    for slot, request in enumerate(requests):
        for client in clients:
            client.tell("now", slot, 10, request)
    for client in clients:
        assert all(client.answer() for _ in requests)
        assert [client.call(slot, 0) for slot in range(40)] == [slot % 3 for slot in range(40)]
        assert (client.finish(), client.messages()) == (0, [])
    # Each writer may overshoot by the entry that it was adding while another trimmed.
    assert 0 < sum(entry.stat().st_size for entry in rig.entries()) < 2**20 + 4 * 101_000
    assert all(entry.suffix == ".code" for entry in rig.entries())
