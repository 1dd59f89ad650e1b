#include "models/io/text_file.h"

#include "traces/tests/load_text.h"

namespace hcasim::traces {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> numbered_words(const std::string& path) {
    TextFile file(path);
    std::vector<std::string> found;
    for (auto words = file.next_words(); !words.empty(); words = file.next_words()) {
        for (const std::string_view word : words) {
            found.push_back(std::to_string(file.line_number()) + std::string(word));
        }
    }
    return found;
}

TEST(TextFile, ReadsFilesAsPeopleSaveThem) {
    const ScratchFolder folder;
    for (const char* text : {"a b\n\nc\n",
                             "\xEF\xBB\xBF"
                             "a\tb \r\n\r\nc",
                             "a  b\r\rc\r",
                             "a\xC2\xA0"
                             "b # x\n#y\n c"}) {
        EXPECT_THAT(numbered_words(folder.write("file", text)), ElementsAre("1a", "1b", "3c"))
            << text;
    }
}

TEST(TextFile, LinesMayCrossItsBlocks) {
    const ScratchFolder folder;
    for (const std::size_t length : {65534, 65535, 65536, 200'000}) {
        const std::string word(length, 'x');
        EXPECT_THAT(numbered_words(folder.write("file", word + "\r\ny")),
                    ElementsAre("1" + word, "2y"));
    }
}

TEST(TextFile, ReadsTheEncodingThatItsMarkNames) {
    using namespace std::string_literals;
    const ScratchFolder folder;
    for (const std::string& text : {"\xFF\xFEx\0 \0\xE9\0\r\0\n\0y\0"s,
                                    "\xFE\xFF\0x\0 \0\xE9\0\n\0y"s, "\xEF\xBB\xBFx é\ny"s}) {
        const std::string path = folder.write("file", text);
        EXPECT_THAT(numbered_words(path), ElementsAre("1x", "1é", "2y"));
        EXPECT_THAT(std::string(TextFile(path).beginning()), testing::StartsWith("x é"));
        EXPECT_EQ(TextFile(path).raw_beginning(), text);
    }
}

TEST(TextFile, AByteThatIsNoUtf8BecomesTheReplacementCharacter) {
    const ScratchFolder folder;
    EXPECT_THAT(numbered_words(folder.write("file", "caf\xE9 x\n\xC3")),
                ElementsAre("1caf\uFFFD", "1x", "2\uFFFD"));
}

TEST(TextFile, ACharacterMayCrossItsBlocks) {
    const ScratchFolder folder;
    for (const std::size_t length : {65533, 65534, 65535}) {
        const std::string word = std::string(length, 'x') + "\U0001F600";
        EXPECT_THAT(numbered_words(folder.write("file", word)), ElementsAre("1" + word));
    }
}

TEST(TextFile, DropsATerminalsCodes) {
    const ScratchFolder folder;
    const std::string path = folder.write(
        "file",
        "\033]0;me@host: ~\a\033[?2004h\033[01;32ma\033(B\033[m b\033[K\n\033]0;t\033\\c\033");
    EXPECT_THAT(numbered_words(path), ElementsAre("1a", "1b", "2c"));
    EXPECT_EQ(TextFile(path).beginning(), "a b\nc");
}

TEST(TextFile, WhatIsNoTraceIsRefusedByName) {
    EXPECT_THAT(refusal_of_text(""), HasSubstr("empty"));
    EXPECT_THAT(refusal_of_text("\n\nhello"), HasSubstr("3: unknown format: 'hello'"));
    EXPECT_THAT(refusal_of_text(std::string("num_ranks 1\n\0", 13)), HasSubstr("2: a NUL byte"));
}

}  // namespace
}  // namespace hcasim::traces
