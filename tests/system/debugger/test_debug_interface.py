"""AMD's debugger library attaches to a running kernel. `./dev conformance debugger` has gdb too."""

import pytest

from debugger import ENDINGS, run_client


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("gpu", ["gfx90a", "gfx1100"])
def test_a_debugger_sees_and_changes_waves(gpu, ending):
    run_client(gpu, "debian13", ending)
