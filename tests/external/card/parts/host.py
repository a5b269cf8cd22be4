"""Debian 12's ROCm runtime, which the cases for gfx90a and gfx1030 need"""

from card import Part, runtime


def make(_options):
    return Part(runtime.with_needed("host", "libamdhip64.so.5", "libamd_comgr.so.2"))
