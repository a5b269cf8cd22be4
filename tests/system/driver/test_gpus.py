"""The GPUs, and how one is chosen."""

import re

import pytest

import harness

TOPOLOGY = "/sys/class/kfd/kfd/topology/nodes"
GPUS = {
    "gfx90a": ("MI210", 90010),
    "gfx908": ("MI100", 90008),
    "gfx942": ("MI300X", 90402),
    "gfx950": ("MI355X", 90500),
    "gfx1030": ("W6800", 100300),
    "gfx1100": ("W7900", 110000),
    "gfx1201": ("R9700", 120001),
    "gfx1031": ("RX6700XT", 100301),
    "gfx1101": ("RX7800XT", 110001),
    "gfx1102": ("RX7600", 110002),
    "gfx1103": ("780M", 110003),
    "gfx1150": ("890M", 110500),
    "gfx1151": ("8060S", 110501),
    "gfx1200": ("RX9060XT", 120000),
    "gfx906": ("MI50", 90006),
    "gfx1010": ("RX5700XT", 100100),
}
# With their PCI ids, compute units and chiplets, from AMD's table of specifications.
PRODUCTS = {
    "MI250X": ("gfx90a", 0x7408, 110, 1),
    "MI300A": ("gfx942", 0x74A0, 228, 6),
    "MI325X": ("gfx942", 0x74A5, 304, 8),
}
SHOW_TARGET = """
    #include <hip/hip_runtime.h>
    __global__ void nothing() {}
    int main() {
        hipDeviceProp_t gpu;
        return hipGetDeviceProperties(&gpu, 0) || puts(gpu.gcnArchName) < 0;
    }"""


def properties(*options, path="1"):
    text = harness.run("cat", f"{TOPOLOGY}/{path}/properties", options=options).check().stdout
    return {key: int(value) for key, value in map(str.split, text.splitlines())}


def test_the_list_has_each_gpu():
    lines = harness.execute([harness.WAVEJIT, "gpus"]).check().stdout.splitlines()
    own = [[target, product] for target, (product, _) in GPUS.items()]
    further = [[target, product] for product, (target, *_) in PRODUCTS.items()]
    assert [line.split()[:2] for line in lines[1:]] == own + further


@pytest.mark.parametrize("target", GPUS)
def test_a_gpu_is_chosen_by_target_or_product(target):
    product, version = GPUS[target]
    for name in (target, product, product.lower()):
        assert properties("--gpu", name)["gfx_target_version"] == version


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_further_product_has_its_own_device_and_survives_printing(product, tmp_path):
    target, *wanted = PRODUCTS[product]
    gpu, path = properties("--gpu", product), tmp_path / "printed.json"
    assert gpu["gfx_target_version"] == GPUS[target][1]
    assert [gpu["device_id"], gpu["simd_count"] // 4, gpu["num_xcc"]] == wanted
    path.write_text(harness.execute([harness.WAVEJIT, "--gpu", product, "--print-config"]).stdout)
    assert properties("--config", path) == gpu
    assert properties("--config", path, "--gpu", target) == gpu


def test_only_the_apu_of_its_target_is_on_the_hosts_fabric():
    for product, coherent, link in (("MI300A", 1, (11, 13)), ("MI300X", 0, (2, 20))):
        assert properties("--gpu", product)["capability"] >> 28 & 1 == coherent
        for path in ("0/io_links/0", "1/io_links/0"):
            found = properties("--gpu", product, path=path)
            assert (found["type"], found["weight"]) == link


@pytest.mark.parametrize("units", [1, 6, 64, 304])
def test_chiplets_share_the_units_equally(units):
    gpu = properties("--gpu", "gfx942", "--cus", units)
    assert gpu["array_count"] % gpu["num_xcc"] == units % gpu["num_xcc"] == 0


@pytest.mark.parametrize("target", harness.ONE_OF_EACH_FAMILY)
def test_gpus_of_any_kind_are_in_one_hive(target):
    options = "--gpu", target, "--gpus", 2
    assert properties(*options)["hive_id"] == properties(*options, path="2")["hive_id"] != 0
    link = properties(*options, path="1/io_links/1")
    assert (link["type"], link["node_to"]) == (11, 2)  # KFD's number for xGMI.


@pytest.mark.parametrize(
    ("target", "gpus", "link", "engines"),
    [
        ("gfx90a", 2, "0/io_links/1", [0, 1]),
        ("gfx90a", 2, "2/io_links/0", [0, 1]),
        ("gfx908", 8, "1/io_links/1", range(2, 8)),
        ("gfx1030", 2, "1/io_links/1", range(4)),
        ("gfx942", 7, "1/io_links/1", range(2, 16)),
        ("gfx942", 8, "1/io_links/0", [0, 1]),
        ("gfx942", 8, "1/io_links/2", [12]),
        ("MI300A", 8, "1/io_links/2", range(2, 12)),
        ("gfx950", 8, "3/io_links/1", [10]),
    ],
)
def test_a_link_recommends_the_copy_engines_that_linux_does(target, gpus, link, engines):
    *_, mask, last = properties("--gpu", target, "--gpus", gpus, path=link).items()
    assert mask == ("recommended_sdma_engine_id_mask", sum(1 << engine for engine in engines))
    assert last[0] == "flags"


def test_the_program_chooses_unless_told(hip):
    program = harness.build_hip_text(SHOW_TARGET, gpu="gfx1030", stack=hip.stack)
    assert re.match(r"gfx1030\b", harness.run(program, stack=hip.stack).check().stdout)
    search = {"PATH": f"/nowhere:{program.parent}"}
    if hip.stack == "host":
        assert "gfx1030" in harness.run(program.name, env=search).check().stdout
    told = harness.run(program, options=["--gpu", "gfx908"], stack=hip.stack)
    assert "the emulated GPU is gfx908" in told.stderr
