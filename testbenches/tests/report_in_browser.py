#!/usr/bin/env python3
"""Opens reports in Chromium with no network, and compares what they show with the runs' JSON."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

HCASIM = sys.argv.pop(1)
EXAMPLE = str(Path(__file__).resolve().parents[2] / "traces/examples/two_stages.graph")
HOSTILE = "</script><b>=1+1"
UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}


class Page(HTMLParser):
    """The page as it stands once its scripts have run."""

    def __init__(self, markup):
        super().__init__()
        self.open, self.texts, self.tables, self.tags = [], {}, {}, []
        self.rows = []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.open.append(tag)
        if dict(attrs).get("class") == "scroll":
            self.rows = self.tables.setdefault(dict(attrs).get("id"), [])
        elif tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        while self.open.pop() != tag:
            pass

    def handle_data(self, data):
        if self.open:
            self.texts.setdefault(self.open[-1], []).append(data)
            if self.open[-1] in ("td", "th"):
                self.rows[-1][-1] += data


def number(text):
    value, _, unit = text.replace(",", "").partition(" ")
    return float(value) * UNITS.get(unit, 1)


class Reports(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def browse(self, path):
        browser = subprocess.run(
            ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--enable-logging=stderr",
             "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
             f"--user-data-dir={self.folder}/profile", "--dump-dom", path.as_uri()],
            capture_output=True, text=True, check=True, timeout=120)
        return Page(browser.stdout), [line for line in browser.stderr.splitlines()
                                      if "CONSOLE" in line]

    def report(self, command, *words, status=0):
        ended = subprocess.run([HCASIM, command, "--report=a.html", "--json=a.json", *words],
                               cwd=self.folder, capture_output=True, check=False)
        self.assertEqual(ended.returncode, status, ended.stderr)
        page, console = self.browse(self.folder / "a.html")
        self.assertEqual(console, [])
        saved = json.loads((self.folder / "a.json").read_text())
        return page, saved.get("runs", [saved])

    def check_figures(self, page, runs):
        shown = {row[0]: row[1:] for row in page.tables["figures"]}
        for index, run in enumerate(runs):
            self.assertAlmostEqual(number(shown["Total time"][index]) / run["sim_time_ns"], 1, 2)
            self.assertEqual(number(shown["Bytes"][index]), run["bytes"])
            self.assertEqual(number(shown["Data packets"][index]), run["packets"]["data"])
            if "pause" in run["packets"]:
                self.assertEqual(number(shown["PFC pauses"][index]), run["packets"]["pause"])
        return shown

    def test_a_script_that_fails_is_noticed(self):
        (self.folder / "bad.html").write_text("<script>nothing()</script>")
        self.assertIn("nothing is not defined", self.browse(self.folder / "bad.html")[1][0])

    def test_two_hosts(self):
        page, runs = self.report("perf", "write_lat", "--iters=20")
        shown = self.check_figures(page, runs)
        self.assertAlmostEqual(number(shown["Latency, median"][0]),
                               1000 * runs[0]["results"][0]["latency_us"], delta=0.5)
        self.assertIn("The first packets", page.texts["h2"])

    def test_128_hosts_on_two_fabrics(self):
        page, runs = self.report("traffic", "incast", "--hosts=128", "--size=400KB",
                                 "--net=ib,roce")
        self.assertGreater(runs[1]["packets"]["pause"], 0)
        self.check_figures(page, runs)
        self.assertRegex("".join(page.texts["p"]), "the bottleneck is the link .* to host0")
        self.assertLessEqual({"Ranks over time", "Latency and completion times", "The fabric",
                              "Throughput over time", "The hottest ports", "Inside the adapters"},
                             set(page.texts["h2"]))

    def test_a_trace_on_each_kind_of_fabric(self):
        for net in ("uet", "ib+roce"):
            page, runs = self.report("replay", EXAMPLE, "--net", net)
            self.check_figures(page, runs)
            self.assertIn("Where the time goes", page.texts["h2"])

    def test_a_fast_run_shows_ranks_and_no_ports(self):
        page, runs = self.report("collective", "allreduce", "--ranks=4", "--size=1GB", "--fast")
        self.check_figures(page, runs)
        self.assertIn("Ranks over time", page.texts["h2"])
        self.assertNotIn("The fabric", page.texts["h2"])

    def test_training_with_prices(self):
        (self.folder / "prices.toml").write_text("ib.price.switch = 9\nroce.price.switch = 7\n")
        page, runs = self.report("train", "llama3-8b", "--ranks=8", "--tp=8", "--server=h100",
                                 "--net=ib,roce", "--fast", "--prices=prices.toml")
        shown = self.check_figures(page, runs)
        self.assertEqual(number(shown["Tokens a second"][0]),
                         round(runs[0]["training"]["tokens_per_s"]))
        self.assertEqual(number(shown["Network cost"][1]), runs[1]["inventory"]["cost"])
        self.assertLessEqual({"What a step waits for", "Cost and power against time"},
                             set(page.texts["h2"]))

    def test_a_run_that_failed(self):
        page, runs = self.report("perf", "write_bw", "--loss=1", status=1)
        self.assertIn(runs[0]["problems"][0], "".join(page.texts["p"]))

    def test_a_sweep_with_a_failed_point(self):
        page, runs = self.report("sweep", "--vary=rate=100G,200G,fast", "--", "perf", "write_bw",
                                 "--iters=50", status=1)
        heads, *rows = page.tables["comparison"]
        for row, run in zip(rows, runs[:2]):
            self.assertAlmostEqual(number(row[heads.index("Gb/s")]), run["results"][0]["gbps"],
                                   delta=0.06)
        self.assertEqual(rows[2][:2], ["fast", "0 of 1"])

    def test_names_stay_text(self):
        topology = subprocess.check_output([HCASIM, "export", "ibnetdiscover", "--topology=star:2"])
        (self.folder / "fabric").write_text(topology.decode().replace("host0", HOSTILE))
        (self.folder / "layers").write_text(
            f"DATA\n1\n{HOSTILE} -1 1000 NONE 0 1000 NONE 0 1000 ALLREDUCE 100000 10\n")
        page, runs = self.report("replay", "layers", "--ranks=2", "--topology=fabric")
        self.check_figures(page, runs)
        cells = page.texts["td"]
        self.assertTrue(any(cell.startswith(f"{HOSTILE}: allreduce") for cell in cells), cells)
        self.assertIn(f"{HOSTILE} to switch", cells)
        self.assertEqual(page.texts["b"], ["InfiniBand: "])
        self.assertEqual(page.tags.count("script"), 3)


if __name__ == "__main__":
    if shutil.which("chromium") is None:
        print("There is no chromium.")
        sys.exit(77)
    unittest.main()
