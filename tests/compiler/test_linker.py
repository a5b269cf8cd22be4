"""Objects from real compilers run, and what cannot be linked is named."""

import random
import signal

import pytest

from .rig import adder, compile_object

TABLES = """
static const long squares[] = {0, 1, 4, 9, 16, 25, 36, 49};
__attribute__((noinline)) long scaled(long x) { return (long)(x * 2.5); }
long unit(long x) { return scaled(squares[x]) + "abcdefgh"[x]; }
"""
VECTORS = """
define i64 @unit(i64 %x) {
  %one = insertelement <2 x i64> zeroinitializer, i64 %x, i32 0
  %both = shufflevector <2 x i64> %one, <2 x i64> poison, <2 x i32> zeroinitializer
  %slot = alloca <2 x i64>
  %sums = add <2 x i64> %both, <i64 1000, i64 2000>
  store volatile <2 x i64> %sums, ptr %slot
  %result = load volatile i64, ptr %slot
  ret i64 %result
}
"""
GCC = ("gcc", "-O2", "-c", "-xc")


@pytest.mark.parametrize("flags", [(), ("-ffunction-sections", "-fdata-sections", "-g")])
def test_calls_and_constants(rig, flags):
    client = rig.start()
    assert client.now(0, rig.request(code=compile_object(TABLES, *GCC, *flags)))
    assert [client.call(0, x) for x in range(8)] == [int(x * x * 2.5) + 97 + x for x in range(8)]


def test_an_object_from_llvm(rig):
    code = compile_object(VECTORS, "llc-19", "-filetype=obj", "-relocation-model=pic")
    client = rig.start()
    assert b".rodata.cst16" in code
    assert client.now(0, rig.request(code=code))
    assert client.call(0, 7) == 1007


@pytest.mark.parametrize(
    ("text", "flag", "cause"),
    [
        ("long outside(long); long unit(long x) { return outside(x); }", "-fPIE", "to outside,"),
        ("long total; long unit(long x) { return total += x; }", "-fPIE", "section .bss"),
        ("long total = 1; long unit(long x) { return total += x; }", "-fPIE", "section .data"),
        (TABLES, "-fno-pic", "relocation R_X86_64_32S of .rodata"),
        ("_Alignas(128) const char wide = 1; void unit(void) {}", "-fPIE", "alignment of 128"),
        ("void other(void) {}", "-fPIE", "no function named unit"),
    ],
    ids=["undefined", "bss", "data", "absolute", "alignment", "entry"],
)
def test_anything_else_fails_by_name(rig, text, flag, cause):
    client = rig.start()
    assert client.now(0, rig.request(code=compile_object(text, *GCC, flag))) is None
    assert client.finish() == -signal.SIGABRT
    [message] = client.messages()
    assert cause in message


def test_cut_objects_are_refused(rig):
    for length in [3, *random.Random(1).sample(range(64, len(adder())), 5)]:
        client = rig.start()
        assert client.now(0, rig.request(code=adder()[:length])) is None
        assert client.messages()[0].endswith(("is damaged", "not an ELF file"))
