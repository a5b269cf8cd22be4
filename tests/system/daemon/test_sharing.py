"""How processes find, share and outlast a daemon."""

import json
import os
import re
import signal
import socket
import stat
from pathlib import Path

import pytest

import harness
from daemon.rig import LIBRARY, eventually, finish, read_line

SAY_FOLDER = ["sh", "-c", "echo $WAVEJIT_DAEMON_DIR; cat"]
NOBODY = 65534


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_daemon_serves_until_a_signal_and_removes_only_its_own(rig, number):
    daemon = rig.daemon("--gpus", 2)
    assert stat.S_IMODE(rig.folder.stat().st_mode) == 0o700
    (rig.folder / "notes").touch()
    result = rig.wavejit("--attach", "--config", "node", rig.worker, "describe").check()
    assert "gpus=2 " in result.stdout
    daemon.send_signal(number)
    assert finish(daemon) == (0, "", "")
    assert os.listdir(rig.folder) == ["notes"]


def test_a_daemon_with_a_program_serves_until_its_descendants_are_gone(rig):
    script = f"exec 3<&0; (read line <&3; {rig.worker} once) & exit 7"
    launch = rig.spawn(harness.WAVEJIT, "--daemon", "sh", "-c", script)
    assert launch.wait() == 7
    assert not eventually(lambda: not rig.socket.exists(), seconds=0.3)
    assert finish(launch) == (7, "ok\n", "")
    assert eventually(lambda: not os.listdir(rig.folder))


def test_a_daemon_may_follow_another_at_once(rig):
    rig.run("sh", "-ec", 'for i in 1 2 3 4; do "$0" --daemon true; done', harness.WAVEJIT).check()


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ("WAVEJIT_RUNTIME_DIR ROCJITSU_RUNTIME_DIR XDG_RUNTIME_DIR TMPDIR", "WAVEJIT"),
        ("ROCJITSU_RUNTIME_DIR XDG_RUNTIME_DIR TMPDIR", "ROCJITSU"),
        ("XDG_RUNTIME_DIR TMPDIR", "XDG/wavejit"),
        ("TMPDIR", f"TMPDIR/wavejit-{os.geteuid()}"),
    ],
)
def test_the_runtime_folder(rig, variables, expected):
    env = dict.fromkeys(["WAVEJIT_RUNTIME_DIR", "ROCJITSU_RUNTIME_DIR", "XDG_RUNTIME_DIR"], "")
    env |= {name: str(rig.home / name.split("_")[0]) for name in variables.split()}
    result = rig.wavejit("--daemon", *SAY_FOLDER, **env).check()
    assert result.stdout == f"{rig.home / expected}\n"


def test_a_bare_preload_joins_the_shared_daemon(rig):
    rig.daemon("--gpus", 3)
    assert "gpus=3 " in rig.run(rig.worker, "describe", LD_PRELOAD=str(LIBRARY)).check().stdout
    assert rig.status()["clients_served"] == 1


def test_a_bare_preload_with_no_daemon_gets_one_for_all_its_descendants(rig):
    script = f"exec 3<&0; {rig.worker} work <&3 & {rig.worker} work; wait"
    shell = rig.spawn("sh", "-c", script, LD_PRELOAD=str(LIBRARY), WAVEJIT_CONFIG="small")
    assert [read_line(shell), read_line(shell)] == ["ready", "ready"]
    (folder,) = rig.home.iterdir()
    status = json.loads(rig.wavejit("status", "--json", folder).check().stdout)
    assert (len(status["clients"]), len(status["gpus"])) == (2, 2)
    assert finish(shell) == (0, "ok\nok\n", "")
    assert eventually(lambda: not os.listdir(rig.home))


def test_a_bare_preload_starts_nothing_for_a_program_that_uses_no_gpu(rig):
    assert rig.run("ls", rig.home, LD_PRELOAD=str(LIBRARY)).check().stdout == ""


@pytest.mark.parametrize(
    ("job", "other"),
    [
        ({"PMIX_NAMESPACE": "1"}, {"PMIX_NAMESPACE": "2"}),
        ({"TORCHELASTIC_RUN_ID": "none", "MASTER_PORT": "1"}, {"MASTER_PORT": "2"}),
        ({"SLURM_JOB_ID": "5", "SLURM_STEP_ID": "0"}, {"SLURM_STEP_ID": "1"}),
    ],
)
def test_the_ranks_of_a_job_share_a_daemon(rig, job, other):
    ranks = [rig.spawn(harness.WAVEJIT, *SAY_FOLDER, **job) for _ in range(8)]
    strangers = [
        rig.spawn(harness.WAVEJIT, *SAY_FOLDER, **job | other),
        rig.spawn(harness.WAVEJIT, "--gpus", 2, *SAY_FOLDER, **job),
    ]
    (folder,) = {read_line(rank) for rank in ranks}
    assert len({folder, *map(read_line, strangers)}) == 3
    for process in ranks[1:] + strangers:
        finish(process)
    assert eventually(lambda: list(rig.home.iterdir()) == [Path(folder)])
    rig.wavejit("status", folder).check()
    finish(ranks[0])
    assert eventually(lambda: not os.listdir(rig.home))


def test_ranks_with_no_name_for_their_job_go_by_their_launcher(rig):
    rank = f'MPI_LOCALNRANKS=2 sh -c "{harness.WAVEJIT} printenv WAVEJIT_DAEMON_DIR; :"'
    first, second = (rig.run("sh", "-c", f"{rank}; {rank}; :").stdout.split() for _ in range(2))
    assert first[0] == first[1] != second[0] == second[1]


def test_ranks_that_come_and_go_always_get_a_daemon(rig):
    script = f"for i in $(seq 20); do {harness.WAVEJIT} {harness.WAVEJIT} status || exit; done"
    for loop in [rig.spawn("sh", "-c", script, PMIX_NAMESPACE="1") for _ in range(3)]:
        assert finish(loop)[::2] == (0, "")
    assert eventually(lambda: not os.listdir(rig.home))


def test_status_lists_gpus_clients_memory_and_running_kernels(rig):
    daemon = rig.daemon("--config", "small")
    worker, spinner = rig.client("work"), rig.client("spin")
    assert eventually(lambda: any("spin" in kernel["name"] for kernel in rig.status()["kernels"]))
    status = rig.status()
    assert status["pid"] == daemon.pid
    assert [gpu["vram_bytes"] for gpu in status["gpus"]] == [2 << 30] * 2
    assert status["gpus"][0]["vram_used_bytes"] > 64 << 20
    clients = {client["pid"]: client for client in status["clients"]}
    assert set(clients) == {worker.pid, spinner.pid}
    assert clients[worker.pid]["vram_used_bytes"][0] >= 64 << 20
    (kernel,) = [kernel for kernel in status["kernels"] if kernel["pid"] == spinner.pid]
    assert (kernel["name"], kernel["grid"]) == ("spin(unsigned int volatile*)", [192, 1, 1])
    text = rig.wavejit("status").check().stdout
    assert re.search(rf"^ *{spinner.pid} +0 +[\d.]+ +192x1x1 +spin\(", text, re.MULTILINE)
    assert re.search(rf"^ *{worker.pid} +worker ", text, re.MULTILINE)


@pytest.mark.parametrize("command", [["--attach", "true"], ["status"]])
def test_a_missing_daemon_is_named_and_a_stale_socket_left(rig, command):
    def fails():
        result = rig.wavejit(*command)
        return result.returncode == 1 and f"no daemon is running at {rig.socket}" in result.stderr

    assert fails()
    assert not rig.folder.exists()
    daemon = rig.daemon()
    daemon.kill()
    daemon.wait()
    assert fails()
    assert rig.socket.is_socket()


def test_attaching_with_a_bad_program_leaves_the_daemon(rig):
    rig.daemon()
    result = rig.wavejit("--attach", rig.home / "missing")
    assert (result.returncode, "No such file" in result.stderr) == (1, True)
    assert rig.status()


def test_a_stale_socket_is_replaced_and_a_live_one_is_not(rig):
    first = rig.daemon()
    for program in [], ["true"]:
        result = rig.wavejit("--daemon", *program)
        assert (result.returncode, "already running" in result.stderr) == (1, True)
    assert rig.status()["pid"] == first.pid
    first.kill()
    first.wait()
    rig.run(rig.worker, "once", LD_PRELOAD=str(LIBRARY)).check()
    rivals = [rig.spawn(harness.WAVEJIT, "--daemon") for _ in range(6)]
    assert eventually(lambda: [rival.poll() for rival in rivals].count(1) == 5)
    assert [rig.status()["pid"]] == [rival.pid for rival in rivals if rival.poll() is None]


def test_what_another_program_has_at_the_socket_stays(rig):
    rig.folder.mkdir()
    rig.socket.write_text("mine")
    assert "is not a socket" in rig.wavejit("--daemon").stderr
    assert rig.socket.read_text() == "mine"
    rig.socket.unlink()
    with socket.create_server(str(rig.socket), family=socket.AF_UNIX) as server:
        assert "already running" in rig.wavejit("--daemon").stderr
        server.accept()[0].close()
        attach = rig.spawn(harness.WAVEJIT, "--attach", "true")
        with server.accept()[0] as connection:
            connection.sendall(b"something else entirely")
            status, _, errors = finish(attach)
        assert (status, "is not wavejit, or is another version" in errors) == (1, True)


@pytest.mark.parametrize("command", [["--daemon"], ["--attach", "true"], ["status"]])
def test_a_long_socket_path_is_named(rig, command):
    result = rig.wavejit(*command, WAVEJIT_RUNTIME_DIR=str(rig.home / ("x" * 100)))
    assert (result.returncode, "is too long" in result.stderr) == (1, True)
    assert not os.listdir(rig.home)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")
def test_other_users_are_refused(rig):
    rig.daemon()
    assert stat.S_IMODE(rig.socket.stat().st_mode) == 0o600
    for path in rig.home, rig.folder, rig.socket:
        path.chmod(0o777)
    script = f"""if True:
        import os, socket
        client = socket.socket(socket.AF_UNIX)
        os.seteuid({NOBODY})
        client.connect("{rig.socket}")
        print(client.recv(4096))
    """
    assert "it belongs to another user" in rig.run("python3", "-c", script).check().stdout

    os.chown(rig.folder, NOBODY, NOBODY)
    for result in [
        rig.wavejit("--daemon"),
        rig.wavejit("--attach", "true"),
        rig.run(rig.worker, "once", LD_PRELOAD=str(LIBRARY)),
    ]:
        assert result.returncode != 0
        assert f"{rig.folder} is owned by another user" in result.stderr


@pytest.mark.parametrize(
    "case",
    [
        "InterposerDupTest.SerializedReopenUnderContentionStaysRoutable",
        "InterposerDupTest.DupKeepsKfdRoutingAfterPrimaryClose",
        "CloseAllOthers",
        "OverwriteAllOthers",
        "ForkAndExec",
    ],
)
def test_descriptors_keep_their_identity(rig, case):
    program = harness.build_host(
        harness.CHECKOUT / "tests/external/acceptance/clients/descriptors.cpp"
    )
    result = rig.wavejit(program, f"--gtest_filter={case}").check()
    assert (result.stdout.endswith("ok\n"), result.stderr) == (True, "")
