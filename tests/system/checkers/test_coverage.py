"""--coverage, against what the comments of covered.hip say."""

import re

import pytest

from checkers import FOLDER, line_of

SOURCE = FOLDER / "covered.hip"


def lines_that_run(*when):
    texts = enumerate(SOURCE.read_text().splitlines(), 1)
    return {number for number, text in texts if text.partition("// runs ")[2] in when}


def measure(hip, tmp_path, script, level="-O2", *options):
    """The records of the source file, by their kind."""
    path = tmp_path / "device.info"
    program = hip.build(SOURCE, level, "-g")
    hip.run("sh", "-c", script, program, options=["--coverage", path, *options]).check()
    sections = path.read_text().split("end_of_record\n")
    assert not any("SF:/usr/" in section for section in sections)
    (own,) = (section for section in sections if f"SF:{SOURCE}\n" in section)
    return lambda kind: [text.split(",") for text in re.findall(f"^{kind}:(.*)", own, re.MULTILINE)]


def test_branches_when_each_instruction_runs_alone(hip, tmp_path):
    usual = measure(hip, tmp_path, '"$0"', "-O0")("BRDA")
    assert any(record[3] == "1" for record in usual)
    assert measure(hip, tmp_path, '"$0"', "-O0", "--check", "nan")("BRDA") == usual


def assert_lines(records, ran, missed):
    counts = {int(line): int(count) for line, count in records("DA")}
    expected = dict.fromkeys(ran, 1) | dict.fromkeys(missed, 0)
    assert {line: counts.get(line) for line in expected} == expected
    assert records("LF") + records("LH") == [[str(len(counts))], [str(sum(counts.values()))]]


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_lines_functions_and_branches(hip, tmp_path, level):
    records = measure(hip, tmp_path, '"$0"', level)
    assert_lines(records, lines_that_run("always"), lines_that_run("never", "with second"))
    functions = {name: count for count, name in records("FNDA")}
    assert functions == {"_Z8branchesPVib": "1", "_Z6calledPi": "0", "_Z14never_launchedPi": "0"}
    for comment, outcomes in ("both ways", ["1", "1"]), ("one way", ["0", "1"]):
        line = str(line_of(SOURCE.name, comment))
        assert sorted(record[3] for record in records("BRDA") if record[0] == line) == outcomes


def test_all_processes_count(hip, tmp_path):
    records = measure(hip, tmp_path, '"$0" second & "$0"; wait')
    assert_lines(records, lines_that_run("always", "with second"), lines_that_run("never"))


def test_a_program_that_launches_nothing_has_zeros(hip, tmp_path):
    records = measure(hip, tmp_path, '"$0" nothing')
    assert_lines(records, [], lines_that_run("always", "with second", "never"))


def test_without_lines_it_says_how_to_build(hip, tmp_path):
    options = ["--coverage", tmp_path / "device.info"]
    result = hip.run(hip.build(SOURCE, "-O3"), options=options).check()
    assert "build it with -g" in result.stderr


def test_the_page_leads_with_the_users_kernel_and_shows_what_never_ran(hip, tmp_path):
    path = tmp_path / "page.html"
    hip.run(hip.build(SOURCE, "-O2", "-g"), options=["--profile-html", path]).check()
    profile, never = path.read_text().split("Lines that never ran")
    assert re.search(r"<h2[^>]*>(.*?)<", profile)[1].startswith("branches(")
    assert "the runtime's copy or fill" in profile
    assert "out[id()] = 3;" in never and "out[id()] = 4;" in never
