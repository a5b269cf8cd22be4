"""rocjitsu's daemon_test.cpp, on gfx90a, with the clients in ../clients.

It does not check that a client ran any case, nor that it reached the fixture's daemon. So each
client that passes records that daemon's status, and this looks for the client in it.
"""

import json
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

import harness
from acceptance import Case
from outside import case_names

STACKS = ("debian13", "rocm7")
CLIENTS = Path(__file__).parent.parent / "clients"
SINK_TOKEN = "@RJ_TEST_SINK_DIR@"
# The test finds each of these beside itself, under the name of its definition.
PATHS = (
    "DAEMON_BIN",
    "DAEMON_CONFIG",
    "DAEMON_CONFIG_2GPU",
    "DAEMON_LOGGING_CONFIG",
    "PRELOAD_LIB",
    "HIP_VECTOR_ADD_BIN",
    "HIP_MEMCPY_BIN",
    "HIP_RCCL_BIN",
    "INTERPOSER_DUP_BIN",
)

ADD = "HipVectorAddTest.CorrectResult"
# Each case, with the cases that its clients must pass.
CASES = {
    "RocjitsuCliDaemon.LaunchesApplicationAfterDaemonIsReady": [ADD],
    "DaemonTest.HipVectorAdd": [ADD],
    "DaemonTest.AttachExecFailurePreservesDaemonSocket": [],
    **{
        f"DaemonTest.HipMemcpy{name}": [f"HipMemcpyTest.{name}"]
        for name in ("RoundTripFloat", "RoundTripInt", "DeviceToDevice")
    },
    "DaemonTest.TwoIndependentClients": ["HipMemcpyTest.RoundTripFloat", ADD],
    "DaemonPluginTest.LoggingPluginDispatchLogged": [ADD],
    **{
        f"DaemonTest.InterposerDup{outer}Remote": [f"InterposerDupTest.{inner}"]
        for outer, inner in [
            ("ReopenAfterPrimaryOverwrite", "ReopenAfterPrimaryOverwriteKeepsBackend"),
            ("SerializedReopenUnderContention", "SerializedReopenUnderContentionStaysRoutable"),
            ("KeepsRoutingAfterPrimaryClose", "DupKeepsKfdRoutingAfterPrimaryClose"),
            ("2OverPrimaryInvalidates", "Dup2OverPrimaryInvalidatesKfdIdentity"),
        ]
    },
    **{
        f"RcclDaemonTest.{name}": [f"RcclTest.{name}"] * 2
        for name in ("AllReduce", "Broadcast", "AllGather", "ReduceScatter", "SendRecv")
    },
}


def build_test(source, stack):
    definitions = {f"RJ_{kind}{name}": name for name in PATHS for kind in ("", "INSTALLED_")}
    definitions |= {"RJ_DAEMON_SANITIZER_PRELOAD": "", "RJ_DAEMON_LOGGING_SINK_TOKEN": SINK_TOKEN}
    flags = [f'-D{name}="{value}"' for name, value in definitions.items()]
    return harness.build_host(source, *flags, "-lgtest_main", "-lgtest", stack=stack)


def write_configs(folder, place):
    """The files for two GPUs and for logging are gfx950's, so they get gfx90a's device."""
    one = folder / "configs" / "gfx90a_mi210_kmd.json"
    shutil.copy(one, place / "DAEMON_CONFIG")
    gfx90a = json.loads(one.read_text())["vm"]
    for name, source in [
        ("DAEMON_CONFIG_2GPU", "gfx950_mi355x_kmd_2gpu.json"),
        ("DAEMON_LOGGING_CONFIG", "logging_test_config.json.in"),
    ]:
        config = json.loads((folder / "configs" / source).read_text())
        config["vm"]["arch"] = gfx90a["arch"]
        config["vm"]["gpu"]["device"] = gfx90a["gpu"]["device"]
        (place / name).write_text(json.dumps(config))


def arrange(folder, stack, place):
    harness.install(stack, "libgtest-dev", "librccl-dev")
    single = harness.build_hip(CLIENTS / "single_gpu.hip", "-O3", stack=stack)
    rccl = ["-D__HIP_PLATFORM_AMD__", "-lrccl", "-lamdhip64"]
    for name, target in {
        "DAEMON_BIN": harness.WAVEJIT,
        "PRELOAD_LIB": harness.BUILD / "lib" / "libwavejit.so",
        "HIP_VECTOR_ADD_BIN": single,
        "HIP_MEMCPY_BIN": single,
        "HIP_RCCL_BIN": harness.build_host(CLIENTS / "ranks.cpp", *rccl, stack=stack),
        "INTERPOSER_DUP_BIN": harness.build_host(CLIENTS / "descriptors.cpp"),
    }.items():
        (place / name).symlink_to(target)
    write_configs(folder, place)
    # A stack's root cannot see the folder itself, and a lasting path lets all cases share a build.
    source = harness.cached_text("daemon_test.cpp", (folder / "daemon_test.cpp").read_text())
    return shutil.copy(build_test(source, stack), place)


def check_evidence(evidence, expected):
    passed = []
    for record in sorted(evidence.iterdir()):
        case, pid = record.stem.rsplit("-", 1)
        status = json.loads(record.read_text())
        clients = {client["pid"]: client for client in status["clients"]}
        assert int(pid) in clients, f"{case} did not use the fixture's daemon: {status}"
        if case == ADD or case.startswith("Rccl"):
            assert clients[int(pid)]["launches"], f"{case} launched no kernel: {status}"
        passed.append(case)
    assert passed == expected, f"the clients passed {passed}, not {expected}"


def run_case(folder, stack, name):
    with tempfile.TemporaryDirectory(prefix="wavejit-", dir="/tmp") as temporary:
        place = Path(temporary)
        program = arrange(folder, stack, place)
        (place / "evidence").mkdir()
        env = {
            "XDG_RUNTIME_DIR": temporary,
            "EVIDENCE": str(place / "evidence"),
            "WAVEJIT": str(harness.WAVEJIT),
        }
        # It would take precedence over the fixture's ROCJITSU_RUNTIME_DIR.
        env["WAVEJIT_RUNTIME_DIR"] = ""
        command = [program, f"--gtest_filter={name}"]
        result = harness.execute(command, env=env, timeout=300, stack=stack).check()
        assert re.search(r"^\[  PASSED  \] 1 test", result.stdout, re.MULTILINE), result
        check_evidence(place / "evidence", CASES[name])


def cases(folder, stack):
    # The file says which cases there are, so that none can be left out.
    names = case_names((folder / "daemon_test.cpp").read_text())
    return [Case(name, partial(run_case, folder, stack, name)) for name in names]
