"""Removes one wait, barrier or wait state at a time from compiled kernels."""

import re
from dataclasses import replace

import harness
from checkers import FOLDER, WAVE32_GPU, watch

WAIT = re.compile(r"s_wait(cnt|_loadcnt|_dscnt|_kmcnt)\b")
STALL = re.compile(r"[sv]_nop|s_waitcnt_depctr")
TAKES_CARRY = re.compile(r"v_(addc|subb|cndmask)")
STALLING_GPUS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1100", "gfx1151")
LOAD = re.compile(r"\w+_load_|ds_(read|load|bpermute|swizzle)")


def registers(operands):
    return {
        f"{file}{number}"
        for file, single, first, last in re.findall(r"\b([sv])(?:(\d+)|\[(\d+):(\d+)\])", operands)
        for number in range(int(single or first), int(single or last) + 1)
    }


def is_needed(code, index):
    """Compilers also wait for fences, with nothing outstanding. This goes by the text alone.

    A wait is needed if the next instruction names a register whose load it is the first wait
    since, or one of a series of counts, or if it parts an LDS write from a barrier.
    """
    following = code[index + 1]
    for place, earlier in reversed(list(enumerate(code[:index]))):
        if following == "s_barrier" and earlier.startswith(("ds_write", "ds_store")):
            return "lgkmcnt(0)" in code[index]
        if following == "s_barrier" and "lgkmcnt(0)" in earlier:
            return False
        if WAIT.match(following):
            return False
        if registers(earlier.partition(",")[0]) & registers(following) and LOAD.match(earlier):
            counter = "lgkmcnt" if earlier.startswith(("ds_", "s_")) else "vmcnt"
            between = code[place:index]
            if counter in code[index] and not any(f"{counter}(0)" in text for text in between):
                return True
    return False


def is_needed_wait(code, index):
    return code[index] == "s_barrier" or (WAIT.match(code[index]) and is_needed(code, index))


def is_stall(code, index):
    """Each that the compiler has put there counts as needed, unless a carry-in follows."""
    return STALL.match(code[index]) and not TAKES_CARRY.match(code[index + 1])


def removable_lines(lines, is_removable):
    """For each kernel, the indices of the lines to remove."""
    removable, code = {}, []
    for index, line in enumerate(lines):
        if start := re.match(r"([a-z_]+): ", line):
            kernel, code = start[1], []
        elif re.match(r"\t[a-z]", line):
            code.append((index, line.strip()))
        elif line.startswith(".Lfunc_end"):
            texts = [text for _, text in code]
            removable[kernel] = [
                index for position, (index, _) in enumerate(code) if is_removable(texts, position)
            ]
    return removable


def assemble(text, path, gpu):
    path.with_suffix(".s").write_text(text)
    target = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "--amdhsa-code-object-version=4"]
    target += ["-mattr=-xnack"] if ":xnack-" in text else []
    harness.execute(
        ["llvm-mc-22", *target, "-filetype=obj", path.with_suffix(".s"), "-o", f"{path}.o"]
    ).check()
    harness.execute(["ld.lld-22", "-shared", f"{path}.o", "-o", path]).check()


def trials(hip, folder, source, is_removable, checks):
    """Whether each mutant was caught. A module has one of every kernel that has any left."""
    # With XNACK, compilers also break clauses up, which matters only after a page fault.
    has_xnack = hip.gpu.startswith(("gfx9", "gfx101"))
    builder = replace(hip, gpu=f"{hip.gpu}:xnack-") if has_xnack else hip
    flags = ["-O2", "-S", "--cuda-device-only", "-mcode-object-version=4"]
    lines = builder.build(FOLDER / source, *flags).read_text().splitlines()
    removable = removable_lines(lines, is_removable)
    names = re.compile(rf"\b({'|'.join(removable)})\b")
    original = folder / f"{hip.gpu}.co"
    assemble("\n".join(lines), original, hip.gpu)
    arguments = [word for kernel in removable for word in (original, kernel)]
    mutants = {}
    for turn in range(max(map(len, removable.values()))):
        removed = {name: found[turn] for name, found in removable.items() if turn < len(found)}
        text = "\n".join(line for i, line in enumerate(lines) if i not in removed.values())
        module = folder / f"{hip.gpu}-{turn}.co"
        assemble(names.sub(rf"\1_{turn}", text), module, hip.gpu)
        for name, index in removed.items():
            arguments += [module, f"{name}_{turn}"]
            mutants[f"{name}_{turn}"] = f"{hip.gpu}: {name}, line {index + 1}: {lines[index]}"
    runner = hip.build(FOLDER / "run_modules.hip", "-O3")
    result, report = watch(hip, runner, *arguments, options=["--check", checks])
    assert result.stdout == "finished\n", result
    reported = {finding["sides"][0]["kernel"] for finding in report["findings"]}
    assert not reported & set(removable), result
    return {description: name in reported for name, description in mutants.items()}


def judge(caught, least):
    missed = [description for description, found in caught.items() if not found]
    print(f"{len(caught) - len(missed)} of {len(caught)} were caught", *missed, sep="\n")
    assert len(caught) >= least
    assert len(missed) <= 0.05 * len(caught)


def test_a_removed_wait_or_barrier_is_caught(hip, tmp_path):
    caught = {}
    for gpu in (harness.DEFAULT_GPU, WAVE32_GPU):
        each = replace(hip, gpu=gpu)
        caught |= trials(each, tmp_path, "mutants.hip", is_needed_wait, "race,waitcnt")
    judge(caught, 200)


def test_a_removed_wait_state_is_caught(hip, tmp_path):
    caught = {}
    for gpu in STALLING_GPUS:
        oldest = harness.TARGETS.chips[gpu].oldest_stack
        if harness.STACKS.index(oldest) <= harness.STACKS.index(hip.stack):
            caught |= trials(replace(hip, gpu=gpu), tmp_path, "stalls.hip", is_stall, "hazard")
    judge(caught, 200 if hip.stack == "rocm7" else 80)
