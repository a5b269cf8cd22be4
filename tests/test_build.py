"""A missing dependency shows only in a cold build, and then only in some orders."""

from harness import build_native, execute


def test_generated_headers_come_before_their_users():
    folder = build_native("all")
    execute(["ninja", "-C", folder, "-t", "missingdeps"]).check()
