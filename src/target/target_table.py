"""Reads targets.toml and checks it, for the build's generators, the scripts and the tests."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Keys = dict[str, Any]

SOURCE = Path(__file__).with_name("targets.toml")
MOST_TARGETS = 64  # The bits of a wj_target_set.
# From the oldest, with what the manual calls them.
STACKS = {"host": "Debian 12, ROCm 5.2", "debian13": "Debian 13, HIP 5.7", "rocm7": "ROCm 7.2"}
IDENTITY = ("family", "elf_machine", "block_versions", "oldest_stack")
BRANDS = r"\b(AMD|Instinct|Radeon|AI|PRO|Graphics)\b"


class TargetError(Exception):
    """A mistake in targets.toml."""


@dataclass(frozen=True)
class Chip:
    name: str
    family: str
    generic: str
    elf_machine: int
    block_versions: list[list[int]]
    oldest_stack: str
    flags: frozenset[str]
    numbers: dict[str, int]
    device: dict[str, int | str]

    @property
    def version(self) -> int:
        """As KFD gives it: two decimal digits each for the minor version and the stepping."""
        return int(self.name[3:-2]) * 10000 + int(self.name[-2], 16) * 100 + int(self.name[-1], 16)

    @property
    def product(self) -> str:
        """What tells it from others in its marketing name, as one word."""
        return "".join(re.sub(BRANDS, "", str(self.device["marketing_name"])).split())

    @property
    def wave_sizes(self) -> tuple[int, ...]:
        """The usual one first."""
        return (32, 64) if "wave32" in self.flags else (64,)


def require(holds: object, place: str, complaint: str) -> None:
    if not holds:
        raise TargetError(f"{place}: {complaint}")


def require_known(names: Iterable[str], known: Iterable[str], place: str, kind: str) -> None:
    unknown = sorted(set(names) - set(known))
    require(not unknown, place, f"unknown {kind} {', '.join(unknown)}")


def check_device(place: str, device: Keys) -> None:
    for key, value in device.items():
        kind = str if key.endswith("_name") else int
        require(type(value) is kind, place, f"device.{key} must be of type {kind.__name__}")
    require(device["vram_mib"] or device["integrated"], place, "only an APU may have no VRAM")


class Targets:
    def __init__(self, text: str) -> None:
        table = tomllib.loads(text)
        self.flags: dict[str, str] = table["flags"]
        self.numbers: dict[str, str] = table["numbers"]
        self.generics: dict[str, int] = table["generics"]
        self._blank: Keys = {"flags": frozenset(), "generic": "", "device": table["device"]}
        self._families: dict[str, Keys] = {}
        for name, keys in table["families"].items():
            self._families[name] = self._inherit(name, keys, "like", ["like", "variant"])
        # The names that each family goes by.
        names = {
            name: {name, keys["like"]} if keys.get("variant") else {name}
            for name, keys in table["families"].items()
        }
        self.chips = {name: self._chip(name, keys) for name, keys in table["targets"].items()}
        # Each target's own product, and then the further ones.
        self.products = [
            *self.chips.values(),
            *(self._product(name, keys) for name, keys in table["products"].items()),
        ]
        self._check_chips()
        # For each target, the first of its family. It stands for the rest in all that is about
        # instructions.
        firsts: dict[str, str] = {}
        self.first_in_family = {
            name: firsts.setdefault(chip.family, name) for name, chip in self.chips.items()
        }
        # The names of the targets in each family and group.
        self.groups = {"all": list(self.chips)}
        for name, families in [
            *((name, name) for name in self._families),
            *table["groups"].items(),
        ]:
            require(name not in self.groups | self.chips, name, "the name is taken")
            require_known(families.split(), self._families, name, "family")
            named = set(families.split())
            members = [chip for chip in self.chips.values() if names[chip.family] & named]
            require(members, name, "it has no target")
            self.groups[name] = [chip.name for chip in members]

    def _inherit(self, name: str, own: Keys, parent_key: str, more_keys: Iterable[str]) -> Keys:
        known = ["has", "lacks", "generic", "device", *self.numbers, *more_keys]
        require_known(own, known, name, "key")
        parent = self._blank
        if parent_key in own:
            require_known([own[parent_key]], self._families, name, "family")
            parent = self._families[own[parent_key]]
        has, lacks = (set(own.get(key, "").split()) for key in ("has", "lacks"))
        require_known(has | lacks, self.flags, name, "flag")
        idle = sorted(has & parent["flags"] | lacks - parent["flags"])
        require(not idle, name, f"naming {', '.join(idle)} changes nothing")
        require_known(own.get("device", {}), self._blank["device"], name, "device key")
        require_known([own.get("generic", "")], ["", *self.generics], name, "generic target")
        device = parent["device"] | own.get("device", {})
        return parent | own | {"flags": parent["flags"] - lacks | has, "device": device}

    def _chip(self, name: str, own: Keys) -> Chip:
        require(re.fullmatch(r"gfx\d{1,2}[0-9a-f]{2}", name), name, "not the name of a target")
        keys = self._inherit(name, own, "family", IDENTITY)
        missing = [key for key in (*IDENTITY, *self.numbers) if key not in keys]
        missing += [f"device.{key}" for key, value in keys["device"].items() if value == ""]
        require(not missing, name, f"it needs {', '.join(missing)}")
        numbers = {key: keys[key] for key in self.numbers}
        for key, value in [*numbers.items(), ("elf_machine", keys["elf_machine"])]:
            require(type(value) is int and 0 <= value < 1 << 16, name, f"{key} must fit 16 bits")
        check_device(name, keys["device"])
        shape = [len(version) for version in keys["block_versions"]]
        require(shape == [3, 3, 3], name, "block_versions must be three versions of three parts")
        require_known([keys["oldest_stack"]], STACKS, name, "stack")
        plain = {key: keys[key] for key in (*IDENTITY, "generic", "flags", "device")}
        return Chip(name=name, numbers=numbers, **plain)

    def _product(self, name: str, own: Keys) -> Chip:
        require(own.keys() == {"target", "device"}, name, "it needs just a target and a device")
        require_known([own["target"]], self.chips, name, "target")
        require_known(own["device"], self._blank["device"], name, "device key")
        chip = self.chips[own["target"]]
        chip = replace(chip, device=chip.device | own["device"])
        check_device(name, chip.device)
        require(chip.product == name, name, f"its marketing name makes it {chip.product}")
        return chip

    def _check_chips(self) -> None:
        require(len(self.chips) <= MOST_TARGETS, "targets", f"more than {MOST_TARGETS}")
        owners: dict[tuple[str, object], str] = {
            ("elf_machine", number): name for name, number in self.generics.items()
        }
        for chip in self.products:
            name = chip.product
            identity = {key: chip.device[key] for key in ("gpu_id", "unique_id", "device_id")}
            identity["product"] = chip.product.lower()
            if chip is self.chips[chip.name]:
                name, identity["elf_machine"] = chip.name, chip.elf_machine
            for key, value in identity.items():
                owner = owners.setdefault((key, value), name)
                require(owner == name, name, f"its {key} is also that of {owner}")


def load() -> Targets:
    return Targets(SOURCE.read_text())
