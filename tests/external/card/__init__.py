"""What is tested on a real NVIDIA card, in archives that need no ROCm, compiler or network."""

import dataclasses
import hashlib
import json
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import harness

ON_CARD = ("wavejit/bin/wavejit", "--backend", "cuda", "--stats")
ON_CPU = ("wavejit/bin/wavejit",)


@dataclass
class Case:
    """run.py runs it in the folder where all the parts are unpacked."""

    name: str
    stack: str
    command: list[str]
    expects: str  # A pattern that its output must hold.
    status: int = 0
    # A command whose match for the pattern must be the same.
    reference: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    alone: bool = False  # It has the machine to itself, and its output is shown.
    seconds: int = 600


@dataclass
class Part:
    files: dict[str, Path] = field(default_factory=dict)  # By their places in the archive.
    cases: list[Case] = field(default_factory=list)
    # The least share of launches that must be on the card, among the cases of each group. A case's
    # group is the first word of its name.
    share: float = 0
    # A pattern for the reasons to run on the CPU that the cases bring about on purpose. Those
    # launches are left out of the share.
    excused: str = ""


def stamp(part: Part, cases: str) -> str:
    def sizes(path: Path) -> Iterable[tuple[int, int]]:
        return ((each.stat().st_size, each.stat().st_mtime_ns) for each in [path, *path.rglob("*")])

    facts = [(name, *sizes(path)) for name, path in part.files.items()]
    return hashlib.sha256(repr((facts, cases)).encode()).hexdigest()


def pack(name: str, part: Part, folder: Path) -> Path:
    """Compressing a runtime takes a minute, so an archive that is up to date stays."""
    archive, stamp_file = folder / f"{name}.tar.xz", folder / f".{name}.stamp"
    cases = json.dumps(
        {
            "share": part.share,
            "excused": part.excused,
            "cases": list(map(dataclasses.asdict, part.cases)),
        }
    )
    if archive.exists() and stamp_file.exists() and stamp_file.read_text() == stamp(part, cases):
        return archive
    with tempfile.TemporaryDirectory() as staging:
        for place, source in part.files.items():
            link = Path(staging, name, place)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)
        Path(staging, name, "cases.json").write_text(cases)
        command: list[harness.Argument] = ["tar", "--create", "--dereference", "--sort=name"]
        command += ["--exclude=__pycache__", "-I", "xz -T0 --x86 --lzma2=preset=6,dict=32MiB"]
        harness.execute([*command, "-f", archive, "-C", staging, name], timeout=1800).check()
    stamp_file.write_text(stamp(part, cases))
    return archive
