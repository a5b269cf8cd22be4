"""Random kernels whose waves race, and which `in_step.py` can run.

Each workgroup has a window of global memory, and as much LDS. Addresses are in range
by construction, with no mask, so that most stay affine. A kernel is a tree of statements, any of
which may be taken out, or replaced by those that it holds.

    v1 v2 v3    the flat id, x and y          s12 to s17   scalars below 8; see `start`
    v4          16 times the flat id          s[24:25]     the workgroup's window
    v8 to v15   values                        s[26:27]     where it leaves its LDS and values
    v16 to v23  addresses and loaded data     s28 to s35   for calls
    from v24    a count for each depth        from s40     a count and a mask for each depth
"""

import re
import struct
from dataclasses import dataclass, replace

from instructions.harness import assembler, dialect
from instructions.harness.machine import Launch, Region
from instructions.models import in_step

from .programs import WIDTHS

# The memory's middle lies at a multiple of 4 GiB, so addresses carry in one workgroup.
MIDDLE = 0x7F13_0000_0000
TABLE_BYTES = 256
WINDOW_BYTES = 32  # For each work-item, as are the next two.
VALUE_BYTES = 32
PRIVATE_BYTES = 32
DEEPEST = 3
ON_VALUES = ("v_add_u32", "v_sub_u32", "v_xor_b32")
# In memory, and in LDS for one dword.
ATOMICS = (
    *[("add", "add_u")] * 3,
    *(("sub", "sub_u"), ("xor", "xor_b"), ("or", "or_b"), ("and", "and_b")),
    *(("umin", "min_u"), ("umax", "max_u"), ("swap", "wrxchg_b")),
)


@dataclass(frozen=True)
class Nest:
    before: str
    body: tuple
    after: str = ""
    is_fixed: bool = False  # It must stay, though its body need not.


def lines_of(statements):
    for statement in statements:
        if isinstance(statement, Nest):
            yield from lines_of([statement.before])
            yield from (f"    {line}" for line in lines_of(statement.body))
            yield from lines_of([statement.after])
        else:
            yield from filter(None, map(str.strip, statement.splitlines()))


def smaller(statements):
    """Each tree that has one statement less, with the greatest savings first."""
    places = [(statements[:n], one, statements[n + 1 :]) for n, one in enumerate(statements)]
    for before, one, after in places:
        if not (isinstance(one, Nest) and one.is_fixed):
            yield (*before, *after)
    for before, one, after in places:
        if isinstance(one, Nest):
            if not one.is_fixed:
                yield (*before, *one.body, *after)
            for body in smaller(one.body):
                yield (*before, replace(one, body=body), *after)


@dataclass(frozen=True)
class Kernel:
    """It starts as `in_step.run` says."""

    statements: tuple
    shape: tuple
    workgroups: int
    data: bytes
    lds_bytes: int

    @property
    def text(self):
        return "\n".join(lines_of(self.statements))

    @property
    def base(self):
        return MIDDLE - len(self.data) // 512 * 256

    def assembly(self, target):
        text = re.sub(
            r"address_of (s\[(\d+):(\d+)\]), (\d+)([fb])",
            lambda m: f"s_getpc_b64 {m[1]}\n0:\ns_add_u32 s{m[2]}, s{m[2]}, {m[4]}{m[5]}-0b\n"
            f"s_addc_u32 s{m[3]}, s{m[3]}, {-(m[5] == 'b')}",
            self.text,
        )
        start = dialect.entry(target, 8) + dialect.scratch_setup(target)
        return dialect.for_lanes(target, f"{start}\n{text}")

    def launch(self, code=b""):
        width, height = self.shape
        return Launch(
            code,
            [Region(self.base, self.data)],
            arguments=self.base,
            user_sgprs=("private_buffer", "arguments", "flat_scratch"),
            grid=(self.workgroups * width, height, 1),
            workgroup=(width, height, 1),
            lds_bytes=self.lds_bytes,
            private_bytes=PRIVATE_BYTES * ("scratch_" in self.text),
        )

    def modelled(self, target):
        return in_step.run(self.text, target.lanes, self.launch())


def launches(target, kernels):
    codes = assembler.assemble(target, [kernel.assembly(target) for kernel in kernels])
    return [kernel.launch(code) for kernel, code in zip(kernels, codes, strict=True)]


class Generator:
    def __init__(self, target, rng, shape):
        self.target, self.rng, self.shape = target, rng, shape
        self.items = shape[0] * shape[1]
        self.window = WINDOW_BYTES * self.items
        self.stride = 2 * self.window + VALUE_BYTES * self.items
        self.labels, self.functions, self.counters = 0, [], []
        # Each kernel has only some features, so that each shortcut meets kernels that suit it.
        self.spaces = rng.choice((["ds"], ["global"], ["ds", "global"], ["ds", "global", "flat"]))
        self.has_lds, self.has_private = "ds" in self.spaces, rng.random() < 0.2
        self.patterns = ["shifted", *self.some("shifted reversed tiled uniform wrapped scattered")]
        self.leaves = ["load", "store", "load", "store", "on_values"]
        self.leaves += self.some("atomic atomic pair on_scalars barrier barrier scalar_load call")
        self.leaves += ["private"] * self.has_private
        self.nests = self.some(
            "lane_if lane_if scalar_if scalar_if scalar_loop scalar_loop lane_loop reading_loop "
            "early_end split_barrier join_above branch_below exit_above"
        )

    def some(self, names):
        return [name for name in names.split() if self.rng.random() < 0.6]

    def label(self):
        self.labels += 1
        return self.labels

    def value(self, dwords=1):
        first = self.rng.randrange(8, 17 - dwords, 2 if dwords > 1 else 1)
        return f"v{first}" if dwords == 1 else f"v[{first}:{first + dwords - 1}]"

    def scalar(self):
        return self.rng.choice([f"s{number}" for number in range(12, 18)] + 3 * self.counters)

    def index(self, most):
        """Code that leaves an index in v16, and the greatest that it can be."""
        rng, height, last = self.rng, self.shape[1], self.items - 1
        pattern, mask = rng.choice(self.patterns), (1 << rng.randrange(1, most.bit_length())) - 1
        if pattern == "reversed":
            return f"v_sub_u32 v16, {last}, v1", last
        if pattern == "tiled":
            transposed = f"v_mul_u32_u24 v16, {height}, v2\nv_add_u32 v16, v3, v16"
            return rng.choice((*[transposed] * 2, "v_mov_b32 v16, v2", "v_mov_b32 v16, v3")), last
        if pattern == "uniform":
            return f"v_mov_b32 v16, {rng.choice((0, 1, self.scalar()))}", 7
        if pattern == "wrapped":
            ways = f"v_and_b32 v16, {mask}, v1", f"v_lshrrev_b32 v16, {rng.randrange(1, 7)}, v1"
            partner = f"v_xor_b32 v16, {1 << rng.randrange(last.bit_length())}, v1"
            return rng.choice((*ways, f"{partner}\nv_min_u32 v16, {last}, v16")), last
        if pattern == "scattered":
            return f"v_and_b32 v16, {mask}, {self.value()}", mask
        return "v_mov_b32 v16, v1", last

    def address(self, size, may_overlap=True, beyond=0):
        """Code that leaves a place in a window in v16, and an offset that may be added."""
        rng, lanes = self.rng, self.target.lanes
        units = [size] * 4 + [2 * size, 4 * size, 16] + [4] * (may_overlap and size > 4)
        unit = rng.choice([unit for unit in units if unit <= 16])
        code, greatest = self.index(self.items)
        room = (self.window - size - beyond) // unit - greatest
        scale = rng.choice((0, 0, 0, 1, 1, lanes // 4, lanes))
        if 0 < 7 * scale <= room:
            code += f"\ns_mul_i32 s20, {self.scalar()}, {scale}\nv_add_u32 v16, s20, v16"
            room -= 7 * scale
        shift = min(
            room, rng.choice((0, 0, 0, 1, 1, 2, lanes - 1, lanes, lanes + 1, greatest // 2))
        )
        if shift * unit > 2000 or beyond or rng.random() < 0.3:
            code, shift = code + f"\nv_add_u32 v16, {shift}, v16" * bool(shift), 0
        if unit == 12:
            return f"{code}\nv_mul_u32_u24 v16, 12, v16\n", shift * unit
        return f"{code}\nv_lshlrev_b32 v16, {unit.bit_length() - 1}, v16\n", shift * unit

    def reach(self, size, may_overlap=True):
        """Code for an address, the space, and the operands that go before and after the data."""
        rng, space = self.rng, self.rng.choice(self.spaces)
        code, offset = self.address(size, may_overlap)
        wide = "v_mov_b32 v19, s25\nv_add_co_u32 v18, vcc, s24, v16\n"
        wide += "v_addc_co_u32 v19, vcc, 0, v19, vcc\n"
        if space == "ds":
            if rng.random() < 0.04:  # Out of range in some waves or workgroups.
                code += f"s_lshr_b32 s20, {self.scalar()}, 2\nv_lshl_add_u32 v16, s20, 20, v16\n"
            return code, space, "v16", f" offset:{offset}"
        if space == "flat":
            shared = "v_mov_b32 v18, v16\nv_mov_b32 v19, s37\n"
            return code + rng.choice((wide, shared)), space, "v[18:19]", f" offset:{offset}"
        if rng.random() < 0.4:
            return code + wide, space, "v[18:19]", f", off offset:{offset}"
        return code, space, "v16", f", s[24:25] offset:{offset}"

    def size(self):
        return self.rng.choice((1, 2, 4, 4, 4, 4, 4, 4, 8, 8, 12, 16))

    def loaded(self, size):
        """Registers for a load, and code that folds them into values."""
        dwords = (size + 3) // 4
        folds = "\ns_waitcnt 0"
        for place in range(dwords):
            to = self.value()
            folds += f"\n{self.rng.choice(ON_VALUES)} {to}, v{20 + place}, {to}"
        if self.rng.random() < 0.2:
            return self.value(dwords), "\ns_waitcnt 0"
        return "v20" if dwords == 1 else f"v[20:{19 + dwords}]", folds

    def load(self):
        size = self.size()
        (code, space, address, rest), (to, folds) = self.reach(size), self.loaded(size)
        name = f"read_{WIDTHS[size][2]}" if space == "ds" else f"load_{WIDTHS[size][0]}"
        rest += " glc" * (space != "ds" and self.rng.random() < 0.05)
        return f"{code}{space}_{name} {to}, {address}{rest}{folds}"

    def store(self):
        size = self.size()
        code, space, address, rest = self.reach(size)
        name = f"write_{WIDTHS[size][3]}" if space == "ds" else f"store_{WIDTHS[size][1]}"
        return f"{code}{space}_{name} {address}, {self.value((size + 3) // 4)}{rest}"

    def atomic(self):
        rng, size = self.rng, self.rng.choice((4, 4, 8))
        code, space, address, rest = self.reach(size, may_overlap=False)
        (name, in_lds), (to, folds) = rng.choice(ATOMICS), self.loaded(size)
        returns = name == "swap" or rng.random() < 0.6
        if space == "ds":
            name = f"{in_lds.replace('_', '_rtn_' if returns else '_')}{8 * size}"
        else:
            name, rest = f"atomic_{name}{'_x2' * (size == 8)}", rest + " glc" * returns
        operands = f"{f'{to}, ' * returns}{address}, {self.value(size // 4)}{rest}"
        return f"{code}{space}_{name} {operands}{folds * returns}"

    def pair(self):
        if not self.has_lds:
            return self.store()
        offsets = self.rng.sample((0, 1, 2, self.target.lanes), 2)
        code, _ = self.address(4, beyond=4 * max(offsets))
        rest, (to, folds) = "offset0:{} offset1:{}".format(*offsets), self.loaded(8)
        write = f"ds_write2_b32 v16, {self.value()}, {self.value()} {rest}"
        return code + self.rng.choice((write, f"ds_read2_b32 {to}, v16 {rest}{folds}"))

    def scalar_load(self):
        to = self.value()
        place = 4 * self.rng.choice((0, 1, self.rng.randrange(self.items)))
        return f"s_load_dword s20, s[24:25], {place}\ns_waitcnt 0\nv_add_u32 {to}, s20, {to}"

    def private(self):
        size = self.rng.choice((1, 4, 4, 8))
        (load, store, *_), (to, folds) = WIDTHS[size], self.loaded(size)
        code = self.rng.choice((f"v_and_b32 v16, 24, {self.value()}\n", "v_mov_b32 v16, 8\n"))
        write = f"scratch_store_{store} v16, {self.value((size + 3) // 4)}, off"
        return code + self.rng.choice((write, f"scratch_load_{load} {to}, v16, off{folds}"))

    def on_values(self):
        rng, to = self.rng, self.value()
        other = rng.choice((self.scalar(), "v1", self.value()))
        return rng.choice(
            (
                f"v_lshl_add_u32 {to}, {to}, 2, {to}\nv_add_u32 {to}, {other}, {to}",
                f"{self.compare()}\nv_cndmask_b32 {to}, {to}, {self.value()}, vcc",
            )
        )

    def on_scalars(self):
        to = self.rng.choice(("s15", "s17"))
        first = f"v_readfirstlane_b32 {to}, {self.value()}"
        code = self.rng.choice((first, f"s_add_i32 {to}, {to}, {self.scalar()}"))
        return f"{code}\ns_and_b32 {to}, {to}, 7"

    def barrier(self):
        return "s_barrier"

    def call(self):
        if not self.functions:
            return self.on_values()
        one, other = self.rng.choices(self.functions, k=2)
        known, swap = f"address_of s[28:29], {one}\n", "s_swappc_b64 s[30:31], s[28:29]"
        chosen = f"address_of s[32:33], {other}\n{self.test()}\n"
        chosen += "s_cselect_b64 s[28:29], s[28:29], s[32:33]\n"
        return self.rng.choice((f"s_call_b64 s[30:31], {one}", known + swap, known + chosen + swap))

    def compare(self):
        rng, lanes = self.rng, self.target.lanes
        relation = rng.choice(("gt", "gt", "le", "eq", "ne"))
        bound = rng.choice(
            (0, 1, lanes, self.items // 2, self.items - 1, rng.randrange(self.items))
        )
        return rng.choice(
            (
                *[f"v_cmp_{relation}_u32 vcc, {bound}, v1"] * 3,
                f"v_cmp_{relation}_u32 vcc, {self.scalar()}, {rng.choice(('v2', 'v3'))}",
                f"s_mul_i32 s20, {self.scalar()}, 24\nv_cmp_{relation}_u32 vcc, s20, v1",
                f"v_and_b32 v17, {1 << rng.randrange(8)}, v1\nv_cmp_eq_u32 vcc, 0, v17",
                f"v_and_b32 v17, {rng.choice((1, 63))}, {self.value()}\nv_cmp_eq_u32 vcc, 0, v17",
            )
        )

    def test(self):
        relation, scalar = self.rng.choice(("lt", "ge", "eq", "lg")), self.scalar()
        return (
            f"s_cmp_{relation}_u32 {self.rng.choice((scalar, 's14'))}, {self.rng.randrange(1, 4)}"
        )

    def lane_if(self, depth, saved):
        skip, join = self.label(), self.label()
        start = f"{self.compare()}\ns_and_saveexec_bmask {saved}, vcc\n"
        start += f"s_cbranch_execz {skip}f" * (self.rng.random() < 0.85)
        body, end = self.body(depth), f"s_or_bmask exec, exec, {saved}"
        if self.rng.random() < 0.6:
            return Nest(start, body, f"{skip}:\n{end}")
        turn = f"s_andn2_bmask exec, {saved}, exec\ns_cbranch_execz {join}f"
        arms = (
            Nest(start, body, f"{skip}:", is_fixed=True),
            Nest(turn, self.body(depth), f"{join}:\n{end}", is_fixed=True),
        )
        return Nest("", arms)

    def join_above(self, depth, saved):
        """What follows a branch stands before it, as in a loop that LLVM has rotated."""
        skip = f"{self.compare()}\ns_and_saveexec_bmask {saved}, vcc\ns_cbranch_execz"
        head, join, end = self.label(), self.label(), self.label()
        above = f"s_branch {head}f\n{join}:\ns_or_bmask exec, exec, {saved}"
        arms = (
            Nest(above, self.body(depth), f"s_branch {end}f", is_fixed=True),
            Nest(f"{head}:\n{skip} {join}b", self.body(depth), f"s_branch {join}b\n{end}:", True),
        )
        return Nest("", arms)

    def branch_below(self, depth, saved):
        """A branch stands after what follows it, as one does that is thought to be rare."""
        enter = f"{self.compare()}\ns_and_saveexec_bmask {saved}, vcc\ns_cbranch_execnz"
        far, join, end = self.label(), self.label(), self.label()
        above = f"{enter} {far}f\n{join}:\ns_or_bmask exec, exec, {saved}"
        arms = (
            Nest(above, self.body(depth), f"s_branch {end}f", is_fixed=True),
            Nest(f"{far}:", self.body(depth), f"s_branch {join}b\n{end}:", is_fixed=True),
        )
        return Nest("", arms)

    def exit_above(self, depth, saved):
        """What follows a loop stands before it."""
        head, out, end = self.label(), self.label(), self.label()
        loop = self.lane_loop(depth, saved, self.rng.choice((None, ["load", "on_values"])))
        rounds, restore = loop.after.rsplit("\n", 1)
        arms = (
            Nest(
                f"s_branch {head}f\n{out}:\n{restore}", self.body(depth), f"s_branch {end}f", True
            ),
            Nest(f"{head}:\n{loop.before}", loop.body, f"{rounds}\ns_branch {out}b\n{end}:", True),
        )
        return Nest("", arms)

    def scalar_if(self, depth, _saved):
        skip, join = self.label(), self.label()
        tests = [f"{self.test()}\ns_cbranch_scc1"] * 3 + [f"{self.compare()}\ns_cbranch_vccz"]
        start = f"{self.rng.choice(tests)} {skip}f"
        if self.rng.random() < 0.5:
            return Nest(start, self.body(depth), f"{skip}:")
        arms = (
            Nest(start, self.body(depth), f"s_branch {join}f\n{skip}:", is_fixed=True),
            Nest("", self.body(depth), f"{join}:", is_fixed=True),
        )
        return Nest("", arms)

    def scalar_loop(self, depth, _saved, leaves=None):
        rng, top, out, counter = self.rng, self.label(), self.label(), f"s{40 + 4 * depth}"
        count = rng.choice((2, 3, self.scalar(), self.scalar()))
        start = f"s_and_b32 {counter}, {count}, 3\n{top}:"
        self.counters.append(counter)
        body = self.body(depth, leaves)
        self.counters.pop()
        test, step = f"s_cmp_eq_u32 {counter}, 0", f"s_add_i32 {counter}, {counter}, -1"
        if rng.random() < 0.4:
            end = f"{test}\ns_cbranch_scc1 {out}f\n{step}\ns_branch {top}b\n{out}:"
        else:
            end = (
                f"{step}\ns_cmp_lt_u32 {counter}, 8\ns_cbranch_scc1 {top}b\ns_mov_b32 {counter}, 0"
            )
        return Nest(start, body, end)

    def lane_loop(self, depth, saved, leaves=None):
        top, count = self.label(), f"v{24 + depth}"
        source = self.rng.choice((f"{self.value()}, 3", "v1, 0", "v1, 4", "v1, 6"))
        end = f"""v_cmp_ne_u32 vcc, 0, {count}
            v_add_u32 {count}, -1, {count}
            s_and_bmask exec, exec, vcc
            s_cbranch_execnz {top}b
            s_mov_bmask exec, {saved}"""
        start = f"v_bfe_u32 {count}, {source}, 2\ns_mov_bmask {saved}, exec\n{top}:"
        return Nest(start, self.body(depth, leaves), end)

    def reading_loop(self, depth, saved):
        loop = self.rng.choice((self.scalar_loop, self.lane_loop))
        return loop(depth, saved, ["load", "load", "on_values"])

    def early_end(self, _depth, _saved):
        skip, scalar = self.label(), self.rng.choice(("s14", "s14", "s15"))
        test = f"s_cmp_lg_u32 {scalar}, {self.rng.randrange(4)}\ns_cbranch_scc1 {skip}f"
        return f"{test}\n{self.save_values()}\ns_endpgm\n{skip}:"

    def split_barrier(self, depth, _saved):
        if self.target.generation < 12 or depth > 1:
            return "s_barrier"
        body = self.body(depth, ["load", "store"])
        return Nest("s_barrier_signal -1", body, "s_barrier_wait -1")

    def statement(self, depth, leaves):
        if not leaves and self.nests and depth < DEEPEST and self.rng.random() < 0.3 - depth / 20:
            saved = f"m[{46 + 4 * depth}:{47 + 4 * depth}]"
            return getattr(self, self.rng.choice(self.nests))(depth + 1, saved)
        return getattr(self, self.rng.choice(leaves or self.leaves))()

    def body(self, depth, leaves=None):
        count = self.rng.randrange(1, 5) if depth else self.rng.randrange(3, 13)
        return tuple(self.statement(depth, leaves) for _ in range(count))

    def copy_window(self, into_lds):
        """Each work-item moves two pieces, between LDS and the window or the place for results."""
        steps = ["global_load_dwordx4 v[20:23], v16, s[24:25]", "ds_write_b128 v16, v[20:23]"]
        if not into_lds:
            steps = ["ds_read_b128 v[20:23], v16", "global_store_dwordx4 v16, v[20:23], s[26:27]"]
        move = "\ns_waitcnt 0\n".join(steps)
        return "".join(f"v_add_u32 v16, {at}, v4\n{move}\n" for at in (0, self.window // 2))

    def save_values(self):
        return f"""v_add_u32 v16, {self.window}, v4
            global_store_dwordx4 v16, v[8:11], s[26:27]
            v_add_u32 v16, {self.window + 16 * self.items}, v4
            global_store_dwordx4 v16, v[12:15], s[26:27]"""

    def start(self):
        """s12 and s17 come from the workgroup's entry in a table, s13 is the launch's, s14 and s15
        differ by wave, and s16 follows the workgroup's id."""
        code = f"""
            v_and_b32 v2, 0x3ff, v0
            v_bfe_u32 v3, v0, 10, 10
            v_mul_u32_u24 v1, {self.shape[0]}, v3
            v_add_u32 v1, v2, v1
            v_lshlrev_b32 v4, 4, v1
            s_lshl_b32 s20, s8, 2
            s_load_dword s12, s[4:5], s20
            s_load_dword s13, s[4:5], {TABLE_BYTES - 4}
            v_readfirstlane_b32 s14, v1
            s_lshr_b32 s14, s14, {self.target.lanes.bit_length() - 1}
            s_and_b32 s14, s14, 7
            s_xor_b32 s15, s14, 3
            s_and_b32 s16, s8, 7
            s_mul_i32 s20, s8, {self.stride}
            s_add_i32 s20, s20, {TABLE_BYTES}
            s_add_u32 s24, s4, s20
            s_addc_u32 s25, s5, 0
            s_add_u32 s26, s24, {self.window}
            s_addc_u32 s27, s25, 0
            global_load_dwordx4 v[8:11], v4, s[26:27]
            v_add_u32 v16, {self.window // 2}, v4
            global_load_dwordx4 v[12:15], v16, s[26:27]
            s_waitcnt 0
            s_mov_b32 s17, s12\n"""
        code += "".join(f"s_mov_b32 s{40 + 4 * depth}, 0\n" for depth in range(1, DEEPEST + 1))
        if "flat" in self.spaces:
            code += "s_mov_b64 s[36:37], src_shared_base\n"
        if self.has_private:
            code += "v_mov_b32 v16, 0\nscratch_store_dwordx4 v16, v[8:11], off\n"
            code += "scratch_store_dwordx4 v16, v[12:15], off offset:16\n"
        return code + (self.copy_window(into_lds=True) + "s_barrier") * self.has_lds

    def function(self, label):
        """Its registers are those of one depth past the deepest."""
        body = self.body(DEEPEST)
        if self.rng.random() < 0.4:
            body += (self.lane_if(DEEPEST + 1, "m[58:59]"),)
        return Nest(f"{label}:", body, "s_setpc_b64 s[30:31]", is_fixed=True)

    def statements(self):
        """A function lies on each side of the code that calls it."""
        entry, low, high = self.label(), self.label(), self.label()
        before = after = ()
        if "call" in self.leaves:
            before = (Nest(f"s_branch {entry}f", (self.function(low),), f"{entry}:", True),)
            after = (self.function(high),)
            self.functions = [f"{low}b", f"{high}f"]
        end = ("s_barrier\n" + self.copy_window(into_lds=False)) * self.has_lds
        end += f"{self.save_values()}\ns_endpgm"
        return (*before, Nest(self.start(), self.body(0), end, is_fixed=True), *after)


def random_shape(rng, lanes, waves):
    items = waves * lanes - rng.choice((0, 0, 0, 1, rng.randrange(lanes - 19)))
    widths = [width for width in (4, 8, 12, 16, 32, 48, 64, 128) if items % width == 0]
    width = rng.choice(widths) if widths and rng.random() < 0.4 else items
    return width, items // width


def random_kernel(target, rng, waves=None):
    """A kernel, and what it must leave in memory."""
    while True:
        count = waves or rng.choice((2, 2, 3, 4, 4, 4, 8, 16, rng.randint(1, 16)))
        generator = Generator(target, rng, random_shape(rng, target.lanes, count))
        workgroups = rng.randint(3, max(3, min(12, 32 // count)))
        # The first workgroups are alike, and later ones break what was guessed from them.
        usual = rng.randrange(8)
        table = [usual if n < 2 or rng.random() < 0.5 else rng.randrange(8) for n in range(64)]
        data = struct.pack("<64I", *table) + rng.randbytes(workgroups * generator.stride)
        lds_bytes = generator.window * generator.has_lds
        kernel = Kernel(generator.statements(), generator.shape, workgroups, data, lds_bytes)
        try:
            return kernel, kernel.modelled(target)
        except in_step.Undecided:
            continue
