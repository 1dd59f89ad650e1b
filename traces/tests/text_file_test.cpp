#include "models/base/text_file.h"

#include <zlib.h>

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

TEST(TextFile, ReadsGzipAndNoticesItsTruncation) {
    const ScratchFolder folder;
    const std::string path = folder.path("file.gz");
    gzFile file = gzopen(path.c_str(), "wb");
    gzputs(file, "a b\n");
    gzclose(file);
    EXPECT_THAT(numbered_words(path), ElementsAre("1a", "1b"));
    std::filesystem::resize_file(path, std::filesystem::file_size(path) - 6);
    EXPECT_THAT(refusal_of([&] { numbered_words(path); }), HasSubstr("truncated"));
}

TEST(TextFile, WhatIsNoTraceIsRefusedByName) {
    EXPECT_THAT(refusal_of_text(""), HasSubstr("empty"));
    EXPECT_THAT(refusal_of_text("\n\nhello"), HasSubstr("3: unknown format: 'hello'"));
    EXPECT_THAT(refusal_of_text("\xFF\xFEn"), HasSubstr("UTF-16"));
    EXPECT_THAT(refusal_of_text(std::string("num_ranks 1\n\0", 13)), HasSubstr("2: a NUL byte"));
}

}  // namespace
}  // namespace hcasim::traces
