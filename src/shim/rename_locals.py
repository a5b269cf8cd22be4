"""Keeps a debugger's `break step` from stopping in the library, which is part of the program.

The debug information moves to LIBRARY.debug, which a debugger reads only when it is told to. The
symbols stay, for profilers and backtraces, and those of static functions get a prefix.
"""

import subprocess
import sys
import tempfile


def main(nm: str, objcopy: str, library: str) -> None:
    listing = subprocess.check_output([nm, "--defined-only", "-P", library], text=True)
    rows = (line.split() for line in listing.splitlines())
    names = {name for name, kind, *_ in rows if kind.islower() and not name.startswith("wj_")}
    subprocess.run([objcopy, "--only-keep-debug", library, f"{library}.debug"], check=True)
    with tempfile.NamedTemporaryFile("w") as pairs:
        pairs.writelines(f"{name} wavejit_{name}\n" for name in sorted(names))
        pairs.flush()
        subprocess.run(
            [objcopy, "--strip-debug", f"--redefine-syms={pairs.name}", library], check=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
