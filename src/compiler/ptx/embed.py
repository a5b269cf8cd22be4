"""embed.py COMPILER SOURCE OUTPUT: preprocesses PTX, and writes it as C's string literals."""

import json
import subprocess
import sys
from pathlib import Path


def main(compiler: str, source: Path, output: Path) -> None:
    command = [compiler, "-E", "-P", "-undef", f"-I{source.parents[2]}", "-x", "c", str(source)]
    text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    lines = filter(None, map(str.strip, text.splitlines()))
    output.write_text("".join(json.dumps(f"{line}\n") + "\n" for line in lines))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
