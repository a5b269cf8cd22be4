"""The GPU follows the program's offload bundle, whether that is plain or compressed."""

import json
import random
import struct
import zlib

import pytest

import bundles
import harness
from daemon.rig import LIBRARY

DEFAULT, GFX942, GFX1100 = 90010, 90402, 110000
each_kind = pytest.mark.parametrize(("version", "method"), bundles.KINDS)


@pytest.fixture
def chosen_for(tmp_path):
    def choose(bundle, *launcher):
        program = tmp_path / "program"
        program.write_bytes(bundles.in_program(bundle))
        result = harness.execute([*launcher, harness.WAVEJIT, "--print-config", program]).check()
        assert result.stderr == ""
        return json.loads(result.stdout)["vm"]["gpu"]["device"]["gfx_target_version"]

    return choose


@pytest.mark.parametrize("kind", [None, *bundles.KINDS], ids=str)
def test_the_first_gpu_that_the_program_has_code_for(chosen_for, kind):
    code = random.Random(1).randbytes(300_000)
    for targets, expected in [
        (["gfx1100", "gfx900", "gfx942:xnack-"], GFX942),
        (["gfx11-generic"], GFX1100),
        ([*(f"gfx{number}" for number in range(7000, 7062)), "gfx1100"], GFX1100),
        (["gfx900"], DEFAULT),
    ]:
        bundle = bundles.plain(*targets, code=code)
        assert chosen_for(bundles.compressed(bundle, *kind) if kind else bundle) == expected


@each_kind
def test_a_damaged_bundle_is_passed_over(chosen_for, version, method):
    table = bundles.plain("gfx942")
    whole = bundles.compressed(table, version, method)
    assert chosen_for(whole) == GFX942
    for damaged in [
        *(whole[:length] for length in (0, 6, 10, 20, 33, len(whole) // 2)),
        whole[:4] + struct.pack("<HH", 4, method) + whole[8:],
        whole[:4] + struct.pack("<HH", version, 2) + whole[8:],
        whole[:4] + struct.pack("<HH", version, 1 - method) + whole[8:],
        bundles.compressed(table[:-1], version, method),
        bundles.compressed(whole, version, method),
    ]:
        assert chosen_for(damaged) == DEFAULT


def zeros_as_zstd(start, size):
    """A frame with a window of 128 MiB, a raw block, and then blocks that each repeat a byte."""

    def block(size, kind, is_last=False):
        return struct.pack("<I", size << 3 | kind << 1 | is_last)[:3]

    repeats = (block(1 << 17, 1) + b"\0") * (size >> 17)
    return b"\x28\xb5\x2f\xfd\0\x88" + block(len(start), 0) + start + repeats + block(0, 0, True)


def zeros_as_zlib(start, size):
    """It lacks its end, which would take long to work out."""
    stream = zlib.compressobj()
    head, mebibyte = (
        stream.compress(data) + stream.flush(zlib.Z_FULL_FLUSH) for data in (start, bytes(1 << 20))
    )
    return head + mebibyte * (size >> 20)


@pytest.mark.parametrize("method", [bundles.ZLIB, bundles.ZSTD])
def test_only_the_table_is_decompressed(chosen_for, method):
    table, size = bundles.plain("gfx942"), 3 << 30
    stream = (zeros_as_zstd if method == bundles.ZSTD else zeros_as_zlib)(table, size)
    bundle = bundles.wrapped(stream, len(table) + size, 3, method)
    assert chosen_for(bundle, "prlimit", f"--as={512 << 20}", "--cpu=1") == GFX942


def test_the_library_names_the_targets_of_a_compressed_program(tmp_path):
    (tmp_path / "bundle").write_bytes(bundles.compressed(bundles.plain("gfx942"), 3, bundles.ZSTD))
    section = f".hip_fatbin={tmp_path / 'bundle'}"
    harness.execute(["objcopy", "--add-section", section, "/bin/sh", tmp_path / "shell"]).check()
    program = [tmp_path / "shell", "-c", ": </dev/kfd"]
    assert harness.execute([harness.WAVEJIT, *program]).check().stderr == ""
    result = harness.execute([harness.WAVEJIT, "--gpu", "gfx908", *program]).check()
    assert "built for gfx942, but the emulated GPU is gfx908" in result.stderr


def test_the_library_neither_needs_nor_offers_a_decompressor():
    dynamic = harness.execute(["readelf", "-W", "--dynamic", "--dyn-syms", LIBRARY]).check().stdout
    assert "libc.so" in dynamic and " mmap" in dynamic
    names = "libz", "inflate", "uncompress", "crc32", "ZSTD_decompress"
    assert [name for name in names if name in dynamic] == []


@pytest.mark.parametrize(
    ("registrar", "processor", "features", "version", "has_ecc"),
    [
        (b"__tgt_register_lib", "gfx1100", "", GFX1100, False),
        (b"GOMP_offload_register_ver", "gfx942", "+xnack,-sramecc", GFX942, False),
        (b"GOMP_offload_register_ver", "gfx942", "-xnack,+sramecc", GFX942, True),
        (b"__tgt_register_lib", "gfx908", "+xnack", DEFAULT, True),  # It cannot retry faults.
        (b"fopen", "gfx1100", "", DEFAULT, True),
    ],
)
def test_the_code_objects_of_openmp(tmp_path, registrar, processor, features, version, has_ecc):
    code, program = tmp_path / "code", tmp_path / "program"
    target = "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr={features}"
    harness.execute(["llvm-mc-22", *target, "-filetype=obj", "-o", code, "/dev/null"]).check()
    program.write_bytes(bundles.in_program(registrar + b"\0", b".dynstr") + code.read_bytes())
    result = harness.execute([harness.WAVEJIT, "--print-config", program]).check()
    device = json.loads(result.stdout)["vm"]["gpu"]["device"]
    assert device["gfx_target_version"] == version
    assert bool(device["capability"] & 1 << 26) == has_ecc


def test_a_folder_does_not_hide_a_preset(tmp_path):
    command = ["env", "-C", tmp_path, harness.WAVEJIT, "--config", "ci", "--print-config"]
    expected = harness.execute(command).check().stdout
    (tmp_path / "ci").mkdir()
    assert harness.execute(command).check().stdout == expected
