"""the daemon, the driver and the unit tests of the scheduler, under ThreadSanitizer"""

import functools

import harness
from conformance import Case
from daemon.rig import finish, open_rig
from daemon.stress import kill

STACKS = ("host",)
FOLDERS = ("util", "protocol", "driver", "gpu")
STRICT = {"TSAN_OPTIONS": "halt_on_error=1 die_after_fork=0"}


def unit_test(target, timeout):
    program = harness.build_native(target, "thread") / "tests" / "unit" / target
    harness.execute([program], env=STRICT, timeout=timeout).check()


def driver(timeout):
    """The program has the driver linked in, so it goes without the library."""
    program = (
        harness.build_native("driver_threads", "thread") / "tests/hardening/threads/driver_threads"
    )
    command = "env", "-u", "LD_PRELOAD", program
    result = harness.run(*command, options=["--gpus", 2], env=STRICT, timeout=timeout).check()
    assert result.stdout == "ok\n", result


def daemon(_timeout):
    """Its clients are the ordinary build, since ROCm's own code is not instrumented."""
    program = harness.build_native("wavejit", "thread") / "bin" / "wavejit"
    sharing = harness.build_hip(
        harness.CHECKOUT / "tests" / "system" / "hip" / "ipc_memory.hip", "-O3"
    )
    with open_rig() as rig:
        # The sanitizer cannot follow the clone() that starts the compiler.
        rig.env["WAVEJIT_ENGINE"] = "interpreter"
        server = rig.daemon("--cus", 8, "--gpus", 2, program=program, **STRICT)
        clients = [rig.client("work") for _ in range(4)]
        rig.wavejit("--attach", sharing).check()
        kill(clients.pop())
        assert len(rig.status()["clients"]) == len(clients)
        for client in clients:
            assert (end := finish(client)) == (0, "ok\n", ""), end
        server.terminate()
        status, _, errors = finish(server)
        assert status == 0 and "ThreadSanitizer" not in errors, errors


def cases(_stack, _seed):
    for folder in FOLDERS:
        for target in harness.unit_tests(folder):
            yield Case(target, functools.partial(unit_test, target))
    yield Case("driver", driver)
    yield Case("daemon", daemon)
