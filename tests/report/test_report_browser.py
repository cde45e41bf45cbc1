"""The report as headless Chromium lays it out."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import duckdb
import pytest
from servers import require
from simulated import create, customers

import sqlmine

pytestmark = pytest.mark.xdist_group("browser")  # they share the pages

HOSTILE = ["<script>", "</svg><img src=a.png onerror=alert(1)>", "{{ 7 * 7 }}"]
PAGES = ("demo", "crowded", "clusters")
WIDTHS = (1280, 360)
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
    --disable-component-update --allow-file-access-from-files --no-pdf-header-footer"""
PROBE = """<script>onload = () => document.body.textContent = JSON.stringify(
    [...document.querySelectorAll("iframe")].map(
    ({name, contentDocument: page}) => [name, {
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        active: page.querySelectorAll("script, img, iframe, object, [src], [href]:not([href^='data:'])").length,
        text: page.body.innerText,
        drawn: [...page.querySelectorAll("svg text")].map(text => text.textContent),
    }]))</script>"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, demo_folder):
    """The demo's report, and two with long and hostile names. One has all that a first screen can hold."""
    folder = tmp_path_factory.mktemp("pages")
    shutil.copy(demo_folder / "mail_response.html", folder / "demo.html")
    rows, target, mail = customers(600), "bought_" * 12, HOSTILE[1] + "mail " * 20
    rows["g"] = rows.g.map(dict(zip("abc", HOSTILE, strict=True)))
    rows[target] = rows.bought.map({1: HOSTILE[0], 0: "no"})
    wide = {f"{'wide_' * 15}{n}": customers(600, n).x + rows.x for n in range(1, 8)}
    with duckdb.connect() as con:
        create(con, "t", rows.assign(**wide))
        warehouse, names = sqlmine.connect(con), [f"{'rival_' * 6}{n}" for n in range(9)]
        decisions = {mail: {HOSTILE[0]: 3, "no": -2}, "skip " * 20: {HOSTILE[0]: 0, "no": 0}}
        options = {"target": target, "event": HOSTILE[0], "inputs": ["g", "z", *wide], "decisions": decisions}
        for name in names:
            warehouse.fit("logistic", "t", name=name, prepare=[{"kind": "tree", "subtree": "largest"}], **options)
        warnings = json.dumps([{"code": "long", "input": None, "message": "A long warning. " * 60}] * 9)
        con.execute("DELETE FROM sqlmine.stored_results WHERE result = 'warnings'")
        con.execute(
            "INSERT INTO sqlmine.stored_results SELECT model, version, 'warnings', ? FROM sqlmine.models", [warnings]
        )
        warehouse.report(*names, out=folder / "crowded.html")
        clusters = warehouse.fit("hierarchical", "FROM t LIMIT 20", inputs=["x", "z", "g"], clusters=8, label="g")
        clusters.report(folder / "clusters.html")
    return folder


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    require(program := shutil.which("chromium"), "Chromium")
    flags = [*FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def run(page, *more):
        command = [program, *flags, *more, page.as_uri()]
        return subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout

    return run


@pytest.fixture(scope="module")
def seen(chromium, folder):
    frames = [f'<iframe name="{p} {w}" src="{p}.html" width={w}></iframe>' for p in PAGES for w in WIDTHS]
    (probe := folder / "probe.html").write_text("<!doctype html><meta charset=utf-8><body>" + "".join(frames) + PROBE)
    return dict(json.loads(unescape(re.search("<body>(.*)</body>", chromium(probe, "--dump-dom"), re.S)[1])))


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("page", PAGES)
def test_nothing_scrolls_sideways_or_runs(seen, page, width):
    found = seen[f"{page} {width}"]
    assert "The SQL" in found["text"]
    assert (found["overflow"], found["active"]) == (0, 0)


def test_hostile_levels_are_shown_as_text(seen):
    assert all(level in seen["crowded 1280"]["text"] for level in HOSTILE)
    assert "<script>" in seen["clusters 1280"]["drawn"]


def test_the_page_requests_nothing(chromium, folder):
    """Without its content security policy, which would hide an attempt. The control shows that one would be seen."""

    def requests(name, html):
        (page := folder / f"{name}.html").write_text(re.sub("<meta http-equiv.*", "", html), encoding="utf-8")
        chromium(page, "--dump-dom", f"--log-net-log={(log := folder / f'{name}.json')}")
        events = [event.get("params", {}) for event in json.loads(log.read_text())["events"]]
        return {event["url"] for event in events if event.get("network_isolation_key", "").startswith("file:")}

    html = (folder / "crowded.html").read_text(encoding="utf-8")
    assert requests("bare", html) == set()
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.png"
        found = requests("control", html.replace("</main>", f'<img src="{url}"></main>'))
        server.shutdown()
    assert found == {url}


@pytest.mark.parametrize("paper", ["A4", "letter"])
@pytest.mark.parametrize("warnings", ['class="warnings"', "hidden"])
def test_the_first_screen_prints_on_one_sheet(chromium, folder, warnings, paper):
    """Without warnings it is printed larger."""
    style = f"@page {{ size: {paper} }} .rest {{ display: none }}</style>"
    html = (folder / "crowded.html").read_text(encoding="utf-8").replace("</style>", style)
    (first := folder / "first.html").write_text(html.replace('class="warnings"', warnings), encoding="utf-8")
    chromium(first, f"--print-to-pdf={(pdf := folder / 'first.pdf')}")
    assert len(re.findall(rb"/Type /Page\b", pdf.read_bytes())) == 1
