#!/usr/bin/env python3
"""Runs the commands that the README and the guides show, on an installed hcasim."""

import os
import re

import outside

GUIDES = ("architect.md", "trace_user.md", "firmware_engineer.md")


class Manual(outside.OutsideTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.output_of(outside.CMAKE, "--install", outside.BUILD, "--prefix", cls.folder)

    def run_commands(self, commands):
        """A line fails unless it exits with 0, or with the status that its comment gives."""
        environment = os.environ | {
            "PATH": f"{self.folder}/bin:{os.environ['PATH']}",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
        }
        self.assertGreater(len(commands), 5)
        for command in commands:
            status = re.search(r"# exit status (\d)", command)
            with self.subTest(command):
                self.output_of("bash", "-o", "pipefail", "-c", command, env=environment,
                               cwd=self.folder / "share/hcasim", timeout=300,
                               status=int(status[1]) if status else 0)

    def commands_of(self, page):
        blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        return "".join(blocks).replace("\\\n", " ").splitlines()

    def test_the_readme(self):
        commands = self.commands_of(outside.ROOT / "README.md")
        self.run_commands([command for command in commands if command.startswith("hcasim")])

    def test_the_guides(self):
        for guide in GUIDES:
            self.run_commands(self.commands_of(outside.ROOT / "docs" / guide))

    def test_each_link_leads_somewhere(self):
        for page in (outside.ROOT / "README.md", *outside.ROOT.glob("docs/*.md")):
            for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
                target = page.parent / path if path else page
                with self.subTest(f"{page.name}: {path}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", heading).replace(" ", "-")
                                               for heading in headings])


outside.main("ib_send_lat", "mpirun", "gdb-multiarch")
