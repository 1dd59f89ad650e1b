// hcasim's own text for a graph. docs/graphs.md describes it.

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "models/base/text.h"
#include "traces/readers/common/labelled_program.h"
#include "traces/readers/common/loops.h"
#include "traces/readers/common/reading.h"

namespace hcasim::traces {
namespace {

class NativeReader {
public:
    explicit NativeReader(Source& source)
        : m_source(source), m_file(source.open(0)), m_loops(m_file), m_builder(m_file.name()) {}

    Reading read() {
        next_line();
        take("hcasim-graph");
        if (const std::uint64_t version = take_count("the version", ~0ULL);
            version != kGraphVersion) {
            m_file.fail(fmt::format("the graph's version is {}, and this hcasim reads version {}",
                                    version, kGraphVersion));
        }
        expect_end();
        read_ranks();
        do {
            read_statement();
        } while (next_line());
        close_block();
        if (m_graph.programs.empty()) {
            m_file.fail("the file ends before the first 'rank': is it truncated?");
        }
        const auto idle = std::ranges::count(m_graph.program_numbers, kAny);
        if (idle > 0) {
            m_builder.count("ranks have no block, and do nothing", idle);
            std::ranges::replace(m_graph.program_numbers, kAny,
                                 static_cast<std::uint32_t>(m_graph.programs.size()));
            m_graph.programs.emplace_back();
        }
        return {m_builder.finish(m_source.is_for_replay())};
    }

private:
    bool next_line() {
        m_words = m_loops.next();
        m_next = 0;
        if (more() && !m_loops.is_repeating()) {
            // Any line that is not understood refuses the file.
            m_graph.account.meet();
            m_graph.account.use("statements", 1);
        }
        return more();
    }

    bool more() const { return m_next < m_words.size(); }

    std::string_view take(std::string_view what) {
        if (!more()) {
            m_file.fail(fmt::format("the line ends where {} should be", what));
        }
        return m_words[m_next++];
    }

    bool take_if(std::string_view keyword) {
        const bool found = more() && equal_ignoring_case(m_words[m_next], keyword);
        m_next += found ? 1 : 0;
        return found;
    }

    std::uint64_t take_count(std::string_view what, std::uint64_t most) {
        return m_file.count(take(what), what, most);
    }

    template <class Value>
    Value take_quantity(std::string_view what, Value (*parse)(std::string_view)) {
        return quantity_of(take(what), what, parse);
    }

    template <class Value>
    Value quantity_of(std::string_view word, std::string_view what,
                      Value (*parse)(std::string_view)) const {
        try {
            return parse(word);
        } catch (const InputError& error) {
            m_file.fail(fmt::format("{}: {}", what, error.what()));
        }
    }

    /// Words with commas between them, with or without spaces.
    std::vector<std::string_view> take_list(std::string_view what) {
        std::vector<std::string_view> items;
        for (bool goes_on = true; goes_on;) {
            const std::string_view word = take(what);
            for (const std::string_view item : split(word, ',')) {
                items.insert(items.end(), item.empty() ? 0 : 1, item);
            }
            goes_on = word.ends_with(',') || (more() && m_words[m_next].starts_with(','));
        }
        return items;
    }

    void expect_end() {
        if (more()) {
            m_file.fail(fmt::format("{} does not belong here", quote(m_words[m_next])));
        }
    }

    void read_ranks() {
        next_line();
        const std::optional<std::uint32_t> given = m_source.options().ranks;
        if (take_if("ranks")) {
            m_graph.ranks =
                static_cast<std::uint32_t>(take_count("the number of ranks", kMaxRanks));
            expect_end();
            if (m_graph.ranks == 0) {
                m_file.fail("there must be at least 1 rank");
            }
            next_line();
        } else if (!given && m_source.is_for_replay()) {
            m_file.fail(
                "the graph does not say how many ranks run it: give 'ranks N', or --ranks N");
        }
        m_graph.ranks = given.value_or(m_graph.ranks);
        m_bound = m_graph.ranks == 0 ? kMaxRanks : m_graph.ranks;
        m_graph.program_numbers.assign(m_bound, kAny);
        if (!more()) {
            m_file.fail("the file ends before the first 'rank': is it truncated?");
        }
    }

    std::uint32_t rank_in(std::string_view word) const {
        const std::uint64_t rank = m_file.count(word, "the rank", ~0ULL);
        if (rank >= m_bound) {
            m_file.fail(fmt::format("there is no rank {} among {}", rank, m_bound));
        }
        return static_cast<std::uint32_t>(rank);
    }

    /// Such as "0-3,8", "4-last" or "all".
    std::vector<std::uint32_t> take_ranks() {
        std::vector<std::uint32_t> ranks;
        std::vector<bool> seen(m_bound);
        const auto bound = [this](std::string_view word) {
            return equal_ignoring_case(word, "last") ? m_bound - 1 : rank_in(word);
        };
        for (const std::string_view item : take_list("a list of ranks")) {
            const auto ends = split(equal_ignoring_case(item, "all") ? "0-last" : item, '-');
            const std::uint32_t last = bound(ends.back());
            if (ends.size() > 2 || bound(ends.front()) > last) {
                m_file.fail(fmt::format("{} is no range of ranks", quote(item)));
            }
            for (std::uint32_t rank = bound(ends.front()); rank <= last; ++rank) {
                if (seen[rank]) {
                    m_file.fail(fmt::format("rank {} is listed twice", rank));
                }
                seen[rank] = true;
                ranks.push_back(rank);
            }
        }
        if (ranks.empty()) {
            m_file.fail("the list has no ranks");
        }
        return ranks;
    }

    void read_statement() {
        if (take_if("note")) {
            const std::string text =
                printable(fmt::format("{}", fmt::join(m_words.begin() + 1, m_words.end(), " ")));
            if (m_notes.insert(text).second) {
                m_graph.notes.push_back(text);
            }
            return;
        }
        if (take_if("group")) {
            read_group();
        } else if (take_if("rank")) {
            open_block();
        } else if (!m_block) {
            m_file.fail(fmt::format("expected group or rank, found {}", quote(take(""))));
        } else if (take_if("wait")) {
            do {
                for (const std::string_view label : take_list("a label")) {
                    if (!is_of_no_turn(label)) {
                        m_block->builder().await(m_block->find(label));
                    }
                }
            } while (more());
        } else if (take_if("repeat")) {
            m_loops.open(take_count("the number of turns", kMaxGeneratedOperations));
        } else if (take_if("end")) {
            expect_end();
            close_loop();
        } else {
            read_operation();
        }
        expect_end();
    }

    /// In a loop, a label that comes later means the turn before. The first turn has none.
    bool is_of_no_turn(std::string_view label) {
        const bool is_unknown = m_loops.is_in_loop() && !m_block->has(label);
        if (is_unknown) {
            m_due_labels.emplace(label, m_loops.line());
        }
        return is_unknown;
    }

    void close_loop() {
        m_loops.close();
        if (m_loops.is_in_loop()) {
            return;
        }
        for (const auto& [label, line] : std::exchange(m_due_labels, {})) {
            if (!m_block->has(label)) {
                m_file.fail_at(line,
                               fmt::format("no operation in this loop or before it is labelled {}",
                                           quote(label)));
            }
        }
    }

    void read_group() {
        Group group{printable(take("the group's name"))};
        if (take_if("ranks")) {
            group = Group::of(group.name, take_ranks());
        } else if (take_if("size")) {
            const bool is_rest = take_if("rest");
            group.size =
                is_rest ? 1 : static_cast<std::uint32_t>(take_count("the size", kMaxRanks));
            group.stride = take_if("stride")
                               ? static_cast<std::uint32_t>(take_count("the stride", kMaxRanks))
                               : 1;
            const std::uint64_t span = std::uint64_t{group.size} * group.stride;
            if (span == 0 || m_graph.ranks % span != 0) {
                m_file.fail(
                    fmt::format("{} ranks cannot be split into groups of {} that are {} apart",
                                m_graph.ranks, group.size, group.stride));
            }
            group.size = is_rest ? std::max(m_graph.ranks / group.stride, 1U) : group.size;
        } else {
            m_file.fail("a group is 'NAME ranks LIST', or 'NAME size N' with perhaps 'stride S'");
        }
        const std::optional<std::uint32_t> known = m_builder.find_group(group.name);
        if (group.name == "all" || (known && m_graph.groups[*known] != group)) {
            m_file.fail(fmt::format("group {} already has other members", quote(group.name)));
        }
        m_builder.group(group);
    }

    void open_block() {
        close_block();
        for (const std::uint32_t rank : take_ranks()) {
            const auto number = static_cast<std::uint32_t>(m_graph.programs.size());
            if (std::exchange(m_graph.program_numbers[rank], number) != kAny) {
                m_file.fail(fmt::format("rank {} already has a block", rank));
            }
        }
        m_block.emplace(m_file);
    }

    void close_block() {
        m_loops.require_closed();
        if (m_block) {
            m_graph.programs.push_back(m_block->finish());
        }
    }

    void read_operation() {
        const std::string_view own_label = m_words[0].ends_with(':') ? take("") : "";
        const bool is_async = take_if("async");
        Operation operation = read_verb();
        ProgramBuilder& builder = m_block->builder();
        bool follows_sequence = true;
        while (more()) {
            const bool on_start = take_if("with");
            if (!on_start && !take_if("after")) {
                read_option(operation);
                continue;
            }
            follows_sequence = false;
            if (!take_if("nothing")) {
                for (const std::string_view label : take_list("a label")) {
                    if (!is_of_no_turn(label)) {
                        m_block->depend(label, builder.size(), on_start);
                    }
                }
            }
        }
        if (operation.kind == Kind::collective) {
            finish_collective(operation);
        } else if (operation.kind != Kind::compute && operation.index != kAny) {
            operation.index = m_builder.tag(m_tag);
        }
        if (!own_label.empty()) {
            m_block->label_next(own_label.substr(0, own_label.size() - 1), operation.line);
        }
        const std::uint32_t index =
            follows_sequence ? builder.beside(operation) : builder.add(operation);
        if (!is_async) {
            builder.resume_from(index);
        }
    }

    Operation read_verb() {
        Operation operation{.line = m_loops.line()};
        m_tag = 0;
        m_group.reset();
        const std::string verb = lower_case(take("an operation"));
        if (verb == "compute") {
            operation.duration = take_quantity("a time", parse_time);
        } else if (verb == "send" || verb == "recv") {
            operation.kind = verb == "send" ? Kind::send : Kind::receive;
            operation.bytes = take_quantity("a size", parse_bytes).count();
            if (!take_if(verb == "send" ? "to" : "from")) {
                m_file.fail("a message is 'send SIZE to RANK' or 'recv SIZE from RANK'");
            }
            read_peer(operation);
        } else if (verb == "alltoallv") {
            read_sizes(operation);
        } else if (const std::optional<Collective> collective = parse_collective(verb)) {
            operation.kind = Kind::collective;
            operation.collective = *collective;
            operation.bytes = collective == Collective::barrier
                                  ? 0
                                  : take_quantity("a size", parse_bytes).count();
        } else {
            std::vector<std::string> verbs = collective_names();
            verbs.insert(verbs.end(), {"alltoallv", "compute", "send", "recv", "wait", "async",
                                       "rank", "group", "repeat", "end"});
            m_file.fail(
                fmt::format("unknown operation {}{}", quote(verb), suggestion(verb, verbs)));
        }
        return operation;
    }

    void read_sizes(Operation& operation) {
        SizeList sizes{take_if("from")};
        if (!sizes.is_inward && !take_if("to")) {
            m_file.fail("an uneven all-to-all is 'alltoallv to SIZES' or 'alltoallv from SIZES'");
        }
        for (const std::string_view size : take_list("a list of sizes")) {
            sizes.bytes.push_back(quantity_of(size, "a size", parse_bytes).count());
        }
        m_builder.make_uneven(operation, sizes);
    }

    void read_label(Operation& operation) {
        const std::string name = printable(take("a name"));
        try {
            operation.label = m_builder.label(name);
        } catch (const InputError& error) {
            m_file.fail(error.what());
        }
    }

    void read_peer(Operation& message) {
        if (message.kind == Kind::receive && take_if("any")) {
            message.peer = kAny;
            return;
        }
        const std::string_view word = take("a rank");
        message.peer_is_relative = word[0] == '+' || word[0] == '-';
        if (!message.peer_is_relative) {
            message.peer = rank_in(word);
            return;
        }
        const auto distance = static_cast<std::uint32_t>(
            m_file.count(word.substr(1), "the distance", kMaxRanks) % m_bound);
        message.peer = word[0] == '+' ? distance : (m_bound - distance) % m_bound;
    }

    void read_option(Operation& operation) {
        const bool is_collective = operation.kind == Kind::collective;
        if (operation.kind == Kind::compute && take_if("stream")) {
            operation.stream = static_cast<std::uint16_t>(take_count("the stream", 0xFFFF));
        } else if (operation.kind != Kind::compute && !is_collective && take_if("tag")) {
            if (operation.kind == Kind::receive && take_if("any")) {
                operation.index = kAny;
            } else {
                const bool is_negative = more() && m_words[m_next].starts_with('-');
                m_tag = static_cast<std::int64_t>(
                    m_file.count(take("a tag").substr(is_negative ? 1 : 0), "the tag",
                                 std::numeric_limits<std::int64_t>::max()));
                m_tag = is_negative ? -m_tag : m_tag;
            }
        } else if (take_if("label")) {
            read_label(operation);
        } else if ((is_collective || operation.kind == Kind::send) && take_if("class")) {
            const auto level = static_cast<std::uint32_t>(take_count("the class", 15));
            operation.traffic_class = m_builder.traffic_class(level);
        } else if (operation.kind == Kind::send && take_if("buffered")) {
            operation.is_buffered = true;
        } else if (is_collective && take_if("group")) {
            const std::string name = printable(take("the group's name"));
            m_group = name == "all" ? m_builder.all_ranks() : m_builder.find_group(name);
            if (!m_group) {
                m_file.fail(fmt::format("no group {} has been declared", quote(name)));
            }
        } else if (is_collective && has_root(operation.collective) && take_if("root")) {
            operation.peer = static_cast<std::uint32_t>(take_count("the root", kMaxRanks));
        } else {
            expect_end();
        }
    }

    void finish_collective(Operation& operation) {
        operation.group = m_group ? *m_group : m_builder.all_ranks();
        const std::uint32_t size = m_graph.groups[operation.group].size;
        if (operation.is_uneven) {
            const std::size_t listed = m_graph.size_lists[operation.peer].bytes.size();
            if (listed != size && m_graph.ranks > 0) {
                m_file.fail(
                    fmt::format("it lists {} sizes, and its group has {} members", listed, size));
            }
        } else if (operation.peer >= size && m_graph.ranks > 0) {
            m_file.fail(fmt::format("the root is a position in the group, from 0 to {}", size - 1));
        }
    }

    Source& m_source;
    TextFile m_file;
    Loops m_loops;
    GraphBuilder m_builder;
    Graph& m_graph = m_builder.graph;
    /// The ranks, or as many as there could be if the file is only looked at and does not say.
    std::uint32_t m_bound = 0;
    std::set<std::string> m_notes;
    std::optional<LabelledProgram> m_block;
    /// The labels that the open loops have used before defining them, with their lines.
    std::map<std::string, std::uint32_t> m_due_labels;

    // The line being read.
    std::vector<std::string_view> m_words;
    std::size_t m_next = 0;
    std::int64_t m_tag = 0;
    std::optional<std::uint32_t> m_group;
};

}  // namespace

Reading read_native(Source& source) {
    return NativeReader(source).read();
}

}  // namespace hcasim::traces
