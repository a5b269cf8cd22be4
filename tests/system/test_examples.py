import re

import pytest

from harness import CHECKOUT


@pytest.mark.parametrize("source", sorted(CHECKOUT.glob("examples/*.hip")), ids=lambda p: p.stem)
def test_example_checks_itself(hip, source):
    assert "matches the host's" in hip.run(hip.build(source, "-O3")).check().stdout


def test_the_readme_shows_a_real_report(hip):
    program = hip.build(CHECKOUT / "examples" / "bugs" / "reverse.hip", "-O2", "-g")
    result = hip.run(program, options=["--check", "all"])
    shown = re.findall(r"reverse\.hip:\d+:\d+", (CHECKOUT / "README.md").read_text())
    assert result.returncode == 1
    assert set(re.findall(r"reverse\.hip:\d+:\d+", result.stderr)) == set(shown) != set()


def test_the_walkthrough_shows_real_reports(hip):
    program = hip.build(CHECKOUT / "examples" / "bugs" / "means.hip", "-O0", "-g")
    page = (CHECKOUT / "docs" / "walkthrough.md").read_text()
    runs = re.findall(r"^\$ wavejit (.*)-- \./means\n((?:[^$`].*\n)+)", page, re.MULTILINE)
    assert len(runs) == 4
    for options, shown in runs:
        result = hip.run(program, options=options.split())
        for line in shown.splitlines():
            if not re.search(r"0x|process|flat_|\.\.\.", line):
                assert line.split("/")[-1] in result.stdout + result.stderr
