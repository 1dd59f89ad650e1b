// Reads what nccl-tests prints. A launcher may have put a prefix on each line, and NCCL's own log
// may break into the middle of a row.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "models/base/text.h"
#include "testbenches/cli/calibrate/series.h"
#include "traces/libraries/mpi/schedule.h"

namespace hcasim::cli {
namespace {

using traces::Collective;
using Words = std::span<const std::string_view>;

bool is_data_type(std::string_view word) {
    constexpr auto kStarts = std::to_array<std::string_view>(
        {"int", "uint", "half", "float", "double", "bfloat", "f8e"});
    return std::ranges::any_of(kStarts, [word](auto start) { return word.starts_with(start); });
}

/// The collective of a program's name that stands in the text, such as all_reduce_perf.
std::optional<Collective> collective_named_in(std::string_view text, std::string_view ending) {
    // The longer names first, for they hold the shorter ones.
    constexpr auto kNames = std::to_array<std::pair<std::string_view, Collective>>({
        {"reducescatter", Collective::reducescatter},
        {"allreduce", Collective::allreduce},
        {"allgather", Collective::allgather},
        {"alltoall", Collective::alltoall},
        {"sendrecv", Collective::sendrecv},
        {"broadcast", Collective::broadcast},
        {"scatter", Collective::scatter},
        {"gather", Collective::gather},
        {"reduce", Collective::reduce},
    });
    std::string letters = lower_case(text);
    std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-'; });
    for (const auto& [name, collective] : kNames) {
        if (letters.find(std::string(name).append(ending)) != std::string::npos) {
            return collective;
        }
    }
    return std::nullopt;
}

std::optional<std::string> preset_for(std::string_view device) {
    constexpr auto kPresets =
        std::to_array<std::pair<std::string_view, const char*>>({{"GB300", "gb300"},
                                                                 {"GB200", "nvl72"},
                                                                 {"B200", "b200"},
                                                                 {"H200", "h200"},
                                                                 {"H100", "h100"},
                                                                 {"A100", "a100"}});
    for (const auto& [name, preset] : kPresets) {
        if (device.find(name) != std::string_view::npos) {
            return preset;
        }
    }
    return std::nullopt;
}

class NcclTestsReader {
public:
    NcclTestsReader(TextFile file, const Hints& hints) : m_file(std::move(file)), m_hints(hints) {}

    std::vector<Series> read() {
        while (m_file.next_line()) {
            read_line(m_file.line());
        }
        end_table();
        return std::move(m_all);
    }

private:
    /// What the rows of a table show of its collective.
    struct Columns {
        bool reduces = false;
        bool has_root = false;
        bool checks_in_place = true;
        /// Of the fastest row.
        double algorithm_gbs = 0;
        double bus_gbs = 0;
    };

    std::string place() const { return fmt::format("{}:{}", m_file.name(), m_file.line_number()); }

    void read_line(std::string_view line) {
        std::vector<std::string_view> words = split_words(line);
        const auto logged = std::ranges::find(words, "NCCL");
        if (logged - words.begin() >= 2 && logged + 1 < words.end() &&
            (logged[1] == "INFO" || logged[1] == "WARN")) {
            read_variable({logged, words.end()});
            // Before "NCCL" stand the host and the device, and the host touches the row's last
            // cell.
            words.erase(logged - 1, words.end());
            words.back() = words.back().substr(0, words.back().find_first_not_of("-0123456789"));
            read_row(words, true);
        } else if (const auto rank = std::ranges::find(words, "Rank");
                   rank != words.end() && std::find(rank, words.end(), "device") != words.end()) {
            read_device({rank, words.end()}, line);
        } else if (const std::optional<Collective> named = collective_named_in(line, "perf")) {
            end_table();
            m_named = line.find("concluded") == std::string_view::npos ? named : std::nullopt;
        } else if (line.find("algbw") != std::string_view::npos) {
            end_table();
        } else {
            read_row(words, false);
        }
    }

    /// "NCCL INFO NCCL_ALGO set by environment to Tree", of those that are modelled.
    void read_variable(Words words) {
        if (words.size() < 8 || words[3] != "set" || words[5] != "environment") {
            return;
        }
        const std::string_view value = words[7].substr(0, words[7].find_last_not_of('.') + 1);
        if (traces::nccl::Variables::is_modelled(words[2])) {
            m_variables[std::string(words[2])] = value;
        }
    }

    /// "Rank 0 Group 0 Pid 12 on node1 device 0 [0x18] NVIDIA H100 80GB HBM3"
    void read_device(Words words, std::string_view line) {
        const auto on = std::ranges::find(words, "on");
        if (!number_in(words[1]) || on + 1 >= words.end()) {
            return;
        }
        end_table();
        if (m_has_used_devices || m_hosts.contains(std::string(words[1]))) {
            m_hosts.clear();
            m_variables.clear();
            m_has_used_devices = false;
        }
        m_hosts[std::string(words[1])] = on[1];
        m_preset = preset_for(line.substr(line.find("device")));
        m_device_place = place();
    }

    /// "size count type [redop] [root] time algbw busbw wrong", and the same again in place.
    void read_row(Words words, bool is_cut_short) {
        const auto type = std::ranges::find_if(words, is_data_type);
        if (type == words.end() || type - words.begin() < 2 || !number_in(type[-2]) ||
            !number_in(type[-1])) {
            const auto rest = std::ranges::find_if(
                words, [](std::string_view word) { return number_in(word).has_value(); });
            if (m_awaits_results && !is_cut_short && words.end() - rest >= 3) {
                read_results({rest, words.end()});
            }
            return;
        }
        Words rest{type + 1, words.end()};
        if (!rest.empty() && !rest[0].empty() && std::isalpha(rest[0][0]) != 0) {
            m_columns.reduces = rest[0] != "none";
            rest = rest.subspan(1);
        }
        const bool has_root_column =
            !rest.empty() && (rest[0].starts_with('-') || rest.size() % 4 == 1);
        if (has_root_column) {
            m_columns.has_root = !rest[0].starts_with('-');
            rest = rest.subspan(1);
        }
        const std::uint64_t bytes = m_file.count(type[-2], "the size", traces::kMaxMessageBytes);
        m_samples.push_back({m_file.line_number(), bytes, 0, "its row is cut short"});
        m_awaits_results = true;
        if (rest.size() >= 3) {
            read_results(rest);
        }
    }

    void read_results(Words words) {
        Sample& sample = m_samples.back();
        m_awaits_results = false;
        const double time = number_in(words[0]).value_or(0);
        const double algorithm_gbs = number_in(words[1]).value_or(-1);
        const double implied_gbs = static_cast<double>(sample.bytes) / time / 1000;
        sample.time_us = time;
        if (sample.bytes == 0) {
            sample.flaw = "it moves nothing";
        } else if (time == 0 ||
                   std::abs(algorithm_gbs - implied_gbs) > 0.011 + 0.06 * implied_gbs) {
            sample.flaw = "its time and its bandwidth disagree";
        } else if (words.size() > 3 && number_in(words[3]).value_or(0) >= 1) {
            sample.flaw = "its result was wrong";
        } else {
            sample.flaw.clear();
            m_columns.checks_in_place = words.size() < 8 || words[3] == "N/A" || words[7] != "N/A";
            if (algorithm_gbs > m_columns.algorithm_gbs) {
                m_columns.algorithm_gbs = algorithm_gbs;
                m_columns.bus_gbs = number_in(words[2]).value_or(0);
            }
        }
    }

    /// Whether the ratio of the two bandwidths is this collective's, as far as their digits tell.
    bool has_bus_factor_of(Collective collective, std::uint32_t ranks) const {
        const double expected = m_columns.algorithm_gbs * bus_bandwidth_factor(collective, ranks);
        return std::abs(expected - m_columns.bus_gbs) <= 0.02 + 0.002 * expected;
    }

    /// Older logs do not name the test, but its columns rule out most collectives.
    Collective collective_of(std::uint32_t ranks) const {
        if (const std::optional<Collective> named =
                m_named ? m_named : traces::parse_collective(m_hints.collective)) {
            return *named;
        }
        std::vector<Collective> possible;
        const auto allow = [&](Collective collective, bool fits) {
            if (fits && has_bus_factor_of(collective, ranks)) {
                possible.push_back(collective);
            }
        };
        const auto [reduces, has_root, checks_in_place, algorithm_gbs, bus_gbs] = m_columns;
        allow(Collective::allreduce, reduces && !has_root && checks_in_place);
        allow(Collective::reducescatter, reduces && !has_root && checks_in_place);
        allow(Collective::sendrecv, reduces && !has_root && (ranks > 2 || !checks_in_place));
        allow(Collective::allgather, !reduces && !has_root && checks_in_place);
        allow(Collective::alltoall, !reduces && !has_root && !checks_in_place);
        allow(Collective::reduce, reduces && has_root);
        allow(Collective::broadcast, !reduces && has_root);
        const std::string& path = m_file.name();
        const std::optional<Collective> of_file =
            collective_named_in(path.substr(path.rfind('/') + 1), "");
        if (of_file && has_bus_factor_of(*of_file, ranks)) {
            return *of_file;
        }
        if (possible.size() != 1) {
            m_file.fail_at(m_samples.front().line,
                           "the log does not say which collective this is: give --collective");
        }
        return possible.front();
    }

    std::uint32_t ranks_of_table() const {
        const auto listed = static_cast<std::uint32_t>(m_hosts.size());
        if (listed == 0 && !m_hints.ranks) {
            m_file.fail_at(m_samples.front().line, "the log does not list its ranks: give --ranks");
        }
        // A log that people have shortened lists only some.
        return std::max(listed, m_hints.ranks.value_or(0));
    }

    void end_table() {
        if (m_samples.empty()) {
            return;
        }
        const std::uint32_t ranks = ranks_of_table();
        const Collective collective = collective_of(ranks);
        if (!has_bus_factor_of(collective, ranks)) {
            m_file.fail_at(m_samples.front().line,
                           fmt::format("the table's bus bandwidth is not that of {} over {} ranks: "
                                       "give --collective or --ranks",
                                       name_of(collective), ranks));
        }
        Series series{m_file.name(), "collective", name_of(collective), ranks};
        std::set<std::string> hosts;
        for (const auto& [rank, host] : m_hosts) {
            hosts.insert(host);
        }
        if (ranks == m_hosts.size() && ranks % hosts.size() == 0 && hosts.size() > 1) {
            series.gpus_per_host = ranks / static_cast<std::uint32_t>(hosts.size());
        }
        if (m_preset) {
            series.of_cluster.push_back({"server.preset", *m_preset, m_device_place});
        }
        std::string words;
        for (const auto& [name, value] : m_variables) {
            words += fmt::format("{}{}={}", words.empty() ? "" : " ", name, value);
        }
        if (!words.empty()) {
            series.of_cluster.push_back({"nccl.variables", words, m_file.name()});
        }
        series.samples = std::exchange(m_samples, {});
        m_all.push_back(std::move(series));
        m_columns = {};
        m_named.reset();
        m_awaits_results = false;
        m_has_used_devices = true;
    }

    TextFile m_file;
    const Hints& m_hints;
    std::vector<Series> m_all;

    // Of the run that is being read.
    std::optional<Collective> m_named;
    /// Each rank's host.
    std::map<std::string, std::string> m_hosts;
    bool m_has_used_devices = false;
    std::optional<std::string> m_preset;
    std::string m_device_place;
    std::map<std::string, std::string> m_variables;
    std::vector<Sample> m_samples;
    Columns m_columns;
    /// Set while the last row has its size, and its times are yet to come.
    bool m_awaits_results = false;
};

}  // namespace

std::vector<Series> read_nccl_tests(TextFile file, const Hints& hints) {
    return NcclTestsReader(std::move(file), hints).read();
}

}  // namespace hcasim::cli
