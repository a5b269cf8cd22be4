"""this checkout's build, which every case needs"""

import harness
from card import Part

FILES = ("bin/wavejit", "lib/libwavejit.so", "libexec/wavejit-compiler")


def stripped(path):
    copy = harness.BUILD / "card" / path.name
    if not copy.exists() or copy.stat().st_mtime < path.stat().st_mtime:
        copy.parent.mkdir(exist_ok=True)
        harness.execute(["strip", "--strip-debug", "-o", copy, path]).check()
    return copy


def make(_options):
    files = {name: stripped(harness.BUILD / name) for name in FILES}
    files["lib/wavejit"] = harness.BUILD / "lib" / "wavejit"
    return Part(files)
