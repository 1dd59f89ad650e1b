#include "host_if/platform/memory.h"

#include <gtest/gtest.h>

namespace hcasim::host {
namespace {

TEST(Memory, StoresOnlyWhatIsWritten) {
    Memory memory;
    const std::uint64_t far = memory.allocate(1ULL << 50) + (1ULL << 49) - 3;
    EXPECT_EQ(memory.load<std::uint64_t>(far), 0);
    EXPECT_EQ(memory.resident_bytes(), 0);
    memory.store<std::uint64_t>(far, 0x0102030405060708);
    EXPECT_EQ(memory.load<std::uint16_t>(far + 2), 0x0506);
    EXPECT_EQ(memory.resident_bytes(), 1024);
    memory.discard(far, 8);
    EXPECT_EQ(memory.resident_bytes(), 0);
}

TEST(Memory, APatternSurvivesAWriteBesideItAtAnyAlignment) {
    Memory memory;
    memory.set_pattern(4096, 4096, 9);
    const auto before = memory.load<std::uint64_t>(4104);
    EXPECT_NE(before, memory.load<std::uint64_t>(4112));
    EXPECT_EQ(memory.load<std::uint32_t>(4107), static_cast<std::uint32_t>(before >> 24));
    memory.store<std::uint8_t>(4096, 1);
    EXPECT_EQ(memory.load<std::uint64_t>(4104), before);
}

struct WriteCounter {
    void count(std::uint64_t /*address*/, std::uint32_t /*length*/) { ++writes; }

    int writes = 0;
};

TEST(Memory, AWatchSeesEachWriteThatTouchesIt) {
    Memory memory;
    WriteCounter counter;
    memory.watch(100, 10, Memory::Watcher::to<&WriteCounter::count>(&counter));
    memory.announce_write(90, 10);
    memory.announce_write(110, 4);
    EXPECT_EQ(counter.writes, 0);
    memory.announce_write(90, 11);
    memory.announce_write(109, 4);
    memory.unwatch(100);
    memory.announce_write(100, 4);
    EXPECT_EQ(counter.writes, 2);
}

}  // namespace
}  // namespace hcasim::host
