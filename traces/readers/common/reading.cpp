#include "traces/readers/common/reading.h"

#include <fmt/format.h>

#include <charconv>
#include <filesystem>

#include "models/base/text.h"

namespace hcasim::traces {

Source::Source(std::string name, std::vector<std::string> paths, TextFile first,
               const TraceOptions& options, bool is_for_replay)
    : m_name(std::move(name)),
      m_paths(std::move(paths)),
      m_first(std::move(first)),
      m_options(options),
      m_is_for_replay(is_for_replay) {}

TextFile Source::open(std::size_t index) {
    if (index != 0 || !m_first) {
        return TextFile(m_paths[index]);
    }
    TextFile file = std::move(*m_first);
    m_first.reset();
    return file;
}

void Source::fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", m_name, cause));
}

std::optional<std::uint32_t> Source::number_in_name(std::size_t index) const {
    constexpr std::string_view kDigits = "0123456789";
    const std::filesystem::path path(m_paths[index]);
    const std::string name = path.extension() == ".bz2" ? path.stem() : path.filename();
    const std::size_t last = name.find_last_of(kDigits);
    if (last == std::string::npos) {
        return std::nullopt;
    }
    std::uint32_t number = kMaxRanks;
    std::from_chars(&name[name.find_last_not_of(kDigits, last) + 1], &name[last] + 1, number);
    return number < kMaxRanks ? std::optional(number) : std::nullopt;
}

void Source::arrange(Graph& graph, const std::vector<std::uint32_t>& ranks) const {
    std::map<std::uint32_t, std::uint32_t> files;
    for (std::uint32_t index = 0; index < ranks.size(); ++index) {
        if (!files.emplace(ranks[index], index).second) {
            fail(fmt::format("rank {} has two files: {} and {}", ranks[index],
                             graph.programs[files[ranks[index]]].origin(),
                             graph.programs[index].origin()));
        }
    }
    graph.ranks = std::max(graph.ranks, files.rbegin()->first + 1);
    for (std::uint32_t rank = 0; rank < graph.ranks && m_is_for_replay; ++rank) {
        if (!files.contains(rank)) {
            fail(fmt::format(
                "rank {} of {} has no file. Give all, or one alone for every rank to run", rank,
                graph.ranks));
        }
        graph.program_numbers.push_back(files[rank]);
    }
    for (std::uint32_t rank = 0; rank < graph.program_numbers.size(); ++rank) {
        for (const Operation& operation : graph.program_of(rank).operations()) {
            if (operation.kind != Kind::compute && operation.peer != kAny &&
                operation.peer >= graph.ranks) {
                fail(fmt::format("{} names rank {}, which has no file",
                                 graph.place_of(rank, operation), operation.peer));
            }
        }
    }
}

void Source::replicate(Graph& graph, std::uint32_t own) const {
    if (!m_is_for_replay) {
        return;
    }
    Program& program = graph.programs.front();
    for (std::uint32_t index = 0; index < program.operations().size(); ++index) {
        Operation& operation = program.at(index);
        const bool is_message = operation.kind == Kind::send || operation.kind == Kind::receive;
        if (!is_message || operation.peer == kAny) {
            continue;
        }
        if (std::max(operation.peer, own) >= graph.ranks) {
            fail(fmt::format(
                "{} is a message between ranks {} and {}: --ranks must be more than that",
                graph.place_of(0, operation), own, operation.peer));
        }
        operation.peer = (operation.peer + graph.ranks - own) % graph.ranks;
        operation.peer_is_relative = true;
    }
    if (graph.ranks > 1) {
        graph.notes.push_back(
            fmt::format("the trace is of one rank, and all {} ranks run it", graph.ranks));
    }
}

}  // namespace hcasim::traces
