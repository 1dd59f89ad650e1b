#include "testbenches/cli/sweep/metrics.h"

#include <array>

namespace hcasim::cli {

std::span<const Metric> all_metrics() {
    static constexpr auto kMetrics = std::to_array<Metric>({
        {"gbps", "Gb/s", "/gbps", Better::higher},
        {"latency_us", "Latency (us)", "/latency_us"},
        {"busbw_gbs", "busbw (GB/s)", "/busbw_gbs", Better::higher},
        {"time_us", "Time (us)", "/sim_time_ns", Better::lower, 1e-3},
        {"exposed_us", "Exposed (us)", "/exposed_communication_ns", Better::lower, 1e-3},
        {"p99_us", "p99 (us)", "/message_latency_ns/p99", Better::lower, 1e-3},
        {"retransmitted", "Resent", "/packets/retransmitted"},
        {"dropped", "Drops", "/packets/dropped"},
        {"pause", "Pauses", "/packets/pause"},
        {"tokens_per_s", "Tokens/s", "/training/tokens_per_s", Better::higher},
        {"mfu", "MFU", "/training/mfu", Better::higher},
        {"days", "Days", "/training/days"},
        {"goodput", "Goodput", "/goodput/share", Better::higher},
        {"power_w", "Power (W)", "/inventory/power_w"},
        {"cost", "Cost", "/inventory/cost"},
        {"mpps", "Mpps", "/mpps", Better::higher},
        {"sram_kib", "SRAM (KiB)", "/explain/sram_bytes", Better::lower, 1.0 / 1024},
    });
    return kMetrics;
}

std::optional<double> value_of(const Json& run, const Metric& metric) {
    const bool has_rows = run.contains("results") && !run["results"].empty();
    const Json::json_pointer pointer(metric.pointer);
    const Json& holder =
        has_rows && run["results"].back().contains(pointer) ? run["results"].back() : run;
    // Without computation, it would only repeat the time.
    const bool is_empty =
        std::string_view(metric.key) == "exposed_us" && run.value("compute_ns", Json(0)) == 0;
    return holder.contains(pointer) && holder[pointer].is_number() && !is_empty
               ? std::optional(holder[pointer].get<double>() * metric.scale)
               : std::nullopt;
}

bool is_seed(const std::string& setting) {
    return setting == "seed" || setting == "run.seed";
}

}  // namespace hcasim::cli
