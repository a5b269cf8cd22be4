"""Takes shared libraries out of a stack, with those that they need."""

import re
from pathlib import Path

import harness

FOLDER = "/usr/lib/x86_64-linux-gnu"
# The other machine has these of its own. Debian 12's libxml2 would bring 35 MB of ICU.
COMMON = re.compile(r"lib(c|m|edit|bsd|md|tinfo|icu\w+)\.so|libxml2\.so\.2$")


def inside(stack: str, path: str) -> Path:
    real = harness.execute(["readlink", "-e", path], stack=stack).check().stdout.strip()
    return Path(real if stack == "host" else f"{harness.CACHE}/roots/{stack}{real}")


def needed(stack: str, *paths: str) -> dict[str, Path]:
    listing = harness.execute(["ldd", *paths], stack=stack).check().stdout
    found = dict(re.findall(r"^\t(\S+) => (\S+)", listing, re.MULTILINE))
    return {
        f"lib/{name}": inside(stack, path) for name, path in found.items() if not COMMON.match(name)
    }


def with_needed(stack: str, *names: str) -> dict[str, Path]:
    paths = {name: f"{FOLDER}/{name}" for name in names}
    own = {f"lib/{name}": inside(stack, path) for name, path in paths.items()}
    return own | needed(stack, *paths.values())
