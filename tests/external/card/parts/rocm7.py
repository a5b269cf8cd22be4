"""the newest ROCm runtime and LLVM's assembler, for the other cases; it needs glibc 2.38"""

import harness
from card import Part, runtime

STACK = "rocm7"
TOOLS = ("llvm-mc-22", "llvm-objcopy-22")


def make(_options):
    harness.install(STACK, "llvm-22", rocm=False)
    names = "libamdhip64.so.7", "libamd_comgr.so.3", "libhiprtc.so.7", "libhiprtc-builtins.so.7"
    tools = {f"bin/{name}": runtime.inside(STACK, f"/usr/bin/{name}") for name in TOOLS}
    for_tools = runtime.needed(STACK, *(f"/usr/bin/{name}" for name in TOOLS))
    return Part(runtime.with_needed(STACK, *names) | tools | for_tools)
