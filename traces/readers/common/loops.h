#pragma once

#include "models/io/text_file.h"

namespace hcasim::traces {

/// Gives a file's statements as if its loops were written out. The first turn of each loop comes
/// from the file, so that an error in it has its line.
class Loops {
public:
    explicit Loops(TextFile& file) : m_file(file) {}

    /// The next statement's words, which last until the next call. None at the end of the file.
    std::vector<std::string_view> next();
    std::uint32_t line() const { return m_line; }
    bool is_repeating() const { return m_is_repeating; }
    bool is_in_loop() const { return !m_open.empty(); }

    // The present statement opens a loop, or closes one. Each throws InputError.
    void open(std::uint64_t turns);
    void close();
    void require_closed() const;

private:
    struct Statement {
        std::uint32_t line = 0;
        std::vector<std::string> words;
    };

    struct Loop {
        std::uint32_t line = 0;
        /// Its first statement in m_kept.
        std::size_t first = 0;
        std::uint64_t turns_left = 0;
        /// m_weight at the start of its present turn.
        std::uint64_t weight = 0;
    };

    TextFile& m_file;
    /// The statements of the outermost loop so far, and the next of them to give.
    std::vector<Statement> m_kept;
    std::size_t m_next = 0;
    std::vector<Loop> m_open;
    std::uint32_t m_line = 0;
    bool m_is_repeating = false;
    /// What the loops have given, in statements. A long one counts as several.
    std::uint64_t m_weight = 0;
};

}  // namespace hcasim::traces
