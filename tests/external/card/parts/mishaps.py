"""faults, asserts, endless kernels, a full card and work at exit"""

import harness
from card import ON_CARD, Case, Part

SOURCE = harness.CHECKOUT / "tests" / "system" / "cuda" / "mishaps.hip"
ABORTED, INTERRUPTED = -6, 124
SIGINT_LATER = ("timeout", "--signal=INT", "8")


def line_of(text):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, start=1) if text in line)


def case(mishap, expects, status=0, options=(), before=()):
    command = [*before, *ON_CARD, *options, "--", "mishaps/program", mishap]
    return Case(" ".join([mishap, *before[:1], *options]), "host", command, expects, status)


def make(_options):
    stray = rf"(?s)\A(?=.*stray)(?=.*mishaps\.hip:{line_of('// Faults.')}\b)(?=.*lane 37\b)"
    cases = [
        case("stray", stray, ABORTED),
        case("assert", "assertion `value == 0' failed", ABORTED),
        case("endless", "was stopped after", 1, options=["--timeout", "1"]),
        case("endless", "^launched$", INTERRUPTED, before=SIGINT_LATER),
        case("exit", "^at exit: 42$"),
        case("unwaited", "^launched$"),
        case("waiting", "^launched$"),
        case("abandoned", "(?s)are cut short.*^at exit: hipSuccess$"),
        case("counting", "are cut short"),
        *(case(mishap, "^then 42$") for mishap in ("allocating", "sharing", "tail")),
        case(
            "full", "^hipErrorOutOfMemory, and then 42$", options=["--config", "mishaps/vast.json"]
        ),
    ]
    cases[-1].alone = True  # And last, so that it finds the card as the others have left it.
    program = harness.build_hip(SOURCE, "-O2", "-g")
    return Part({"program": program, "vast.json": SOURCE.with_name("vast.json")}, cases)
