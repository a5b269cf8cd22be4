"""Copies Debian's libtorch_cpu, without the symbols of its own LLVM that it exports.

ROCm's compiler library would bind to those, find no targets in its own LLVM, and leave HIP without
its copy kernels. MIOpen links to that library, so no order of loading can keep the two apart.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

SECTION = struct.Struct("<4xI16xQQI20x")  # Elf64_Shdr: sh_type, sh_offset, sh_size and sh_link.
SYMBOL = struct.Struct("<I2xH16x")  # Elf64_Sym: st_name and st_shndx.
E_SHOFF, E_SHNUM, ST_OTHER = 40, 60, 5
SHT_DYNSYM, STV_HIDDEN = 11, 2


def _exports(image: bytearray) -> Iterator[tuple[bytes, int]]:
    """The name of each dynamic symbol that is defined, and its offset in the file."""
    (table,) = struct.unpack_from("<Q", image, E_SHOFF)
    (count,) = struct.unpack_from("<H", image, E_SHNUM)
    sections = list(SECTION.iter_unpack(image[table : table + count * SECTION.size]))
    [(_, start, size, link)] = [section for section in sections if section[0] == SHT_DYNSYM]
    for offset in range(start, start + size, SYMBOL.size):
        name, defined_in = SYMBOL.unpack_from(image, offset)
        if defined_in:
            name += sections[link][1]
            yield bytes(image[name : image.index(0, name)]), offset


def copy(library: Path, llvm: Path, to: Path) -> None:
    """Hides each symbol of `library` that `llvm` defines too."""
    clashing = dict(_exports(bytearray(llvm.read_bytes())))
    image = bytearray(library.read_bytes())
    for name, offset in _exports(image):
        if name in clashing:
            image[offset + ST_OTHER] = STV_HIDDEN
    to.write_bytes(image)
