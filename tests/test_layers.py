"""The folders under src depend one way."""

import graphlib
import re
from collections import defaultdict

from harness import CHECKOUT

SOURCE = CHECKOUT / "src"


def folders_used():
    uses = defaultdict(set)
    for path in SOURCE.rglob("*.[ch]"):
        folder = str(path.parent.relative_to(SOURCE))
        uses[folder] |= set(re.findall(r'^#include "(.+)/', path.read_text(), re.MULTILINE))
        uses[folder].discard(folder)
    return uses


def test_no_folder_includes_itself_through_another():
    order = list(graphlib.TopologicalSorter(folders_used()).static_order())
    assert order.index("base") < order.index("engine") < order.index("cli")


def test_queues_and_back_ends_meet_only_at_the_seam():
    uses = folders_used()
    assert "exec" in uses["gpu"] & uses["backend/cpu"]
    assert not {name.split("/")[0] for name in uses["gpu"] | uses["exec"]} & {"backend", "engine"}
    assert "gpu" not in uses["backend/cpu"]
