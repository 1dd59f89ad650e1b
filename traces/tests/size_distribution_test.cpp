#include "traces/options/size_distribution.h"

#include <gmock/gmock.h>

#include "models/base/error.h"
#include "models/base/tests/files.h"

namespace hcasim::traces {
namespace {

TEST(SizeDistribution, RealOnesHaveTheKnownMeansAndEnds) {
    HCASIM_NEEDS_DATA();
    for (const auto& [name, mean, largest] :
         {std::tuple{"AliStorage2019", 40'869.8, 2'000'000},
          {"FbHdp_distribution", 120'420.8, 10'000'000},
          {"GoogleRPC2008", 2891.6, 15'158'197},
          {"WebSearch_distribution", 1'711'250.0, 30'000'000}}) {
        const SizeDistribution sizes =
            SizeDistribution::read(data_file("flows/" + std::string(name) + ".txt"));
        EXPECT_NEAR(sizes.mean(), mean, 0.06) << name;
        EXPECT_EQ(sizes.at(1), largest) << name;
    }
}

TEST(SizeDistribution, IsLinearBetweenItsPointsHoweverTheyAreWritten) {
    const ScratchFolder folder;
    for (const char* text :
         {"100 20\n200 60\n1000 100\n", "bytes;share\n100;0.2\n200, 0.6 # most\n1e3\t1",
          "Web search\n;\nbytes;share\n\"100\";20 %\n200;60,0;\n1000;100%\n;\n"}) {
        const SizeDistribution sizes = SizeDistribution::read(folder.write("sizes", text));
        EXPECT_EQ(sizes.at(0.1), 100);
        EXPECT_EQ(sizes.at(0.4), 150);
        EXPECT_EQ(sizes.at(0.9), 800);
        EXPECT_DOUBLE_EQ(sizes.mean(), 20 + 60 + 240);
    }
}

TEST(SizeDistribution, BadFilesAreRefusedWithTheirLine) {
    const ScratchFolder folder;
    for (const auto& [text, cause] : {std::pair{"0 0\n9 50\n8 100\n", ":3: the sizes"},
                                      {"0 0\n9 50\n", ":2: the last"},
                                      {"0 0\n9 nan\n", ":2: expected"},
                                      {"0 0\n1e30 100\n", ":2: the size is"},
                                      {"0 100\n", "empty"},
                                      {"1.000;0\n2.000;100\n", ":1: '1.000' may have a point"},
                                      {"#DIV/0!,0\n9,100\n", ":1: expected"},
                                      {"", "the last"}}) {
        const std::string path = folder.write("sizes", text);
        EXPECT_THAT([&] { SizeDistribution::read(path); },
                    testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
    }
}

}  // namespace
}  // namespace hcasim::traces
