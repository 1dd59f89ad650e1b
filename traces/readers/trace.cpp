#include "traces/readers/trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "models/base/text.h"
#include "traces/readers/connection_matrix.h"
#include "traces/readers/format.h"
#include "traces/readers/goal.h"
#include "traces/readers/reading.h"
#include "traces/training_step.h"

namespace hcasim::traces {
namespace {

constexpr std::string_view kFormatList =
    "an hcasim graph, a GOAL schedule, a Chakra, Kineto or liballprof trace, an NCCL log, a layer "
    "table, an AICB CSV, or the flows of htsim or HPCC";

Format detect(const TextFile& file) {
    if (const std::optional<Format> format = detect_format(file.beginning())) {
        return *format;
    }
    const std::string_view word = first_word(file.beginning());
    if (word.empty()) {
        throw InputError(file.name() +
                         ": the file is empty, or has only comments in its first 64 KiB");
    }
    const auto line = std::count(file.beginning().data(), word.data(), '\n') + 1;
    file.fail_at(
        static_cast<std::uint32_t>(line),
        fmt::format("unknown format: {} is not the start of {}", quote(word), kFormatList));
}

/// What a path leads to.
struct Found {
    Format format = Format::native;
    std::vector<std::string> paths;
    std::vector<std::string> others;
    TraceOptions options;
};

/// A folder's trace is its files of the commonest format that has one for each rank.
Found look_in_folder(const std::string& folder, const TraceOptions& options) {
    const std::vector<std::string> all = files_at(folder);
    std::map<Format, std::vector<std::string>> by_format;
    for (const std::string& path : all) {
        const std::optional<Format> format = detect_format(TextFile(path).beginning());
        if (format && (has_file_for_each_rank(*format) || all.size() == 1)) {
            by_format[*format].push_back(path);
        }
    }
    if (by_format.empty()) {
        throw InputError(
            fmt::format("{}: is a folder, and holds no Chakra, Kineto, NCCL or liballprof "
                        "files, one for each rank",
                        printable(folder)));
    }
    // Chakra's groups are JSON too.
    const auto chosen = by_format.contains(Format::chakra)
                            ? by_format.find(Format::chakra)
                            : std::ranges::max_element(by_format, {}, [](const auto& entry) {
                                  return entry.second.size();
                              });
    Found found{chosen->first, chosen->second, {}, options};
    std::ranges::set_difference(all, found.paths, std::back_inserter(found.others));
    if (found.format == Format::chakra && options.groups.empty()) {
        const auto groups = std::ranges::find_if(found.others, [](const std::string& path) {
            const std::string name = lower_case(std::filesystem::path(path).filename().string());
            return name.find("group") != std::string::npos && name.ends_with(".json");
        });
        if (groups != found.others.end()) {
            found.options.groups = *groups;
            found.others.erase(groups);
        }
    }
    return found;
}

Summary summarise(Format format, const Reading& reading) {
    const Graph& graph = reading.graph;
    Summary summary{
        .format = std::string(name_of(format)), .ranks = graph.ranks, .notes = graph.notes};
    std::uint64_t receives = 0;
    std::uint64_t wildcards = 0;
    std::uint64_t computes = 0;
    std::uint64_t compute_ns = 0;
    std::uint64_t dependencies = 0;
    for (const Program& program : graph.programs) {
        for (std::uint32_t index = 0; index < program.operations().size(); ++index) {
            const Operation& operation = program.operations()[index];
            dependencies += program.after(index).size();
            if (operation.kind == Kind::send || operation.kind == Kind::flow) {
                ++summary.sends;
                summary.send_bytes += operation.bytes;
            } else if (operation.kind == Kind::receive) {
                ++receives;
                wildcards += operation.peer == kAny || operation.index == kAny ? 1 : 0;
            } else if (operation.kind == Kind::collective) {
                ++summary.collectives;
                summary.collective_bytes += operation.bytes;
            } else {
                ++computes;
                compute_ns += operation.duration.in_ps() / 1000;
            }
        }
    }
    summary.collective_bytes = reading.stated_collective_bytes.value_or(summary.collective_bytes);
    if (graph.flows.empty()) {
        summary.details = {{"receives", receives},
                           {"wildcard_receives", wildcards},
                           {"computes", computes},
                           {"compute_ns", compute_ns},
                           {"dependencies", dependencies}};
    }
    summary.details.insert(summary.details.end(), reading.details.begin(), reading.details.end());
    return summary;
}

Summary summarise_table(const LayerTable& table) {
    Summary summary{
        .format = "layer-table", .ranks = table.ranks.value_or(0), .notes = table.notes};
    std::uint64_t compute_ns = 0;
    std::uint64_t update_ns = 0;
    for (const Layer& layer : table.layers) {
        for (const LayerPhase& phase :
             {layer.forward, layer.input_gradient, layer.weight_gradient}) {
            compute_ns += phase.compute.in_ps() / 1000;
            summary.collectives += phase.collective ? 1 : 0;
            summary.collective_bytes += phase.collective ? phase.bytes : 0;
        }
        update_ns += layer.update.in_ps() / 1000;
    }
    summary.details = {
        {"layers", table.layers.size()}, {"compute_ns", compute_ns}, {"update_ns", update_ns}};
    return summary;
}

Reading read_matrix(Source& source) {
    TextFile file = source.open(0);
    Reading reading{read_connection_matrix(file, source.options().start_unit)};
    const auto triggered = std::ranges::count_if(
        reading.graph.flows, [](const Flow& flow) { return flow.waits_for.has_value(); });
    reading.details = {{"triggers", reading.graph.triggers.size()}, {"triggered_flows", triggered}};
    return reading;
}

Reading read_as(Format format, Source& source) {
    switch (format) {
    case Format::native:
        return read_native(source);
    case Format::connection_matrix:
        return read_matrix(source);
    case Format::hpcc_flows:
        return read_hpcc_flows(source);
    case Format::aicb:
        return read_aicb(source);
    case Format::chakra:
        return read_chakra(source);
    case Format::kineto:
        return read_kineto(source);
    case Format::nccl_log:
        return read_nccl_log(source);
    case Format::liballprof:
        return read_liballprof(source);
    default:
        TextFile file = source.open(0);
        return {format == Format::goal ? read_goal(file)
                                       : training_steps(read_layer_table(file), source.options())};
    }
}

/// A trace whose format is known, and whose first file is open.
struct OpenTrace {
    static OpenTrace at(const std::string& path, const TraceOptions& options) {
        std::error_code ignored;
        if (std::filesystem::is_directory(path, ignored)) {
            const Found found = look_in_folder(path, options);
            return {found, TextFile(found.paths.front())};
        }
        TextFile file(path);
        return {{detect(file), {path}, {}, options}, std::move(file)};
    }

    Reading read(const std::string& path, bool is_for_replay) {
        Source source(printable(path), found.paths, std::move(first), found.options, is_for_replay);
        Reading reading = read_as(found.format, source);
        if (!found.others.empty()) {
            reading.graph.notes.push_back(
                fmt::format("{} other files in the folder are ignored, such as {}",
                            found.others.size(), printable(found.others.front())));
        }
        return reading;
    }

    Found found;
    TextFile first;
};

}  // namespace

Summary inspect_trace(const std::string& path, const TraceOptions& options) {
    OpenTrace trace = OpenTrace::at(path, options);
    if (trace.found.format == Format::layer_table) {
        return summarise_table(read_layer_table(trace.first));
    }
    Reading reading = trace.read(path, false);
    return summarise(trace.found.format, reading);
}

Graph load_trace(const std::string& path, const TraceOptions& options) {
    OpenTrace trace = OpenTrace::at(path, options);
    if (options.iterations.value_or(1) != 1 && trace.found.format != Format::layer_table) {
        throw InputError(printable(path) + ": only a layer table can be repeated with --iters");
    }
    Graph graph = trace.read(path, true).graph;
    if (options.ranks && options.ranks != graph.ranks) {
        throw InputError(fmt::format("{}: the trace has {} ranks, so --ranks cannot be {}",
                                     printable(path), graph.ranks, *options.ranks));
    }
    return graph;
}

}  // namespace hcasim::traces
