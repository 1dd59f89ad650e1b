#!/usr/bin/env python3
"""Yosys synthesises each RTL block, and Icarus replays hcasim's vectors on the netlist."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HCASIM = sys.argv.pop(1)
SKIPPED = 77
MACROS = {
    "requester": ["-DHCA_ASKS", "-DHCA_TIMED"],
    "responder": ["-DHCA_ASKS"],
    "icrc": [],
    "link": ["-DHCA_TIMED"],
    "scheduler": ["-DHCA_TIMED"],
}
RUNS = [
    ["verbs", ROOT / "testbenches/script/examples/operations.verbs"],
    "perf read_bw --size 700 --mtu 256 --iters 8 --qps 2 --loss 0.1 --net roce -b".split()
    + ["--rate-limit", "5G"],
]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=900)


def synthesise(*arguments):
    return run(ROOT / "scripts/synthesise", "--quick", "--output", FOLDER, *arguments)


def export(command):
    path = FOLDER / "vectors.txt"
    assert run(HCASIM, *command, "--rtl", "all", "--vectors", path).returncode == 0
    return path


def powered_up(netlist):
    """Gives registers and RAMs a value. Gates spread an X even where the logic ignores it."""
    text = re.sub(r"^( *reg (?:\[\d+:0\] )?\S+ ?);$", r"\1 = 0;", netlist.read_text(), flags=re.M)
    text = re.sub(r"^ *reg \[\d+:0\] (\S+) +\[(\d+):0\];$",
                  r"\g<0> initial for (int i = 0; i <= \2; i++) \1 [i] = 0;", text, flags=re.M)
    netlist.write_text(text)
    return netlist


def replay(vectors, block):
    stage = block.split("_")[1]
    lines = [line.split() for line in vectors.read_text().splitlines()]
    widths = next(words[2:] for words in lines if words[:2] == [block, "bits"])
    program = FOLDER / f"{stage}.vvp"
    if not program.exists():
        names = ["CMD", "RES", "ASK", "ANSWER"]
        settings = [f"-Phca_replay.{n}_BITS={w}" for n, w in zip(names, widths) if w != "0"]
        built = run("iverilog", "-g2012", f"-DHCA_TOP=hca_{stage}", *MACROS[stage], *settings,
                    "-o", program, ROOT / "rtl_bridge/replay/hca_replay.sv",
                    powered_up(FOLDER / f"hca_{stage}.v"))
        assert built.returncode == 0, built.stderr
    expected = sum(words[:2] == [block, "res"] for words in lines)
    return run("vvp", program, f"+vectors={vectors}", f"+block={block}").stdout, expected


class Netlists(unittest.TestCase):
    def test_each_gives_what_the_model_gave(self):
        for command in RUNS:
            vectors = export(command)
            for block in ["host0_requester", "host1_responder", "host0_icrc_out", "host1_icrc_in",
                          "host0_link", "host0_scheduler"]:
                with self.subTest(command=command, block=block):
                    said, expected = replay(vectors, block)
                    self.assertGreater(expected, 5)
                    self.assertIn(f"{expected} results match", said)

    def test_a_wrong_vector_fails_the_replay(self):
        vectors = export(RUNS[0])
        lines = vectors.read_text().splitlines()
        place = max(n for n, line in enumerate(lines) if line.startswith("host0_icrc_out res"))
        block, kind, value, care = lines[place].split()
        lines[place] = f"{block} {kind} {int(value, 16) ^ 4:x} {care}"
        vectors.write_text("\n".join(lines) + "\n")
        self.assertIn(f"line {place + 1}: the result is", replay(vectors, block)[0])

    def test_a_latch_fails_synthesis(self):
        source = FOLDER / "source/latch.sv"
        source.parent.mkdir()
        source.write_text("module latch(input a, b, output logic q);\n"
                          "always_latch if (a) q = b;\nendmodule\n")
        self.assertIn("selection is not empty", synthesise("--top", "latch", source).stderr)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        FOLDER = Path(name)
        synthesis = synthesise()
        if synthesis.returncode != 0:
            print(synthesis.stdout, synthesis.stderr)
            sys.exit(synthesis.returncode)
        if shutil.which("iverilog") is None:
            print("Skipped: iverilog is not installed.")
            sys.exit(SKIPPED)
        unittest.main()
