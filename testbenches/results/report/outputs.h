// What is made of a run's recording.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>

#include "testbenches/results/report/recorder.h"

namespace hcasim::bench {

using TextSink = std::function<void(std::string_view)>;

/// What the report's page draws, beyond the result. Its size hardly grows with the cluster.
nlohmann::ordered_json picture_of(const Recorder& recorder, const Result& result);

/// In the Trace Event format, which Perfetto opens.
void write_timeline(const Recorder& recorder, const TextSink& sink);
void write_flows_csv(const Recorder& recorder, const Result& result, const TextSink& sink);
/// `totals` are the result's counters.
void write_counters_csv(const Recorder& recorder, const nlohmann::ordered_json& totals,
                        const TextSink& sink);

}  // namespace hcasim::bench
