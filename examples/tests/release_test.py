#!/usr/bin/env python3
"""What worked with release 0.1.0 works with this hcasim, once it is installed.

The release's examples come from the repository's history. Its own program wrote the files in
stored/, with the commands that stored/README.md lists.
"""

import json
import subprocess
import tomllib
from pathlib import Path

import outside

RELEASE = "b4087c7"
STORED = Path(__file__).resolve().parent / "stored"


def leaves(tree, prefix=""):
    flat = {}
    for key, value in tree.items():
        name = prefix + key
        flat |= leaves(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


class Installed(outside.OutsideTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.prefix = cls.folder / "prefix"
        cls.output_of(outside.CMAKE, "--install", outside.BUILD, "--prefix", cls.prefix)

    def run_json(self, *words):
        self.output_of(self.prefix / "bin/hcasim", *words, "--json", "result.json")
        return json.loads((self.folder / "result.json").read_text())


class StoredFiles(Installed):
    def test_a_config_keeps_each_of_its_values(self):
        stored = leaves(tomllib.loads((STORED / "config.toml").read_text()))
        now = leaves(tomllib.loads(self.output_of(
            self.prefix / "bin/hcasim", "config", "--config", STORED / "config.toml")))
        self.assertGreater(len(stored), 300)
        self.assertEqual({key: now.get(key) for key in stored}, stored)

    def test_a_result_repeats_its_run_with_all_its_keys(self):
        stored = json.loads((STORED / "result.json").read_text())
        again = self.run_json("replay", STORED / "step.graph", "--config", STORED / "result.json")
        self.assertLessEqual(leaves(stored).keys(), leaves(again).keys())
        for key in ("status", "ranks", "messages", "bytes"):
            self.assertEqual(again[key], stored[key])
        self.assertAlmostEqual(again["sim_time_ns"] / stored["sim_time_ns"], 1, delta=0.02)

    def test_results_can_be_compared(self):
        self.run_json("replay", STORED / "step.graph", "--net", "ib")
        table = self.output_of(self.prefix / "bin/hcasim", "compare", STORED / "result.json",
                               "result.json")
        self.assertIn("roce", table)


class Examples(Installed):
    def setUp(self):
        self.old = self.folder / "old"
        self.old.mkdir(exist_ok=True)
        archive = subprocess.run(["git", "-C", outside.ROOT, "archive", RELEASE],
                                 capture_output=True)
        if archive.returncode != 0:
            self.skipTest(f"this tree has no history that holds {RELEASE}")
        subprocess.run(["tar", "-x", "-C", self.old], input=archive.stdout, check=True)

    def test_its_programs_build_unchanged_and_pass(self):
        self.build(self.old / "examples", "examples", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        for command in ("custom_scheduler", "custom_congestion", "foreign_platform blocking",
                        "foreign_platform non-blocking"):
            self.output_of(*f"examples/{command}".split())

    def test_its_rtl_block_builds_unchanged_and_passes(self):
        self.build(self.old / "examples/own_rtl", "rtl", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.output_of(*"rtl/my_hcasim perf write_bw --rtl scheduler --lockstep --iters 9".split())

    def test_its_firmware_builds_unchanged_and_passes(self):
        tutorial = self.old / "examples/firmware_tutorial"
        self.output_of(self.prefix / "bin/hca-cc", tutorial / "4_own_command.c", "-o", "own.elf")
        self.run_json("verbs", tutorial / "count.verbs", "--firmware", "own.elf")

    def test_its_profiles_testbeds_scripts_and_graphs_open(self):
        bench = ("perf", "write_lat", "--iters", "2")
        for pattern, words in (
            ("models/hca/profiles/*.toml", (*bench, "--nic")),
            ("testbenches/validation/*.toml", (*bench, "--config")),
            ("testbenches/script/examples/*.verbs", ("verbs",)),
            ("traces/examples/*.graph", ("replay",)),
        ):
            paths = sorted(self.old.glob(pattern))
            self.assertGreater(len(paths), 1)
            for path in paths:
                self.assertEqual(self.run_json(*words, path)["status"], "ok")


outside.main("git")
