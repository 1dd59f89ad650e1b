#include <fmt/format.h>

#include "models/base/text.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/output/output_file.h"
#include "traces/readers/trace.h"
#include "traces/training/model.h"
#include "traces/writers/writers.h"

namespace hcasim::cli {

int convert(const Arguments& arguments) {
    const std::string path = arguments.output_path.value_or("-");
    bool is_goal = lower_case(path).ends_with(".goal");
    if (!arguments.output_format.empty()) {
        try {
            is_goal =
                choose(arguments.output_format, std::vector<std::string>{"graph", "goal"}) == 1;
        } catch (const InputError& error) {
            throw error.at("--to");
        }
    }
    OutputFile::check(path, arguments.inputs);
    const bench::Config& config = arguments.config;
    const bool is_model = traces::training::names_a_model(arguments.subject);
    for (const std::string& key : config.keys_changed_by_flags) {
        if (!is_model && (key.starts_with("train.") || key == "server.preset")) {
            throw InputError(
                fmt::format("{} is for a model, and {} is a trace", key, quote(arguments.subject)));
        }
    }
    const traces::Graph graph =
        is_model ? training_graph(arguments)
                 : traces::without_flows(traces::load_trace(arguments.subject, config.trace));

    OutputFile file(path);
    const traces::TextSink sink = [&file](std::string_view text) {
        file.write(text);
    };
    if (is_goal) {
        traces::write_goal(graph, config.player.collectives, config.hca.total_rate(), sink);
    } else {
        traces::write_native(graph, sink);
    }
    file.commit();
    for (const std::string& note : graph.notes) {
        fmt::print(stderr, "Note: {}.\n", note);
    }
    return kSuccess;
}

}  // namespace hcasim::cli
