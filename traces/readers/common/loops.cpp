#include "traces/readers/common/loops.h"

#include <fmt/format.h>

#include "models/base/units.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {

std::vector<std::string_view> Loops::next() {
    constexpr std::size_t kLettersOfAStatement = 64;
    if (m_open.empty()) {
        m_kept.clear();
        m_next = 0;
    }
    m_is_repeating = m_next < m_kept.size();
    std::vector<std::string_view> words;
    if (m_is_repeating) {
        const Statement& statement = m_kept[m_next++];
        m_line = statement.line;
        words.assign(statement.words.begin(), statement.words.end());
    } else {
        words = m_file.next_words();
        m_line = m_file.line_number();
    }
    if (m_open.empty()) {
        return words;
    }
    if (!m_is_repeating) {
        m_kept.push_back({m_line, {words.begin(), words.end()}});
        ++m_next;
    }
    std::size_t letters = 0;
    for (const std::string_view word : words) {
        letters += word.size();
    }
    m_weight += 1 + letters / kLettersOfAStatement;
    return words;
}

void Loops::open(std::uint64_t turns) {
    if (turns == 0) {
        m_file.fail("a loop has at least 1 turn");
    }
    m_open.push_back({m_line, m_next, turns, m_weight});
}

void Loops::close() {
    if (m_open.empty()) {
        m_file.fail("this 'end' has no 'repeat'");
    }
    Loop& loop = m_open.back();
    if (--loop.turns_left == 0) {
        m_open.pop_back();
        return;
    }
    const std::uint64_t room =
        kMaxGeneratedOperations - std::min(m_weight, kMaxGeneratedOperations);
    if (m_weight - loop.weight > room / loop.turns_left) {
        m_file.fail_at(loop.line, fmt::format("the loops make more than {} statements",
                                              with_commas(kMaxGeneratedOperations)));
    }
    loop.weight = m_weight;
    m_next = loop.first;
}

void Loops::require_closed() const {
    if (!m_open.empty()) {
        m_file.fail_at(m_open.back().line, "this 'repeat' has no 'end'");
    }
}

}  // namespace hcasim::traces
