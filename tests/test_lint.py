import pytest

import lint


@pytest.mark.parametrize("linter", lint.LINTERS)
def test_lint(linter):
    if report := lint.complaints(linter, lint.tracked_files()):
        pytest.fail(report, pytrace=False)
