#include "traces/readers/calls/goal.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "models/base/text.h"
#include "traces/readers/common/labelled_program.h"

namespace hcasim::traces {
namespace {

/// The words of a GOAL file, without its comments. Braces and colons are words of their own.
class GoalWords {
public:
    explicit GoalWords(TextFile& file) : m_file(file) {}

    /// Moves on to a line that has words, if this one has no more.
    bool more() {
        while (!more_on_line()) {
            if (!m_file.next_line()) {
                if (m_comment_line != 0) {
                    m_file.fail_at(m_comment_line, "this comment is never closed");
                }
                return false;
            }
            split_line();
        }
        return true;
    }

    bool more_on_line() const { return m_next < m_words.size(); }

    /// It lasts until the next line is read.
    std::string_view take(std::string_view what) {
        if (!more_on_line()) {
            m_file.fail(fmt::format("the line ends where {} should be", what));
        }
        return m_words[m_next++];
    }

    bool take_if(std::string_view keyword) {
        const bool found = more_on_line() && equal_ignoring_case(m_words[m_next], keyword);
        m_next += found ? 1 : 0;
        return found;
    }

    void expect(std::string_view keyword) {
        if (!take_if(keyword)) {
            const std::string wanted = quote(keyword);
            m_file.fail(fmt::format("expected {}, found {}", wanted, quote(take(wanted))));
        }
    }

private:
    void split_line() {
        m_text.clear();
        std::string_view rest = m_file.line();
        while (!rest.empty()) {
            if (rest.starts_with(m_comment_line != 0 ? "*/" : "/*")) {
                m_comment_line = m_comment_line != 0 ? 0 : m_file.line_number();
                m_text += ' ';
                rest.remove_prefix(1);
            } else if (m_comment_line == 0) {
                if (rest.starts_with("//") || rest[0] == '#') {
                    break;
                }
                const bool alone = rest[0] == '{' || rest[0] == '}' || rest[0] == ':';
                m_text.append(alone ? 1 : 0, ' ').append(1, rest[0]).append(alone ? 1 : 0, ' ');
            }
            rest.remove_prefix(1);
        }
        m_words = split_words(m_text);
        m_next = 0;
    }

    TextFile& m_file;
    std::string m_text;
    std::vector<std::string_view> m_words;
    std::size_t m_next = 0;
    /// Where the open block comment began, or 0.
    std::uint32_t m_comment_line = 0;
};

class GoalReader {
public:
    explicit GoalReader(TextFile& file) : m_file(file), m_words(file), m_builder(file.name()) {}

    Graph read() {
        m_graph.account = Account("statements");
        m_words.more();
        m_words.expect("num_ranks");
        m_graph.ranks = static_cast<std::uint32_t>(
            m_file.count(m_words.take("the number of ranks"), "num_ranks", kMaxRanks));
        if (m_graph.ranks == 0) {
            m_file.fail("num_ranks must be at least 1");
        }
        m_graph.programs.resize(m_graph.ranks);
        m_block_lines.resize(m_graph.ranks);
        while (m_words.more()) {
            read_block();
        }
        check_missing_blocks();
        return m_builder.finish(false);
    }

private:
    std::uint32_t read_rank(std::string_view word) const {
        const std::uint64_t rank =
            m_file.count(word, "the rank", std::numeric_limits<std::uint64_t>::max());
        if (rank >= m_graph.ranks) {
            m_file.fail(fmt::format("there is no rank {}: num_ranks is {}", rank, m_graph.ranks));
        }
        return static_cast<std::uint32_t>(rank);
    }

    void read_block() {
        m_words.expect("rank");
        const std::uint32_t rank = read_rank(m_words.take("the rank"));
        if (m_block_lines[rank] != 0) {
            m_file.fail(
                fmt::format("rank {} already has a block, at line {}", rank, m_block_lines[rank]));
        }
        m_block_lines[rank] = m_file.line_number();
        m_words.more();
        m_words.expect("{");
        m_block.emplace(m_file);
        while (true) {
            if (!m_words.more()) {
                m_file.fail(
                    fmt::format("the file ends inside the block of rank {}, which opens at line "
                                "{}: is it truncated?",
                                rank, m_block_lines[rank]));
            }
            if (m_words.take_if("}")) {
                break;
            }
            read_statement();
        }
        m_graph.programs[rank] = m_block->finish();
    }

    void read_statement() {
        const std::string_view word = m_words.take("a statement");
        m_graph.account.meet();
        if (m_words.take_if(":")) {
            m_block->label_next(word);
            read_operation(m_words.take("send, recv or calc"));
            return;
        }
        const bool on_start = m_words.take_if("irequires");
        if (on_start || m_words.take_if("requires")) {
            m_block->depend(m_words.take("a label"), word, on_start);
            m_graph.account.use("dependencies");
            return;
        }
        read_operation(word);
    }

    void read_operation(std::string_view verb) {
        Operation operation{.line = m_file.line_number()};
        if (equal_ignoring_case(verb, "calc")) {
            operation.duration = m_file.duration(m_words.take("a time"), "the time", Time::ns(1));
        } else if (equal_ignoring_case(verb, "send") || equal_ignoring_case(verb, "recv")) {
            operation.kind = equal_ignoring_case(verb, "send") ? Kind::send : Kind::receive;
            read_message(operation);
        } else {
            m_file.fail(
                fmt::format("expected send, recv, calc or a dependency, found {}", quote(verb)));
        }
        read_options(operation);
        m_block->builder().add(operation);
        m_graph.account.use("operations");
    }

    void read_message(Operation& operation) {
        std::string_view size = m_words.take("a size");
        if (size.ends_with('b') || size.ends_with('B')) {
            size.remove_suffix(1);
        }
        m_words.take_if("b");
        operation.bytes = m_file.count(size, "the size", kMaxMessageBytes);
        m_words.expect(operation.kind == Kind::send ? "to" : "from");
        const bool any = operation.kind == Kind::receive && m_words.take_if("-1");
        operation.peer = any ? kAny : read_rank(m_words.take("a rank"));
    }

    void read_options(Operation& operation) {
        constexpr std::int64_t kMostTag = std::numeric_limits<std::int64_t>::max();
        std::int64_t tag = 0;
        while (true) {
            if (m_words.take_if("tag")) {
                const bool any = m_words.take_if("-1");
                tag = any ? -1
                          : static_cast<std::int64_t>(
                                m_file.count(m_words.take("a tag"), "the tag", kMostTag));
            } else if (m_words.take_if("cpu")) {
                operation.stream =
                    static_cast<std::uint16_t>(m_file.count(m_words.take("a cpu"), "cpu", 0xFFFF));
            } else if (m_words.take_if("nic")) {
                m_builder.count("operations name a second NIC, and use the host's only one",
                                m_file.count(m_words.take("a nic"), "nic", 0xFFFF) > 0 ? 1 : 0);
            } else {
                break;
            }
        }
        if (operation.kind != Kind::compute) {
            operation.index =
                operation.kind == Kind::receive && tag == -1 ? kAny : m_builder.tag(tag);
        }
    }

    /// An idle rank may go without a block. One that others talk to has probably been cut off.
    void check_missing_blocks() {
        for (const Program& program : m_graph.programs) {
            for (const Operation& operation : program.operations()) {
                if (operation.kind != Kind::compute && operation.peer != kAny &&
                    m_block_lines[operation.peer] == 0) {
                    m_file.fail_at(operation.line,
                                   fmt::format("rank {} has no block in the file: is it truncated?",
                                               operation.peer));
                }
            }
        }
        const auto missing = std::count(m_block_lines.begin(), m_block_lines.end(), 0);
        if (missing == m_graph.ranks) {
            m_file.fail("the file ends before the first rank's block: is it truncated?");
        }
        if (missing > 0) {
            m_graph.notes.push_back(fmt::format("{} ranks have no block, and do nothing", missing));
        }
    }

    TextFile& m_file;
    GoalWords m_words;
    GraphBuilder m_builder;
    Graph& m_graph = m_builder.graph;
    std::vector<std::uint32_t> m_block_lines;
    std::optional<LabelledProgram> m_block;
};

}  // namespace

Graph read_goal(TextFile& file) {
    return GoalReader(file).read();
}

}  // namespace hcasim::traces
