"""Packs the CUDA back end's tests and benchmark. On the machine with the card: FOLDER/run.py"""

import argparse
import shutil
from pathlib import Path

import harness
from card import pack, parts


def main() -> None:
    modules = harness.modules_of(parts)
    parser = argparse.ArgumentParser(
        "./dev card",
        description=__doc__,
        epilog="parts:\n"
        + "\n".join(f"  {name:14}{each.__doc__}" for name, each in modules.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="part", help="all, unless some are named")
    parser.add_argument("--acceptance", type=Path, help="the folder of ./dev acceptance")
    parser.add_argument("--python", default="3.12", help="the version that the machine has")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(modules):
        parser.error(f"there is no part {min(unknown)}")
    if "malloc" in options.parts and not options.acceptance:
        parser.error("the part malloc needs --acceptance")
    options.folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("run.py"), options.folder)
    for name in options.parts or [
        each for each in modules if each != "malloc" or options.acceptance
    ]:
        archive = pack(name, modules[name].make(options), options.folder)
        print(f"{archive}: {archive.stat().st_size / 2**20:.1f} MiB", flush=True)


main()
