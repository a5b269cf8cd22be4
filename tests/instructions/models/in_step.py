"""A plain model of the schedule, which runs the text of a kernel and shares nothing with wavejit.

Among the waves of a workgroup that are not at a barrier and have not ended, those that are
earliest in the program run. All of them do an instruction, by ascending wave and lane, before any
does the next. An instruction with two addresses counts as two. A line's number stands for its
address. Only the kernel's own lines are put in order, so a function must be in order already.

When a wave gives way is not stated exactly, so a kernel that may poll or runs long is `Undecided`.
"""

import operator
import re
from collections import defaultdict
from itertools import repeat

from instructions.harness.machine import LDS_APERTURE

ONES = 0xFFFF_FFFF
MOST_STEPS = 3000
MOST_REPEATS = 2
FAR_FROM_LDS = 1 << 20

# Results are cut to a dword.
ARITHMETIC = {
    "mov_b32": lambda a: a,
    "add_u32": operator.add,
    "add_i32": operator.add,
    "sub_u32": operator.sub,
    "mul_i32": operator.mul,
    "mul_lo_u32": operator.mul,
    "mul_u32_u24": lambda a, b: (a & 0xFF_FFFF) * (b & 0xFF_FFFF),
    "and_b32": operator.and_,
    "or_b32": operator.or_,
    "xor_b32": operator.xor,
    "min_u32": min,
    "max_u32": max,
    "lshl_b32": lambda a, b: a << b % 32,
    "lshr_b32": lambda a, b: a >> b % 32,
    "lshlrev_b32": lambda a, b: b << a % 32,
    "lshrrev_b32": lambda a, b: b >> a % 32,
    "lshl_add_u32": lambda a, b, c: (a << b % 32) + c,
    "bfe_u32": lambda a, first, width: a >> first & (1 << width) - 1,
}
RELATIONS = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")}
RELATIONS["lg"] = operator.ne
MASKS = {"and": operator.and_, "or": operator.or_, "andn2": lambda a, b: a & ~b}
BRANCHES = {
    "s_branch": lambda s: True,
    "s_cbranch_scc0": lambda s: not s["scc"],
    "s_cbranch_scc1": lambda s: s["scc"],
    "s_cbranch_execz": lambda s: not s["exec"],
    "s_cbranch_execnz": lambda s: s["exec"],
    "s_cbranch_vccz": lambda s: not s["vcc"],
    "s_cbranch_vccnz": lambda s: s["vcc"],
}
ATOMICS = {
    "add": operator.add,
    "sub": operator.sub,
    "xor": operator.xor,
    "or": operator.or_,
    "and": operator.and_,
    **dict.fromkeys(("min", "umin"), min),
    **dict.fromkeys(("max", "umax"), max),
    **dict.fromkeys(("swap", "wrxchg"), lambda _old, data: data),
}
BYTES = {"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}


class Undecided(Exception):
    """The schedule does not say what the kernel gives."""


def registers(operand):
    """The names of those in an operand, or its number."""
    if span := re.fullmatch(r"([sv])\[(\d+):(\d+)\]", operand):
        return [f"{span[1]}{number}" for number in range(int(span[2]), int(span[3]) + 1)]
    return [int(operand, 0) & ONES if re.fullmatch(r"-?\d+|0x\w+", operand) else operand]


class Wave:
    def __init__(self, lanes, ids, scalars, memories):
        self.lanes, self.memories = lanes, memories
        self.s = {**scalars, "exec": (1 << len(ids)) - 1}
        self.v = defaultdict(lambda: [0] * lanes, v0=ids + [0] * (lanes - len(ids)))
        self.private = defaultdict(lambda: bytearray(256))
        self.line = self.signals = self.waits = self.repeats = 0
        self.ended, self.polled, self.known = False, {}, (None, None)

    def active(self):
        if self.known[0] != (mask := self.s["exec"]):
            self.known = mask, [lane for lane in range(self.lanes) if mask >> lane & 1]
        return self.known[1]

    def scalar(self, operand):
        values = (name if isinstance(name, int) else self.s[name] for name in operand)
        return sum(value << 32 * place for place, value in enumerate(values))

    def set_scalar(self, operand, value):
        self.s.update({name: value >> 32 * place & ONES for place, name in enumerate(operand)})

    def vector(self, operand):
        if not re.match(r"v\d", str(operand[0])):
            return repeat(self.scalar(operand), self.lanes)
        values = self.v[operand[0]]
        for place, name in enumerate(operand[1:], 1):
            values = [a | b << 32 * place for a, b in zip(values, self.v[name], strict=True)]
        return values

    def set_vector(self, operand, values):
        """`values` is indexed by lane."""
        for place, name in enumerate(operand):
            register = self.v[name] = list(self.v[name])
            for lane in self.active():
                register[lane] = values[lane] >> 32 * place & ONES

    def ballot(self, values):
        return sum(1 << lane for lane in self.active() if values[lane])

    def run_vector(self, name, to, *sources):
        if name in ("add_co_u32", "addc_co_u32"):
            a, b = map(self.vector, sources[1:3])
            carries = self.s["vcc"] if name == "addc_co_u32" else 0
            sums = [x + y + (carries >> n & 1) for n, (x, y) in enumerate(zip(a, b, strict=True))]
            self.set_vector(to, sums)
            self.s["vcc"] = self.ballot([total >> 32 for total in sums])
        elif name == "readfirstlane_b32":
            self.set_scalar(to, self.vector(sources[0])[(self.active() or [0])[0]])
        elif name == "cndmask_b32":
            pairs = enumerate(zip(*map(self.vector, sources[:2]), strict=True))
            self.set_vector(to, [pair[self.s["vcc"] >> lane & 1] for lane, pair in pairs])
        elif name.startswith("cmp_"):
            self.s[to[0]] = self.ballot([*map(RELATIONS[name[4:6]], *map(self.vector, sources))])
        else:
            self.set_vector(to, [*map(ARITHMETIC[name], *map(self.vector, sources))])

    def run_scalar(self, name, to, *sources):
        """Only compares and additions set SCC here, so no kernel may test it after others."""
        s, values = self.s, [self.scalar(source) for source in sources]
        if name.startswith("cmp_"):
            s["scc"] = RELATIONS[name[4:6]](self.scalar(to), *values)
        elif name.startswith("cselect"):
            self.set_scalar(to, values[not s["scc"]])
        elif name == "mov_b64":
            self.set_scalar(to, *values)
        elif name == "mov_bmask":
            s[to[0]] = values[0]
        elif name == "and_saveexec_bmask":
            s[to[0]], s["exec"] = s["exec"], s["exec"] & values[0]
        elif name.endswith("_bmask"):
            s[to[0]] = MASKS[name.removesuffix("_bmask")](*values)
        elif name in ("add_u32", "addc_u32"):
            total = sum(values) + (name == "addc_u32" and s["scc"])
            self.set_scalar(to, total)
            s["scc"] = total >> 32
        else:
            self.set_scalar(to, ARITHMETIC[name](*values))

    def place(self, space, lane, address, size):
        """The bytes that hold an address, and where. Far from LDS, reads give 0."""
        if space == "scratch":
            return self.private[lane], address
        lds, base, memory = self.memories
        if space == "ds" and address >= FAR_FROM_LDS:
            return bytearray(size), 0
        if space == "ds" or address >= LDS_APERTURE:
            memory, base = lds, 0 if space == "ds" else LDS_APERTURE
        assert base <= address <= base + len(memory) - size, f"{space} address {address:#x}"
        return memory, address - base

    def notice(self, seen):
        """Counts the times that an instruction sees again what any of its lanes last saw."""
        last = self.polled.get(self.line)
        self.repeats += last is not None and bool(seen & last or not seen)
        self.polled[self.line] = seen

    def run_access(self, name, operands, offset, coherent):
        space, verb, *rest = name.split("_")
        if space == "s":
            memory, at = self.place(space, 0, sum(map(self.scalar, operands[1:])), 4)
            return self.set_scalar(operands[0], int.from_bytes(memory[at : at + 4], "little"))
        loads, stores = verb in ("load", "read"), verb in ("store", "write")
        if space == "ds":
            size = int(rest[-1][1:]) // 8
        elif loads or stores:
            size = next(size for ending, size in BYTES.items() if name.endswith(ending))
        else:
            size = 8 if "x2" in rest else 4
        signed = loads and rest[0] in ("i8", "i16", "sbyte", "sshort")
        to = operands[0] if loads or coherent or "rtn" in rest else None
        address, *others = operands[bool(to) :]
        data = None if loads else self.vector(others.pop(0))
        offset += sum(self.scalar(other) for other in others if other != ["off"])
        addresses, results = self.vector(address), {}
        combine = None if loads or stores else ATOMICS[verb if space == "ds" else rest[0]]
        for lane in self.active():
            memory, at = self.place(space, lane, addresses[lane] + offset, size)
            old = results[lane] = int.from_bytes(memory[at : at + size], "little", signed=signed)
            if not loads:
                new = data[lane] if stores else combine(old, data[lane])
                memory[at : at + size] = (new & (1 << 8 * size) - 1).to_bytes(size, "little")
        if to:
            self.set_vector(to, results)
        if to and (coherent or combine):
            self.notice(set(results.values()))

    def run(self, name, operands, offset, coherent):
        self.line += 1
        if name in BRANCHES:
            if BRANCHES[name](self.s):
                self.line = self.scalar(operands[0])
        elif name in ("s_call_b64", "s_swappc_b64"):
            back, self.line = self.line, self.scalar(operands[1])
            self.set_scalar(operands[0], back)
        elif name == "s_setpc_b64":
            self.line = self.scalar(operands[0])
        elif name == "address_of":
            self.set_scalar(operands[0], self.scalar(operands[1]))
        elif name == "s_endpgm":
            self.ended = True
        elif name.startswith("s_barrier"):
            self.signals += name != "s_barrier_wait"
            self.waits += name != "s_barrier_signal"
        elif name.startswith(("ds_", "global_", "flat_", "scratch_", "s_load")):
            self.run_access(name, operands, offset, coherent)
        elif name.startswith("v_"):
            self.run_vector(name[2:], *operands)
        elif name not in ("s_waitcnt", "s_nop"):
            self.run_scalar(name[2:], *operands)


def halves(line):
    """An instruction with two addresses, as two."""
    pair = re.fullmatch(r"(ds_\w+)2_b32 (.*) offset0:(\d+) offset1:(\d+)", line)
    if not pair:
        return [line]
    first, *rest = pair[2].split(", ")
    if pair[1] == "ds_read":
        operands = [f"{to}, {rest[0]}" for to in registers(first)]
    else:
        operands = [f"{first}, {data}" for data in rest]
    return [f"{pair[1]}_b32 {operands[n]} offset:{4 * int(pair[3 + n])}" for n in range(2)]


def parse(text):
    """Each label is a number that is used once, on a line of its own."""
    lines, labels = [], {}
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.endswith(":"):
            labels[line[:-1]] = str(len(lines))
        else:
            lines += halves(line)
    code = []
    for line in lines:
        line = re.sub(r"(?<= )(\d+)[fb]$", lambda label: labels[label[1]], line)
        name, *words = line.replace(",", "").split()
        offset = sum(int(word[7:]) for word in words if word.startswith("offset:"))
        operands = [registers(word) for word in words if not word.startswith(("offset:", "glc"))]
        code.append((name, operands, offset, "glc" in words))
    return code


def successors(code, line):
    name, operands, *_ = code[line]
    onwards = [] if name in ("s_branch", "s_endpgm", "s_setpc_b64") else [line + 1]
    return onwards + (operands[0] if name in BRANCHES else [])


def reached(edges, start, avoiding=None):
    found, todo = set(), [start]
    while todo:
        if (line := todo.pop()) not in found and line != avoiding:
            found.add(line)
            todo += edges[line]
    return found


def program_order(code):
    """The kernel's lines, each with its turn. An edge goes round a loop if it leads to a line that
    no path from the entry can avoid on the way to it."""
    edges = [successors(code, line) for line in range(len(code))]
    lines = reached(edges, 0)
    heads = {operands[0][0] for name, operands, *_ in code if name in BRANCHES}
    heads |= {line + 1 for line in range(len(code)) if code[line][0] in BRANCHES}
    behind = {head: lines - reached(edges, 0, head) for head in heads & lines}
    earlier, sources = defaultdict(set), defaultdict(list)
    for line in lines:
        for to in edges[line]:
            sources[to].append(line)
            if line not in behind.get(to, ()):
                earlier[to].add(line)
    for head, dominated in behind.items():
        if latches := [line for line in sources[head] if line in dominated]:
            loop = {head}.union(*(reached(sources, latch, head) for latch in latches))
            for line in lines - loop:
                if earlier[line] & loop:
                    earlier[line] |= loop
    turns, waiting = {}, sorted(lines)
    while waiting:
        line = next(line for line in waiting if earlier[line] <= turns.keys())
        waiting.remove(line)
        turns[line] = len(turns)
    return turns


def run_workgroup(code, turns, waves):
    opened = 0
    for _ in range(MOST_STEPS):
        live = [wave for wave in waves if not wave.ended]
        if not live:
            return
        opened = max(opened, min(wave.signals for wave in live))
        ready = [wave for wave in live if wave.waits <= opened]
        line = min((wave.line for wave in ready), key=lambda line: (turns.get(line, -1), line))
        for wave in ready:
            if wave.line == line:
                wave.run(*code[line])
                if wave.repeats > MOST_REPEATS and len(waves) > 1:
                    raise Undecided("a wave may be polling")
    raise Undecided("it runs too long")


def run(text, lanes, launch):
    """What a launch leaves in its one region. v0 has packed ids, s8 the workgroup's id, and s[4:5]
    the region's address. Workgroups lie along x, and must not share memory that they write."""
    (region,) = launch.regions
    code, memory = parse(text), bytearray(region.data)
    turns = program_order(code)
    width, height, _ = launch.workgroup
    for group, first in enumerate(range(0, launch.grid[0], width)):
        ids = [x | y << 10 for y in range(height) for x in range(width)[: launch.grid[0] - first]]
        scalars = {"s4": region.base & ONES, "s5": region.base >> 32, "s8": group}
        scalars["src_shared_base"] = LDS_APERTURE
        memories = bytearray(launch.lds_bytes), region.base, memory
        waves = [
            Wave(lanes, ids[start : start + lanes], scalars, memories)
            for start in range(0, len(ids), lanes)
        ]
        run_workgroup(code, turns, waves)
    return bytes(memory)
