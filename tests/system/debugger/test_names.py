"""A breakpoint on a plain name must not land in the library that is preloaded into the program."""

import subprocess

import harness

LIBRARY = harness.WAVEJIT.parent.parent / "lib" / "libwavejit.so"


def output_of(*command):
    return subprocess.run([*command, LIBRARY], capture_output=True, text=True, check=True).stdout


def functions(*options):
    rows = (line.split() for line in output_of("nm", "--defined-only", *options).splitlines())
    return {name.split("@")[0] for _, kind, name in rows if kind in "tT"}


def test_only_hooks_have_plain_names():
    own = functions() - functions("--dynamic")
    assert len(own) > 100
    assert [name for name in own if not name.startswith(("wj_", "wavejit_"))] == []


def test_no_debug_information_names_them_either():
    sections = output_of("readelf", "--section-headers", "--wide")
    assert ".text" in sections
    assert ".debug_info" not in sections
    assert ".gnu_debuglink" not in sections
