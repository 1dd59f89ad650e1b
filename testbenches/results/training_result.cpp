#include "testbenches/results/training_result.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace hcasim::bench {

nlohmann::ordered_json training_json(const JobResult& job) {
    constexpr double kSecondsOfADay = 86'400;
    const traces::Training& facts = *job.training;
    const double seconds = job.time.in_seconds() / facts.steps;
    const double tokens_per_s = facts.tokens / seconds;
    nlohmann::ordered_json json{
        {"parameters", std::llround(facts.parameters)},
        {"active_parameters", std::llround(facts.active_parameters)},
        {"step_ns", job.time.in_ns() / facts.steps},
        {"tokens_per_step", std::llround(facts.tokens)},
        {"tokens_per_s", tokens_per_s},
        {"tokens_per_s_per_gpu", tokens_per_s / static_cast<double>(job.hosts.size())},
        {"mfu", facts.flops / seconds / facts.peak_flops_per_s},
        {"tokens", facts.total_tokens},
        {"days", facts.total_tokens / tokens_per_s / kSecondsOfADay},
        {"memory_bytes", std::llround(facts.memory_bytes)}};
    for (const auto& [name, size] : facts.sizes) {
        json["plan"][name] = size;
    }
    for (const auto& [name, choice] : facts.choices) {
        json["plan"][name] = choice;
    }
    for (const LabelResult& kind : job.labels) {
        json["exposed_ns"][kind.label] = kind.exposed.in_ns() / facts.steps;
        json["bytes"][kind.label] = std::llround(kind.bytes / facts.steps);
    }
    return json;
}

}  // namespace hcasim::bench
