"""Programs work beside the host's own tools."""

import harness

DEMO = harness.CHECKOUT / "examples" / "matmul.hip"
RIGHT = "matches the host's"


def test_under_gdb(hip):
    gdb = ["gdb", "-nx", "-batch", "-ex", "set breakpoint pending on"]
    gdb += ["-ex", "break hipGetLastError", "-ex", "run", "-ex", "delete", "-ex", "continue"]
    output = hip.run(*gdb, hip.build(DEMO, "-O3")).check().stdout
    assert "hit Breakpoint" in output
    assert RIGHT in output
    assert "exited normally" in output


def test_with_the_address_sanitizer_preloaded(hip):
    library = harness.execute(["gcc", "-print-file-name=libasan.so"], stack=hip.stack).check()
    env = {"LD_PRELOAD": library.stdout.strip(), "ASAN_OPTIONS": "detect_leaks=0:atexit=1"}
    result = hip.run(hip.build(DEMO, "-O3"), env=env).check()
    assert RIGHT in result.stdout
    assert "AddressSanitizer exit stats" in result.stderr
