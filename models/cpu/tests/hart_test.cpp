// The words are from the GNU assembler. Unprivileged instructions are tested against QEMU.

#include "models/cpu/hart.h"

#include <gtest/gtest.h>

#include <cstring>

namespace hcasim::cpu {
namespace {

constexpr std::uint32_t kStart = 0x1000;
constexpr std::uint32_t kHandler = 0x1040;
constexpr std::uint32_t kNop = 0x00000013;
constexpr std::uint32_t kMstatus = 0x300;
constexpr std::uint32_t kMie = 0x304;
constexpr std::uint32_t kMtvec = 0x305;
constexpr std::uint32_t kMepc = 0x341;
constexpr std::uint32_t kMcause = 0x342;
constexpr std::uint32_t kMtval = 0x343;
constexpr std::size_t kA0 = 10;
constexpr std::size_t kA1 = 11;

/// Its handler is an mret, and its one device a word at 0x4000.
struct Machine final : Devices {
    explicit Machine(std::vector<std::uint32_t> words)
        : memory({kStart, 256}, {0x2000, 256}, image_of(std::move(words)), parameters) {
        hart.csrs.write(kMtvec, kHandler);
    }

    static Image image_of(std::vector<std::uint32_t> words) {
        words.resize((kHandler - kStart) / 4, kNop);
        words.push_back(0x30200073);
        std::vector<std::uint8_t> bytes(4 * words.size());
        std::memcpy(bytes.data(), words.data(), bytes.size());
        return {kStart, {{kStart, bytes}}};
    }

    std::string access(Access access, std::uint32_t& value) override {
        value = 42;
        return access.address == 0x4000 ? "" : "nothing there";
    }

    Hart::Stop step() { return hart.run(0); }
    std::uint32_t csr(std::uint32_t number) const { return hart.csrs.read(number).value_or(0xBAD); }

    Parameters parameters;
    Memory memory;
    Hart hart{memory, *this, parameters, kStart};
};

TEST(Hart, EachExceptionHasItsCauseAndValueAndChangesNoRegister) {
    for (const auto& [word, a1, cause, value] : std::vector<std::array<std::uint32_t, 4>>{
             {0x00000073, 0, 11, 0},           // ecall
             {0x00100073, 0, 3, kStart},       // ebreak
             {0x00009002, 0, 3, kStart},       // c.ebreak
             {0x00000000, 0, 2, 0},            // all zeros
             {0x0005a52f, 0, 2, 0x0005a52f},   // amoadd.w a0, zero, (a1)
             {0x02059513, 0, 2, 0x02059513},   // slli a0, a1, 32
             {0xf1159573, 0, 2, 0},            // csrrw a0, mvendorid, a1
             {0x0005a503, 0x2002, 4, 0x2002},  // lw a0, 0(a1)
             {0x0005a503, 0x2100, 5, 0x2100},
             {0x00a59023, 0x2001, 6, 0x2001},  // sh a0, 0(a1)
             {0x00a59023, kStart, 7, kStart}}) {
        Machine machine({word});
        machine.hart.x[kA1] = a1;
        machine.hart.x[kA0] = 5;
        ASSERT_EQ(machine.step(), Hart::Stop::fault) << word;
        machine.hart.take_fault();
        EXPECT_EQ((std::array{machine.hart.pc, machine.csr(kMepc), machine.csr(kMcause),
                              machine.csr(kMtval), machine.hart.x[kA0]}),
                  (std::array{kHandler, kStart, cause, value, 5U}))
            << word;
        EXPECT_EQ(machine.hart.csrs.instructions, 0);
    }
}

TEST(Hart, AJumpToNowhereFaultsAtItsTarget) {
    Machine machine({0x00058067});  // jr a1
    machine.hart.x[kA1] = 0x3000;
    EXPECT_EQ(machine.hart.run(100), Hart::Stop::fault);
    machine.hart.take_fault();
    EXPECT_EQ(std::pair(machine.csr(kMcause), machine.csr(kMepc)), std::pair(1U, 0x3000U));
}

TEST(Hart, AnInterruptNeedsBothEnablesAndMretRestoresThem) {
    Machine machine({0x10500073});  // wfi
    Hart& hart = machine.hart;
    EXPECT_EQ(machine.step(), Hart::Stop::asleep);
    hart.csrs.set_pending(kTimerInterrupt, true);
    EXPECT_FALSE(hart.csrs.wakes());
    hart.csrs.write(kMie, ~0U);
    EXPECT_TRUE(hart.csrs.wakes());
    EXPECT_FALSE(hart.take_interrupt());

    hart.csrs.write(kMstatus, 0x8);
    EXPECT_TRUE(hart.take_interrupt());
    EXPECT_EQ((std::array{machine.csr(kMcause), machine.csr(kMepc), machine.csr(kMstatus)}),
              (std::array{0x80000007U, kStart + 4, 0x1880U}));
    EXPECT_FALSE(hart.take_interrupt());
    machine.step();
    EXPECT_EQ(std::pair(hart.pc, machine.csr(kMstatus)), std::pair(kStart + 4, 0x1888U));
}

TEST(Hart, TheExternalInterruptGoesFirstAndToItsOwnVector) {
    Machine machine({});
    Csrs& csrs = machine.hart.csrs;
    csrs.write(kMtvec, kHandler | 1);
    csrs.write(kMie, ~0U);
    csrs.write(kMstatus, 0x8);
    csrs.set_pending(kTimerInterrupt | kExternalInterrupt, true);
    machine.hart.take_interrupt();
    EXPECT_EQ(std::pair(machine.hart.pc, machine.csr(kMcause)),
              std::pair(kHandler + 4 * 11, 0x8000000BU));
}

TEST(Hart, CsrInstructionsGiveTheOldValue) {
    // csrrw, csrrsi 3, csrrci 17, csrrc and csrrs on mscratch, csrrwi 9 on minstret, and its csrr.
    Machine machine(
        {0x34059573, 0x3401e573, 0x3408f573, 0x3405b573, 0x3405a573, 0xb024d573, 0xb0202573});
    machine.hart.x[kA1] = 0xF0;
    for (const std::uint32_t old : {0x00, 0xF0, 0xF3, 0xE2, 0x02, 5, 9}) {
        machine.step();
        EXPECT_EQ(machine.hart.x[kA0], old);
    }
}

TEST(Hart, CyclesAddUpAndADeviceIsReachedOnlyByAFirstInstruction) {
    // mul, div, lw from a1, j over a word, and lw from a2.
    Machine machine({0x02b58533, 0x02b5c533, 0x0005a503, 0x0080006f, 0, 0x00062503});
    machine.hart.x[kA1] = 0x2000;
    machine.hart.x[kA1 + 1] = 0x4000;
    EXPECT_EQ(machine.hart.run(1000), Hart::Stop::before_device);
    EXPECT_EQ(machine.hart.csrs.cycles, 3 + 34 + 2 + 3);
    EXPECT_EQ(machine.hart.run(1000), Hart::Stop::changed);
    EXPECT_EQ(machine.hart.csrs.cycles, 42 + 2 + 4);
    EXPECT_EQ(machine.hart.x[kA0], 42);
}

TEST(Hart, RunsWhatIsPatchedIntoRomOrLiesInSram) {
    const std::array<std::uint8_t, 4> load_seven{0x13, 0x05, 0x70, 0x00};
    for (const std::uint32_t address : {kStart, kStart + 0xF0, 0x2002U}) {
        Machine machine({kNop});
        EXPECT_TRUE(machine.memory.patch(address, load_seven));
        machine.hart.pc = address;
        machine.step();
        EXPECT_EQ(machine.hart.x[kA0], 7);
    }
}

}  // namespace
}  // namespace hcasim::cpu
