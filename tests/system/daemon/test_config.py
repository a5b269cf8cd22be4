"""Configuration files, and what programs see of them."""

import json
import re

import pytest

import harness
import outside

FILES = sorted([*(harness.CHECKOUT / "configs").iterdir(), *outside.FOLDER.glob("configs/*")])
NODES = "/sys/class/kfd/kfd/topology/nodes"


def with_device(gpus=1, **fields):
    return {"vm": {"gpu": {"num_gpus": gpus, "device": fields}}}


def printed(rig, *options):
    return json.loads(rig.wavejit(*options, "--print-config").check().stdout)


def test_a_target_keeps_the_product_that_the_file_names(rig):
    def product(name, *options):
        config = printed(rig, "--config", rig.config(with_device(product=name)), *options)
        return config["vm"]["gpu"]["device"]["marketing_name"]

    assert product("MI300A", "--gpu", "gfx942:xnack+") == "AMD Instinct MI300A"
    assert product("MI300A", "--gpu", "MI325X") == "AMD Instinct MI325X"
    assert product("my own note") == "AMD Instinct MI210"


def test_device_fields_shape_what_hip_sees(rig):
    config = with_device(
        gpus=3,
        simd_count=24,
        local_mem_size=1 << 30,
        max_engine_clk_fcompute=1234,
        mem_width=512,
        location_id=0x2100,
    )
    result = rig.wavejit("--config", rig.config(config), rig.worker, "describe").check()
    assert result.stdout == (
        f"gpus=3 units=6 bytes={1 << 30} clock=1234000 width=512 bus={0x23}\nok\n"
    )


@pytest.mark.parametrize("unique_id", [0, 0xFEDCBA9876543211, 2**64 - 1])
def test_each_gpu_has_its_own_identity_in_one_hive(rig, unique_id):
    path = rig.config(
        with_device(gpus=8, unique_id=unique_id, drm_render_minor=140, lds_size_kb=32)
    )
    text = rig.wavejit("--config", path, "sh", "-c", f"cat {NODES}/[1-8]/properties").stdout

    def values(key):
        return [int(value) for value in re.findall(rf"^{key} (\d+)", text, re.MULTILINE)]

    assert values("lds_size_in_kb") == [32] * 8
    assert values("drm_render_minor") == list(range(140, 148))
    assert len(set(values("location_id"))) == len(set(values("unique_id")) - {0}) == 8
    assert len(set(values("hive_id"))) == 1
    assert 0 not in values("hive_id")
    assert values("unique_id")[0] == unique_id or unique_id in (0, 2**64 - 1)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_file_is_read_as_written_and_printed_as_read(rig, path):
    config = printed(rig, "--config", path)
    written = json.loads(path.read_text()).get("vm", {}).get("gpu", {})
    assert config["vm"]["gpu"]["num_gpus"] == written.get("num_gpus", 1)
    for key, value in written.get("device", {}).items():
        if key not in ("num_shader_engines", "capability"):
            assert config["vm"]["gpu"]["device"][key] == value, key
    assert printed(rig, "--config", rig.config(config)) == config


def test_options_override_the_file_and_the_file_its_variable(rig):
    path = rig.config(with_device(gpus=4, marketing_name="Mine", gfx_target_version=90010))
    rig.env["WAVEJIT_CONFIG"] = "node"
    assert printed(rig)["vm"]["gpu"]["num_gpus"] == 8
    gpu = printed(rig, "--cus", 3, "--gpus", 2, "--config", path)["vm"]["gpu"]
    assert (gpu["num_gpus"], gpu["device"]["simd_count"]) == (2, 12)
    assert gpu["device"]["marketing_name"] == "Mine"
    gpu = printed(rig, "--gpu", "gfx908", "--config", path)["vm"]["gpu"]
    assert (gpu["num_gpus"], gpu["device"]["gfx_target_version"]) == (4, 90008)


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{"vm": {"gpu": {"num_gpus": 2}}}\r\n',
        '// Two.\n{"vm": {"gpu": {"num_gpus": 2, /* more */}}} // End.',
        '{"vm": {"gpu": {"num_gpus": "0x2", "device": null}}, "max_ticks": [], "new": 1}',
        '{"vm": {"gpu": {"num_gpus": 2.0}}}',
    ],
)
def test_other_spellings(rig, text):
    assert printed(rig, "--config", rig.config(text))["vm"]["gpu"]["num_gpus"] == 2


def test_a_whole_number_with_a_point_keeps_all_its_digits(rig):
    path = rig.config('{"vm": {"gpu": {"device": {"unique_id": 18364758544493064721.0}}}}')
    assert printed(rig, "--config", path)["vm"]["gpu"]["device"]["unique_id"] == 0xFEDCBA9876543211


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", ": it is empty"),
        ('{\n"vm": {\n"gpu" 3}}', ":3:7: not valid JSON"),
        ("{}\n{}", ":2:1: not valid JSON: text follows"),
        ("[]", "one object"),
        ("{\0}\0", "save it as UTF-8"),
        ({"vm": 3}, ": vm must be an object, not 3"),
        ({"vm": {"arch": "gcn"}}, ": vm.arch must be one of cdna1, cdna2, "),
        (with_device(gpus=9), ": vm.gpu.num_gpus must be a whole number from 1 to 8, not 9"),
        (with_device(gpus=1.5), "not 1.5"),
        (with_device(gpus=None), "not null"),
        (with_device(marketing_name=None), "must be a string, not null"),
        (with_device(gpus=True), "not true"),
        (with_device(unique_id=-1), ": vm.gpu.device.unique_id must be"),
        (with_device(unique_id=2**64), "not a larger one"),
        (with_device(unique_id=5.929628898254127e18), "unique_id must be"),
        (with_device(simd_count=10), "simd_count must be a multiple of simd_per_cu"),
        (with_device(simd_per_cu=0), "simd_per_cu must be"),
        (with_device(wave_front_size=32), "must be 64 on gfx90a"),
        (with_device(marketing_name="x" * 64), "at most 63 bytes"),
        (with_device(gfx_target_version=90000), "gfx900 is not emulated"),
        ({"vm": {"arch": "rdna3", "gpu": {"device": {"product": "MI300A"}}}}, "but vm.arch gives"),
        (with_device(product="MI300A", gfx_target_version=90010), "is a gfx942, but gfx_target"),
        ({"plugins": ["logging"]}, ": plugins must be an object"),
        ({"plugins": {"logging": False}}, ": plugins.logging must be an object"),
        ({"sinks": {"types": "file"}}, ": sinks.types must be an array"),
        ({"sinks": {"types": ["syslog"]}}, 'not "syslog"'),
        ({"sinks": {"types": ["file"]}}, ": sinks.dir must name a folder"),
    ],
)
def test_a_bad_file_gets_one_line_and_starts_nothing(rig, content, cause):
    path = rig.config(content)
    result = rig.wavejit("--daemon", "--config", path)
    assert result.returncode == 1
    assert re.fullmatch(f"wavejit: {path}.*{re.escape(cause)}.*\n", result.stderr)
    assert not rig.folder.exists()


def test_an_unreadable_file_is_named(rig):
    for path, cause in [(rig.home / "none", "No such file"), (rig.home, "Is a directory")]:
        assert f"{path}: {cause}" in rig.wavejit("--config", path, "true").stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(rig, encoding):
    text = '// ours\r\n{"vm": {"gpu": {"num_gpus": "3", "device": {"marketing_name": "é😀",},},},}'
    path = rig.config({}).with_name("mes réglages.json")
    path.write_bytes(text.encode(encoding))
    gpu = printed(rig, "--config", path)["vm"]["gpu"]
    assert (gpu["num_gpus"], gpu["device"]["marketing_name"]) == (3, "é😀")


def test_a_misspelt_key_draws_a_warning(rig):
    config = {"Plugins": {}, "notes": 1, "vm": {"gpu": {"num_gpu": 2, "device": {"smid_count": 8}}}}
    result = rig.wavejit("--config", rig.config(config), "--print-config").check()
    assert re.findall(r": (\S+) is ignored; did you mean (\w+)", result.stderr) == [
        ("Plugins", "plugins"),
        ("vm.gpu.num_gpu", "num_gpus"),
        ("vm.gpu.device.smid_count", "simd_count"),
    ]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_real_files_draw_no_warning(rig, path):
    assert rig.wavejit("--config", path, "--print-config").check().stderr == ""
