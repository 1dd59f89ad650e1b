#include "testbenches/cli/stage_log.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include "models/base/text.h"
#include "models/kernel/stage.h"

namespace hcasim::cli {
namespace {

void print_report(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
    if (report.get_severity() == sc_core::SC_INFO) {
        fmt::print(stderr, "{}: {}\n", report.get_msg_type(), report.get_msg());
    } else {
        sc_core::sc_report_handler::default_handler(report, actions);
    }
}

void start_log(const std::string& request, bench::Cluster& cluster) {
    constexpr std::array kLevels{sc_core::SC_MEDIUM, sc_core::SC_HIGH, sc_core::SC_FULL};
    const std::size_t colon = request.find(':');
    const std::string pattern = lower_case(trimmed(request.substr(0, colon)));
    const sc_core::sc_verbosity level =
        colon == std::string::npos
            ? sc_core::SC_MEDIUM
            : kLevels.at(choose(request.substr(colon + 1),
                                std::vector<std::string>{"medium", "high", "full"}));
    bool has_match = false;
    for (std::uint32_t host = 0; host < cluster.hosts(); ++host) {
        for (kernel::Stage* stage : cluster.hca(host).stages()) {
            if (fnmatch(pattern.c_str(), stage->name(), 0) == 0 ||
                fnmatch(pattern.c_str(), cluster.hca(host).name(), 0) == 0) {
                stage->set_verbosity(level);
                has_match = true;
            }
        }
    }
    if (!has_match) {
        std::vector<std::string> names;
        for (const kernel::Stage* stage : cluster.hca(0).stages()) {
            names.emplace_back(stage->basename());
        }
        throw InputError(
            fmt::format("{} names no stage. The adapters are hca0 to hca{}, and each "
                        "has {}, as in hca0.transmit",
                        quote(pattern), cluster.hosts() - 1, fmt::join(names, ", ")));
    }
}

}  // namespace

void start_logs(std::span<const std::string> requests, bench::Cluster& cluster) {
    for (const std::string& request : requests) {
        sc_core::sc_report_handler::set_handler(print_report);
        try {
            start_log(request, cluster);
        } catch (const InputError& error) {
            throw error.at("--log");
        }
    }
}

}  // namespace hcasim::cli
