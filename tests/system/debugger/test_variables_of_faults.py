"""A fault, a failed assert and a finding show the variables of their lane."""

import pytest

from debugger import frames_in, run_variables

FAR = -(10**11)
engines = pytest.mark.parametrize("engine", ["auto", "interpreter", "jit"])
waves = pytest.mark.parametrize("gpu", ["gfx90a", "gfx1030"])


def frames_of(stride, limit, *options, **settings):
    result = run_variables("faulty", str(stride), str(limit), options=options, **settings)
    assert result.returncode != 0
    return dict(frames_in(result.stderr))


@engines
@waves
@pytest.mark.parametrize(("stride", "options"), [(FAR, []), (256, ["--check", "memory"])])
def test_a_stray_read(gpu, engine, stride, options):
    frames = frames_of(stride, -1, "--engine", engine, *options, gpu=gpu)
    assert list(frames) == ["load", "faulty"]
    assert frames["load"] == {"from": frames["faulty"]["cells"], "index": str(stride)}
    assert (frames["faulty"]["item"], frames["faulty"]["stride"]) == ("77", str(stride))


@engines
@waves
def test_a_failed_assert(gpu, engine):
    values = frames_of(1, 137, "--engine", engine, gpu=gpu)["faulty"]
    assert (values["item"], values["limit"]) == ("137", "137")


@pytest.mark.parametrize(
    ("engine", "item"),
    [("interpreter", "77"), ("jit", "<in a register; see --engine interpreter>")],
)
def test_only_the_interpreter_keeps_registers(engine, item):
    assert frames_of(FAR, -1, "--engine", engine, flags=("-O2", "-g"))["faulty"]["item"] == item
