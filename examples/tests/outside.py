"""What the tests of hcasim as a package share."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77
ROOT = Path(__file__).resolve().parents[2]
CMAKE, BUILD = sys.argv[1:3]


class OutsideTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="hcasim-")
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)

    @classmethod
    def output_of(cls, *command, status=0, **options):
        words = [str(word) for word in command]
        options = {"cwd": cls.folder, "stdin": subprocess.DEVNULL} | options
        done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              **options)
        if done.returncode != status:
            raise AssertionError(f"{words} gave {done.returncode}:\n{done.stdout}")
        return done.stdout

    def build(self, source, build, *options):
        self.output_of(CMAKE, "-S", source, "-B", build, "-G", "Ninja", *options)
        self.output_of(CMAKE, "--build", build, "--parallel", "2")


def main(*needed):
    if not all(map(shutil.which, ("ninja", *needed))):
        sys.exit(SKIPPED)
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
