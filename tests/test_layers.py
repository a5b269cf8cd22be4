"""The folders under src depend one way."""

import graphlib
import re
from collections import defaultdict

from harness import CHECKOUT

SOURCE = CHECKOUT / "src"


def test_no_folder_includes_itself_through_another():
    uses = defaultdict(set)
    for path in SOURCE.rglob("*.[ch]"):
        folder = str(path.parent.relative_to(SOURCE))
        uses[folder] |= set(re.findall(r'^#include "(.+)/', path.read_text(), re.MULTILINE))
        uses[folder].discard(folder)
    order = list(graphlib.TopologicalSorter(uses).static_order())
    assert order.index("base") < order.index("engine") < order.index("cli")
