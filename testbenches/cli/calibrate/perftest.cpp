// Reads what perftest prints: a title, some settings, and a table.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/base/text.h"
#include "testbenches/cli/calibrate/series.h"

namespace hcasim::cli {
namespace {

bool has_words(std::string_view line, std::string_view words) {
    return line.find(words) != std::string_view::npos;
}

/// The first word after "LABEL :", without a unit such as "[B]".
std::optional<std::string> value_after(std::string_view line, std::string_view label) {
    const std::size_t start = line.find(label);
    if (start == std::string_view::npos) {
        return std::nullopt;
    }
    const std::string_view rest = trimmed(line.substr(start + label.size()));
    const std::vector<std::string_view> words = split_words(rest.substr(rest.empty() ? 0 : 1));
    if (!rest.starts_with(':') || words.empty()) {
        return std::nullopt;
    }
    return std::string(words.front().substr(0, words.front().find('[')));
}

class PerftestReader {
public:
    explicit PerftestReader(TextFile file) : m_file(std::move(file)) {}

    std::vector<Series> read() {
        while (m_file.next_line()) {
            const std::string line = with_plain_spaces(m_file.line());
            if (has_words(line, " BW Test") || has_words(line, " Latency Test")) {
                read_title(line);
            } else if (has_words(line, "#bytes")) {
                read_heading(line);
            } else if (m_value_column == 0) {
                read_settings(line);
            } else {
                read_row(split_words(line));
            }
        }
        std::erase_if(m_all, [](const Series& series) { return series.samples.empty(); });
        return std::move(m_all);
    }

private:
    bench::Setting setting(const std::string& key, const std::string& value) const {
        return {key, value, fmt::format("{}:{}", m_file.name(), m_file.line_number())};
    }

    void read_title(std::string_view line) {
        constexpr auto kVerbs =
            std::to_array<std::pair<std::string_view, const char*>>({{"RDMA_Write", "write"},
                                                                     {"RDMA_Read", "read"},
                                                                     {"Send", "send"},
                                                                     {"Atomic", "atomic"}});
        const auto* verb = std::ranges::find_if(
            kVerbs, [line](const auto& known) { return has_words(line, known.first); });
        m_value_column = 0;
        if (verb == kVerbs.end()) {
            return;
        }
        Series& series = m_all.emplace_back(
            Series{m_file.name(), "perf",
                   fmt::format("{}_{}", verb->second, has_words(line, " BW Test") ? "bw" : "lat")});
        if (has_words(line, "Bidirectional")) {
            series.of_test.push_back(setting("perf.bidirectional", "on"));
        }
    }

    void read_settings(std::string_view line) {
        constexpr auto kKeys = std::to_array<std::pair<std::string_view, const char*>>({
            {"Number of qps", "perf.qps"},
            {"Connection type", "perf.transport"},
            {"Mtu", "link.mtu"},
            {"Max inline data", "perf.inline"},
            {"Outstand reads", "transport.max_rd_atomic"},
            {"TX depth", "perf.tx_depth"},
            {"CQ Moderation", "perf.cq_mod"},
            {"Post List", "perf.post_list"},
        });
        if (m_all.empty() || has_words(line, "Recv Post List")) {
            return;
        }
        Series& series = m_all.back();
        for (const auto& [label, key] : kKeys) {
            // A latency test has one message under way, whatever these say.
            const bool is_idle =
                series.subject.ends_with("_lat") && key == std::string_view("perf.tx_depth");
            if (const std::optional<std::string> value = value_after(line, label);
                value && !is_idle) {
                (label == "Mtu" ? series.of_cluster : series.of_test)
                    .push_back(setting(key, *value));
            }
        }
        if (const std::optional<std::string> link = value_after(line, "Link type")) {
            series.of_cluster.push_back(setting("run.net", *link == "Ethernet" ? "roce" : "ib"));
        }
    }

    void read_heading(std::string_view line) {
        if (m_all.empty()) {
            m_file.fail(
                "the table has no title, such as RDMA_Write BW Test, to say which test it is");
        }
        const std::size_t first = has_words(line, "#sl") ? 3 : 2;
        if (!m_all.back().subject.ends_with("_bw")) {
            m_value_column = has_words(line, "t_typical") ? first + 2 : first;
            return;
        }
        m_value_column = first + 1;
        // Its MB is 2^20 bytes.
        m_bytes_per_us = has_words(line, "Gb/sec") ? 125 : 1.048576;
    }

    void read_row(std::vector<std::string_view> words) {
        // A launcher's prefix.
        words.erase(words.begin(), std::ranges::find_if(words, [](std::string_view word) {
                        return !word.ends_with(':') && !word.ends_with(']');
                    }));
        if (words.size() <= m_value_column || !number_in(words[0]) || !number_in(words[1])) {
            return;
        }
        Series& series = m_all.back();
        Sample sample{m_file.line_number(), m_file.count(words[0], "the size", 1ULL << 31)};
        const double value = number_in(words[m_value_column]).value_or(0);
        sample.time_us = value;
        if (series.subject.ends_with("_bw")) {
            // The message rate has more digits than the bandwidth of small messages.
            const double mpps = words.size() > m_value_column + 1
                                    ? number_in(words[m_value_column + 1]).value_or(0)
                                    : 0;
            sample.time_us = mpps >= 0.01
                                 ? 1 / mpps
                                 : static_cast<double>(sample.bytes) / (value * m_bytes_per_us);
        }
        if (!std::isfinite(sample.time_us) || sample.time_us == 0) {
            sample.time_us = 0;
            sample.flaw = "it has no result";
        }
        series.samples.push_back(sample);
    }

    TextFile m_file;
    std::vector<Series> m_all;
    /// The column of the latency or of the mean bandwidth, or 0 before a table's heading.
    std::size_t m_value_column = 0;
    /// For each unit of the bandwidth's column.
    double m_bytes_per_us = 0;
};

}  // namespace

std::vector<Series> read_perftest(TextFile file) {
    return PerftestReader(std::move(file)).read();
}

}  // namespace hcasim::cli
