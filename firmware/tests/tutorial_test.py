#!/usr/bin/env python3
"""The steps of docs/firmware_tutorial.md, apart from GDB's."""

import kit

STEPS = kit.ROOT / "examples/firmware_tutorial"


class Tutorial(kit.KitTest):
    def step(self, name):
        return self.build((STEPS / name).read_text(), name=name)

    def test_an_empty_main_boots_and_then_lets_the_first_command_time_out(self):
        elf = self.step("1_empty.c")
        self.assertGreater(self.hcasim("boot", elf)["firmware"]["instructions"], 0)
        problems = self.hcasim("perf", "write_bw", "--firmware", elf, status=1)["problems"]
        self.assertRegex(problems[0], "command timeout.* to query device")
        self.assertRegex(problems[1], r"has exited at .*_exit.*IRQ_COMMAND is pending")

    def test_each_adapter_says_hello(self):
        lines = self.printed("boot", self.step("2_port.c"), "--firmware-hosts", "all")
        self.assertCountEqual(lines, ["hello from adapter 0", "hello from adapter 1"])

    def test_serving_commands_is_enough_for_a_write(self):
        result = self.hcasim(
            "perf", "write_bw", "--iters", "5", "--payload", "--firmware", self.step("3_commands.c")
        )
        self.assertEqual(result["payload"]["verified_bytes"], 5 * 65536)

    def test_a_command_of_ones_own_is_answered_only_by_the_firmware_that_has_it(self):
        script = STEPS / "count.verbs"
        result = self.hcasim("verbs", script, "--firmware", self.step("4_own_command.c"))
        self.assertEqual(result["records"][-1]["number"], 3)
        result = self.hcasim("verbs", script, "--firmware", "reference", status=1)
        self.assertEqual(result["records"][-1]["reason"], "BAD_OPCODE")

    def test_the_page_shows_the_code_that_is_tested(self):
        page = (kit.ROOT / "docs/firmware_tutorial.md").read_text()
        sources = "".join(path.read_text() for path in sorted(STEPS.iterdir()))
        blocks = [part[2:] for part in page.split("```") if part.startswith("c\n")]
        self.assertEqual(len(blocks), 4)
        for block in blocks:
            self.assertIn(block, sources)


kit.main()
