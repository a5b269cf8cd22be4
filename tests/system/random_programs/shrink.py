"""Cuts a kernel that differs down to the part that matters, to tell whose fault that is."""

import re

import random_programs
from random_programs import generator

BATCH = 24
STATEMENT = re.compile(r"^(?!u32 turn)[^{}\n]*;\n", re.MULTILINE)
OPENING = re.compile(r"\(\((\w+)\)\(|(?<!State &s\) )(?<!K0 )\{\n")


def closing(text, start):
    depth = 0
    for bracket in re.finditer(r"[(){}]", text[start:]):
        depth += 1 if bracket[0] in "({" else -1
        if not depth:
            return start + bracket.end()
    raise ValueError("unbalanced brackets")


def cuts(text):
    """Spans with their replacements, the largest first. Each keeps every index in range."""
    found = [(*line.span(), "") for line in STATEMENT.finditer(text)]
    for opening in OPENING.finditer(text):
        simplest = f"{opening[1]}(1)" if opening[1] else "{}"
        found.append((opening.start(), closing(text, opening.start()), simplest))
    return sorted(found, key=lambda cut: cut[0] - cut[1])


def applied(text, chosen):
    for start, end, replacement in sorted(chosen, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def differing(texts, *place):
    kernels = {n: text.replace("struct K0", f"struct K{n}") for n, text in enumerate(texts)}
    result = random_programs.run(generator.program_of(kernels), *place, timeout=300)
    return sorted(set(map(int, re.findall(r"^kernel(\d+):", result.stderr, re.MULTILINE))))


def shrink(number, level, gpu, stack, engine):
    text = generator.kernel(number).replace(f"struct K{number}", "struct K0")
    place, needed = (level, gpu, stack, engine), set()
    assert differing([text], *place), f"the results of kernel {number} do not differ"
    while batch := [cut for cut in cuts(text) if text[cut[0] : cut[1]] not in needed][:BATCH]:
        harmless = [batch[n] for n in differing([applied(text, [cut]) for cut in batch], *place)]
        needed |= {text[cut[0] : cut[1]] for cut in batch if cut not in harmless}
        apart = []
        for cut in harmless:
            if all(cut[1] <= other[0] or other[1] <= cut[0] for other in apart):
                apart.append(cut)
        if apart:
            steps = [applied(text, apart[: n + 1]) for n in range(len(apart))]
            text = steps[differing(steps, *place)[-1]]
    return text
