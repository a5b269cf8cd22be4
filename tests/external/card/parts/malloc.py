"""the acceptance suite of that name, if --acceptance says where it is"""

from acceptance.suites import malloc as suite
from card import ON_CARD, Case, Part

(STACK,) = suite.STACKS


def case(number, name, gpus):
    command = ["prlimit", "--nofile=1024", *ON_CARD, "--gpus", "2", "--", "malloc/program"]
    # A lookahead for each GPU, which must validate as many kernels as the suite says.
    validated = "".join(
        rf"(?=([\s\S]*?Validation PASSED for gpu {gpu}){{{gpus.count(gpu)}}})" for gpu in set(gpus)
    )
    expects = rf"\A{validated}[\s\S]*^PASSED$"
    return Case(f"all {name}", STACK, [*command, "--tests", str(number)], expects, seconds=600)


def make(options):
    cases = [case(number, *each) for number, each in enumerate(suite.CASES.items(), start=1)]
    return Part({"program": suite.build(options.acceptance, STACK)}, cases, share=0.95)
