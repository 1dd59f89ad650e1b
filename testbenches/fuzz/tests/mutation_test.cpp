// A short, seeded run of each target, without libFuzzer. Inputs that once found a fault are among
// the seeds.

#include <fmt/format.h>

#include "firmware/reference_image.h"
#include "models/base/random.h"
#include "models/base/tests/files.h"
#include "models/io/text_file.h"
#include "models/wire/capture_reader.h"
#include "testbenches/fuzz/targets.h"

namespace hcasim::fuzz {
namespace {

using Inputs = std::vector<std::string>;

Inputs files_in(const std::string& folder) {
    Inputs inputs;
    std::ranges::transform(files_at(folder), std::back_inserter(inputs), contents_of);
    return inputs;
}

std::string mutated(std::string input, Random& random) {
    constexpr std::array kWords{"0", "-1", "4294967296", "1000000000000", "1e400", "\n", " ", "\""};
    for (std::uint64_t count = 1 + random.below(3); count > 0 && !input.empty(); --count) {
        const std::size_t place = random.next() % input.size();
        switch (random.below(4)) {
        case 0:
            input[place] = static_cast<char>(random.below(256));
            break;
        case 1:
            input.erase(place, 1 + random.below(40));
            break;
        case 2:
            input.insert(place, input.substr(random.next() % input.size(), random.below(40)));
            break;
        default:
            input.replace(place, 1, kWords.at(random.below(kWords.size())));
        }
    }
    return input;
}

void survives(void (*target)(std::string_view), const Inputs& seeds, int mutations) {
    ASSERT_FALSE(seeds.empty());
    Random random(1);
    for (const std::string& seed : seeds) {
        ASSERT_FALSE(seed.empty());
        for (int round = 0; round <= mutations; ++round) {
            const std::string input = round == 0 ? seed : mutated(seed, random);
            ASSERT_NO_THROW(target(input)) << testing::PrintToString(input);
        }
    }
}

TEST(Fuzz, Traces) {
    survives(trace, files_in(HCASIM_SEEDS "/trace"), 300);
}

TEST(Fuzz, Topologies) {
    survives(topology, files_in(HCASIM_SEEDS "/topology"), 300);
}

TEST(Fuzz, Tables) {
    survives(tables, files_in(HCASIM_SEEDS "/tables"), 300);
}

TEST(Fuzz, SettingsAndScripts) {
    survives(settings, files_in(HCASIM_SEEDS "/settings"), 200);
    survives(settings, files_in(HCASIM_SOURCE_DIR "/testbenches/script/examples"), 200);
}

TEST(Fuzz, CapturesAndTheirPackets) {
    HCASIM_NEEDS_DATA();
    for (const char* name : {"soft_roce/rc_known_values.pcap", "ib_native_rping.pcap"}) {
        const std::string path = data_file("captures/") + name;
        survives(capture, {contents_of(path)}, 300);
        wire::CaptureReader reader(path);
        while (const std::optional<wire::CapturedPacket> next = reader.next()) {
            survives(packet, {{next->bytes.begin(), next->bytes.end()}}, 50);
        }
    }
}

TEST(Fuzz, ElfFiles) {
    if (reference_firmware().empty()) {
        GTEST_SKIP() << "built without a RISC-V compiler";
    }
    // The rest is only debugging information.
    survives(elf, {std::string(reference_firmware().substr(0, 24 << 10))}, 300);
}

TEST(Fuzz, GdbPackets) {
    survives(gdb, files_in(HCASIM_SEEDS "/gdb"), 300);
}

TEST(Fuzz, AFaultyDriver) {
    Random random(2);
    Inputs tapes(1000, std::string(300, 0));
    for (std::string& tape : tapes) {
        std::ranges::generate(tape, [&] { return static_cast<char>(random.below(256)); });
    }
    survives(device, tapes, 0);
}

}  // namespace
}  // namespace hcasim::fuzz
