"""The profile's counts, worked out by hand from the kernel, and the trace."""

import json
from collections import Counter

import pytest

from checkers import line_of, watch

ITEMS = 3 * 4 * 64  # Three launches of four workgroups.


@pytest.mark.usefixtures("each_engine")
def test_counts(hip, scenes):
    options = ["--profile", "--kernel-filter", "measured"]
    result, report = watch(hip, scenes, "measure", options=options)
    (kernel,) = report["profile"]
    lines = {line["line"]: line for line in kernel["lines"]}
    strided, quarter, adjacent = (
        lines[line_of("scenes.hip", comment)] for comment in ("strided", "quarter", "adjacent")
    )
    waves = ITEMS // (64 if hip.gpu.startswith("gfx9") else 32)
    assert (kernel["launches"], kernel["work_items"]) == (3, ITEMS)
    assert (kernel["global_written"], kernel["lds_read"]) == (4 * ITEMS, 4 * ITEMS)
    assert kernel["instructions"] == sum(line["instructions"] for line in lines.values())
    # Each lane has a cache line to itself, and all 32 of a pass are in one bank.
    assert (strided["global_read"], strided["cache_lines"]) == (4 * ITEMS, ITEMS)
    assert strided["fewest_cache_lines"] == ITEMS // 16
    assert (strided["lds_written"], strided["bank_conflicts"]) == (4 * ITEMS, 31 * ITEMS // 32)
    assert (quarter["vector"], quarter["active_lanes"]) == (3 * waves, 3 * ITEMS // 4)
    assert adjacent["cache_lines"] == adjacent["fewest_cache_lines"] == ITEMS // 16
    assert (adjacent["lds"], adjacent["memory"], adjacent["bank_conflicts"]) == (waves, waves, 0)
    assert "measured(float const*, float*)\n  3 launches, 768 work-items" in result.check().stderr


def test_the_page_stands_alone_and_shows_the_source(hip, scenes, tmp_path):
    path = tmp_path / "page.html"
    hip.run(scenes, "measure", options=["--profile-html", path]).check()
    page = path.read_text()
    assert "tile[32 * threadIdx.x] = in[16 * id()]; // strided" in page
    assert "<td>25.0%" in page
    assert not any(word in page for word in ("<script", "src=", "http", "url("))


def test_the_trace_has_every_process_and_gpu(hip, scenes, tmp_path):
    path = tmp_path / "trace.json"
    options = ["--gpus", 2, "--trace", path]
    hip.run("sh", "-c", '"$0" measure & "$0" measure; wait', scenes, options=options).check()
    events = json.loads(path.read_text())["traceEvents"]
    spans = sorted((event for event in events if event["ph"] == "X"), key=lambda span: span["ts"])
    kernels = [span for span in spans if span["name"] == "measured(float const*, float*)"]
    launches = Counter((span["pid"], span["args"]["gpu"]) for span in kernels)
    assert list(launches.values()) == [3] * 4
    assert kernels[0]["args"]["grid"] == "256x1x1"
    copied = sum(span["args"]["bytes"] for span in spans if span["cat"] == "copy")
    assert copied >= 4 << 20
    named = {event["tid"] for event in events if event["name"] == "thread_name"}
    free_from = dict.fromkeys(named, 0)
    for span in spans:
        assert span["ts"] >= free_from[span["tid"]] - 0.001
        free_from[span["tid"]] = span["ts"] + span["dur"]
