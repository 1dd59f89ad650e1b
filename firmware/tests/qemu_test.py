#!/usr/bin/env python3
"""Seeded random programs of every unprivileged instruction, on the core and on qemu-riscv32."""

import random

import kit

REGISTERS = "add sub sll slt sltu xor srl sra or and".split()
REGISTERS += "mul mulh mulhsu mulhu div divu rem remu".split()
IMMEDIATES = "addi slti sltiu xori ori andi".split()
BRANCHES = "beq bne blt bge bltu bgeu".split()
ACCESSES = {"lb": 1, "lbu": 1, "lh": 2, "lhu": 2, "lw": 4, "sb": 1, "sh": 2, "sw": 4}
EDGES = 0, 1, 2, 31, 32, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0xFFFF8000, 0x80
DATA_BYTES = 4096
# sp points to the middle of the data, and gp is a checksum of each result.
FREE = [number for number in range(32) if number not in (2, 3)]

# Prints the words from a0 up to a1. Only the start and the end differ between the two machines.
TAIL = """
next_word:
    lw a2, 0(a0)
    li a3, 8
1:  srli a4, a2, 28
    addi a4, a4, 'a'
    PUT
    slli a2, a2, 4
    addi a3, a3, -1
    bnez a3, 1b
    li a4, '\\n'
    PUT
    addi a0, a0, 4
    bne a0, a1, next_word
    END
"""
ON_HCASIM = """
.macro PUT
    li t0, 0x4000000C
    sw a4, 0(t0)
.endm
.macro END
    sw zero, -4(t0)
.endm
"""
ON_QEMU = """
.macro PUT
    sb a4, 0(s1)
    addi s1, s1, 1
.endm
.macro END
    li a0, 1
    la a1, output
    sub a2, s1, a1
    li a7, 64
    ecall
    li a0, 0
    li a7, 93
    ecall
.endm
"""


class Generator:
    """Each form gives lines whose first operand, or the register `rd`, is what they change."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.used = set()

    def value(self):
        return self.random.choice((self.random.choice(EDGES), self.random.getrandbits(32)))

    def signed(self, bits, step=1):
        limit = 1 << bits - 1
        between = self.random.randrange(-limit, limit, step)
        return self.random.choice((-limit, limit - step, between))

    def nonzero(self, bits, step=1):
        return self.signed(bits, step) or step

    def jump(self, line, reach, rd):
        """Over something that changes the checksum, forwards or backwards, and up to its reach."""
        gap = f".skip {self.random.randrange(0, reach - 24, 2)}"
        if self.random.random() < 0.5:
            return [line.format("1f"), "addi gp, gp, 77", "j 1f", gap, "1:"], rd
        return ["j 2f", "1: j 3f", gap, "2:", line.format("1b"), "addi gp, gp, 77", "3:"], rd

    def whole(self):
        pick = self.random.choice
        rd, rs1, rs2 = (f"x{pick(FREE)}" for _ in range(3))
        link = f"x{pick(FREE[1:])}"
        name, size = pick(list(ACCESSES.items()))
        offset = self.signed(12)
        return pick((
            ([f"{pick(REGISTERS)} {rd}, {rs1}, {rs2}"], rd),
            ([f"{pick(REGISTERS)} {rd}, {rs1}, {rs2}"], rd),
            ([f"{pick(IMMEDIATES)} {rd}, {rs1}, {offset}"], rd),
            ([f"{pick(('slli', 'srli', 'srai'))} {rd}, {rs1}, {self.random.randrange(32)}"], rd),
            ([f"{pick(('lui', 'auipc'))} {rd}, {self.value() >> 12}"], rd),
            ([f"{name} {rd}, {self.signed(12, size)}(sp)"], rd),
            ([f"li {rd}, {self.value()}"], rd),
            ([pick(("fence", "fence.i"))], rd),
            self.jump(
                f"{pick(BRANCHES)} {rs1}, {pick((rs1, rs2, rs2))}, {{}}", pick((64, 4096)), rd
            ),
            self.jump(f"jal {rd}, {{}}", pick((64, 64, 9000)), rd),
            ([f"la {link}, 1f - {offset} + {pick((0, 1))}", f"jalr {rd}, {offset}({link})",
              "addi gp, gp, 77", "1:"], rd),
        ))

    def compressed(self):
        pick = self.random.choice
        rd, rs2 = (f"x{pick(FREE[1:])}" for _ in range(2))
        low, other = (f"x{self.random.randrange(8, 16)}" for _ in range(2))
        shift = self.random.randrange(1, 32)
        step = self.nonzero(10, 16)
        return pick((
            ([f"{pick(('c.addi', 'c.li'))} {rd}, {self.nonzero(6)}"], rd),
            ([f"c.lui {rd}, {self.nonzero(6) & 0xFFFFF}"], rd),
            ([f"c.slli {rd}, {shift}"], rd),
            ([f"{pick(('c.srli', 'c.srai'))} {low}, {shift}"], low),
            ([f"c.andi {low}, {self.signed(6)}"], low),
            ([f"{pick(('c.sub', 'c.xor', 'c.or', 'c.and'))} {low}, {other}"], low),
            ([f"{pick(('c.mv', 'c.add'))} {rd}, {rs2}"], rd),
            ([f"c.addi4spn {low}, sp, {self.random.randrange(4, 1024, 4)}"], low),
            ([f"c.addi16sp sp, {step}", f"mv {rd}, sp", f"addi sp, sp, {-step}"], rd),
            ([f"{pick(('c.lwsp', 'c.swsp'))} {rd}, {self.random.randrange(0, 256, 4)}(sp)"], rd),
            ([f"mv {other}, sp",
              f"{pick(('c.lw', 'c.sw'))} {low}, {self.random.randrange(0, 128, 4)}({other})"], low),
            (["c.nop"], rd),
            self.jump(f"{pick(('c.beqz', 'c.bnez'))} {low}, {{}}", 240, low),
            self.jump(pick(("c.j {}", "c.jal {}")), 2000, "x1"),
            ([f"la {rd}, 1f", f"{pick(('c.jr', 'c.jalr'))} {rd}", "addi gp, gp, 77", "1:"], "x1"),
        ))

    def program(self, steps):
        lines = [".option norelax", ".option norvc", ".global _start", "_start:"]
        lines += [f"la sp, data + {DATA_BYTES // 2}", "li gp, 0"]
        lines += [f"li x{number}, {self.value()}" for number in FREE]
        for _ in range(steps):
            body, changed = self.compressed() if self.random.random() < 0.4 else self.whole()
            for line in body:
                self.used.add(line.split()[0])
                is_short = line.startswith("c.")
                lines += [".option rvc", line, ".option norvc"] if is_short else [line]
            # Times an odd number, so that the order counts and nothing is lost.
            lines += [f"xor gp, gp, {changed}", "sw x1, -4(sp)", "li x1, 0x9E3779B1"]
            lines += ["mul gp, gp, x1", "lw x1, -4(sp)"]
        lines += [f"addi sp, sp, {DATA_BYTES // 4}"] * 2
        lines += [f"sw x{number}, {4 * number}(sp)" for number in range(32)]
        lines += ["la a0, data", "addi a1, sp, 128", "la s1, output", TAIL, ".data", "data:"]
        lines += [f".word {self.value()}" for _ in range(DATA_BYTES // 4 + 32)]
        return "\n".join(lines + ["output: .skip 16384", ""])


class AgainstQemu(kit.KitTest):
    def assemble(self, text):
        (self.folder / "random.S").write_text(text)
        (self.folder / "random.ld").write_text(
            "SECTIONS { .text 0x10000000 : { *(.text) } .data 0x20000000 : { *(.data) } }"
        )
        done = kit.run(
            "riscv64-unknown-elf-gcc", "-march=rv32imc_zifencei", "-mabi=ilp32", "-nostdlib",
            "-T", "random.ld", "random.S", "-o", "random.elf", cwd=self.folder,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.folder / "random.elf"

    def test_registers_and_memory_end_the_same(self):
        used = set()
        for seed in range(60):
            generator = Generator(seed)
            program = generator.program(600)
            used |= generator.used
            expected = kit.run("qemu-riscv32", self.assemble(ON_QEMU + program)).stdout.split()
            self.assertEqual(len(expected), DATA_BYTES // 4 + 32)
            elf = self.assemble(ON_HCASIM + program)
            self.assertEqual(self.printed("boot", elf), expected, seed)
        # RV32I has 40, of which ecall and ebreak trap. M has 8, and C has 26 beside c.ebreak.
        pseudo = {"li", "la", "mv", "j", ".skip", "1:", "2:", "3:", "fence.i"}
        self.assertEqual(len(used - pseudo), 38 + 8 + 26)


kit.main("qemu-riscv32")
