#include "testbenches/cli/output/training_report.h"

#include "testbenches/cli/output/json_text.h"

namespace hcasim::cli {

std::string training_heading(const Json& run) {
    if (!run.contains("training")) {
        return "";
    }
    const Json& training = run["training"];
    const Json& plan = training["plan"];
    const auto billions = [&training](const char* key) {
        return fmt::format("{:.4g} billion", training[key].get<double>() / 1e9);
    };
    const bool has_experts = training["parameters"] != training["active_parameters"];
    return fmt::format(
        "{} parameters{}; tp {} x cp {} x dp {} x pp {}{}; ZeRO {}\n"
        "{} sequences of {} tokens, in {} microbatches; {}, {} attention, recompute {}; {} on a "
        "GPU\n",
        billions("parameters"), has_experts ? ", " + billions("active_parameters") + " active" : "",
        as_count(plan["tp"]), as_count(plan["cp"]), as_count(plan["dp"]), as_count(plan["pp"]),
        has_experts ? ", ep " + as_count(plan["ep"]) : "", as_count(plan["zero"]),
        as_count(plan["batch"]), as_count(plan["sequence"]), as_count(plan["microbatches"]),
        as_text(plan["precision"]), as_text(plan["attention"]), as_text(plan["recompute"]),
        readable(Bytes{training["memory_bytes"].get<std::uint64_t>()}));
}

}  // namespace hcasim::cli
