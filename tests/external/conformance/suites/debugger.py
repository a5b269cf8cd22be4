"""gdb and AMD's debugger library, on kernels"""

import re
from functools import partial

import gpu_gdb
import harness
from conformance import Case
from debugger import ENDINGS, build_debugged, line_of, run_client

STACKS = (gpu_gdb.STACK,)
# The library knows these, and each has a layout of its own or shares one.
GPUS = ("gfx90a", "gfx942", "gfx1100", "gfx1201", "gfx906", "gfx908", "gfx950", "gfx1030")
NEXT, STORE, FAULT, SPIN = (
    line_of("debugged.hip", mark) for mark in ("next", "store", "fault", "spin")
)
RIGHT = r"0 wrong.*exited normally"
WAVE = r"AMDGPU Wave \S+ \({},0,0\)/{} "


def lanes_of(gpu):
    return 32 if "wave32" in harness.TARGETS.chips[gpu].flags else 64


def expect(result, *patterns):
    text = result.stdout
    for pattern in patterns:
        found = re.search(pattern, text, re.DOTALL)
        assert found, f"no {pattern!r} in its place: {result}"
        text = text[found.end() :]


def gdb_command(*commands):
    settings = "set breakpoint pending on", "set print frame-arguments none"
    options = [word for command in (*settings, *commands) for word in ("-ex", command)]
    return gpu_gdb.build(), "-q", "-nx", "-batch", *options


def debug(gpu, timeout, argument, *commands):
    command = *gdb_command(*commands), "--args", build_debugged(gpu, gpu_gdb.STACK), argument
    return harness.run(*command, options=["--gpu", gpu], stack=gpu_gdb.STACK, timeout=timeout)


def stepping(gpu, timeout):
    """With the scheduler locked, every other thread stays stopped while the wave steps."""
    stop = f"break debugged.hip:{NEXT}", "run", "delete", "info threads", "backtrace"
    look = "info registers pc exec", "print/x $exec"
    step = "set scheduler-locking on", "stepi", "next", "set scheduler-locking off"
    result = debug(gpu, timeout, "", *stop, *look, *step, "continue")
    lanes = lanes_of(gpu)
    listed = rf"\* +\d+ +{WAVE.format('[01]', '[0-3]')}"
    expect(
        result,
        rf"hit Breakpoint 1, reverse .*?debugged.hip:{NEXT}\n",
        listed,
        rf"#0 +reverse .*?debugged.hip:{NEXT}\n",
        r"pc +0x\w+ +0x\w+ <reverse\(int\*, int\)\+\d+>",
        rf"\$1 = 0x{'f' * (lanes // 4)}\n",
        rf"\n{STORE}\t",
        RIGHT,
    )


def every_wave(gpu, timeout):
    """Each wave steps over the breakpoint, which stays in."""
    commands = f"break debugged.hip:{STORE}", "ignore 1 100", "run", "info breakpoints"
    waves = 2 * 128 // lanes_of(gpu)
    expect(debug(gpu, timeout, "", *commands), RIGHT, f"already hit {waves} times")


def watchpoint(gpu, timeout):
    commands = "break allocated", "run", "watch -l results[70]", "continue", "continue"
    changed = r"Old value = 0\nNew value = 1171\n.*?reverse "
    expect(debug(gpu, timeout, "", *commands), WAVE.format(0, "[12]").strip(), changed, RIGHT)


def fault(gpu, timeout):
    result = debug(gpu, timeout, "fault", "run", "x/i $pc", *["continue"] * 5)
    stop = rf"received signal SIGSEGV.*?stray .*?debugged.hip:{FAULT}\n"
    expect(result, stop, r"=> \S+ <\S+>:\s+(flat|global)_store", "exited with code 03")
    assert "memory fault in kernel stray" in result.stderr, result


def failed_assert(gpu, timeout):
    result = debug(gpu, timeout, "assert", "run", "continue")
    expect(result, "received signal SIGABRT.*?AMDGPU Wave", "exited with code 03")
    assert "Device-side assertion `threadIdx.x < limit' failed" in result.stderr, result


def attaching(gpu, timeout):
    """The program was started by another wavejit."""
    wait = 'until grep -q spinning "$0/out"; do sleep 0.1; done'
    script = f"""set -- "$(mktemp -d)" "$@"; trap 'rm -r "$1"' EXIT; folder=$1 program=$2; shift 2
        wavejit --gpu {gpu} -- "$program" spin >"$folder/out" & sh -c '{wait}' "$folder"
        wavejit -- "$@" -p $! || kill $!; wait $!; cat "$folder/out"; set -- "$folder" """
    gdb = gdb_command("info threads", "set var flags[0] = 1", "detach")
    command = "sh", "-c", script, "sh", build_debugged(gpu, gpu_gdb.STACK), *gdb
    result = harness.execute(command, stack=gpu_gdb.STACK, timeout=timeout)
    expect(result, rf"{WAVE.format(0, 1)}[^\n]*spin [^\n]*debugged.hip:{SPIN}\n", "0 wrong")


def breakpoint_in_libc(gpu, timeout):
    """The GPU's threads come to these too, and must get past while they stay in."""
    commands = ["break allocated", "run"]
    names = "calloc", "malloc", "realloc", "syscall", "pthread_cond_broadcast", "__errno_location"
    for number, name in enumerate(names, 2):
        commands += f"break {name}", f"ignore {number} 1000000"
    result = debug(gpu, timeout, "", *commands, "continue", "info breakpoints")
    expect(result, RIGHT, r"calloc[^\n]*\n\s+breakpoint already hit")


def cases(stack, _seed):
    gpu_gdb.build()
    scripts = stepping, every_wave, watchpoint, fault, failed_assert, attaching
    made = [Case("breakpoint_in_libc", partial(breakpoint_in_libc, GPUS[0]))]
    for gpu in GPUS:
        made += [Case(f"{gpu} gdb {each.__name__}", partial(each, gpu)) for each in scripts]
        made += [
            Case(f"{gpu} library {end}", partial(run_client, gpu, stack, end)) for end in ENDINGS
        ]
    return made
