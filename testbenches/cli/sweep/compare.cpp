#include <set>

#include "models/base/text.h"
#include "models/io/json_input.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/output/output_file.h"
#include "testbenches/cli/sweep/comparison.h"
#include "testbenches/results/result.h"

namespace hcasim::cli {
namespace {

using Settings = std::map<std::string, std::string>;

void check_run(const Json& run, const std::string& file) {
    const auto has = [&run](const char* key, Json::value_t type) {
        return run.contains(key) && run[key].type() == type;
    };
    using Type = Json::value_t;
    const bool is_whole = has("config", Type::object) && has("results", Type::array) &&
                          has("command", Type::string) && has("workload", Type::string);
    if (!has("status", Type::string) || !has("problems", Type::array) ||
        !std::ranges::all_of(run["problems"], &Json::is_string) ||
        (!is_whole && !has("point", Type::object))) {
        throw InputError(file + ": this JSON is not the result of a run");
    }
}

std::vector<Json> runs_in(const std::string& path) {
    TextFile file(path);
    const Json saved = read_json(file);
    if (!saved.is_object() ||
        saved.value("format_version", Json()) != bench::kResultFormatVersion) {
        throw InputError(fmt::format("{}: this is not a result of format_version {}", file.name(),
                                     bench::kResultFormatVersion));
    }
    const Json runs = saved.value("runs", Json::array({saved}));
    if (runs.empty()) {
        throw InputError(file.name() + ": it holds no run");
    }
    for (const Json& run : runs) {
        check_run(run, file.name());
    }
    return {runs.begin(), runs.end()};
}

Settings settings_of(const Json& run) {
    Settings settings{{"command", run.value("command", "")},
                      {"workload", run.value("workload", "")}};
    const Json flat = run["config"].flatten();
    for (const auto& item : flat.items()) {
        std::string key = item.key().substr(std::min<std::size_t>(1, item.key().size()));
        std::ranges::replace(key, '/', '.');
        settings[key] = item.value().is_string() ? as_text(item.value()) : item.value().dump();
    }
    // It changes no result.
    settings.erase("run.explain");
    return settings;
}

}  // namespace

int compare(const Arguments& arguments) {
    check_outputs(arguments, arguments.words);
    std::vector<Json> runs;
    std::vector<Settings> settings;
    for (const std::string& path : arguments.words) {
        for (const Json& run : runs_in(path)) {
            if (run.contains("config")) {
                settings.push_back(settings_of(runs.emplace_back(run)));
            }
        }
    }
    if (runs.empty()) {
        throw InputError("none of these runs was simulated");
    }
    // The fabric comes first, since others may differ only because it does.
    std::set<std::pair<bool, std::string>> differing;
    for (const Settings& own : settings) {
        for (const auto& [key, value] : own) {
            if (std::ranges::any_of(settings,
                                    [&, &name = key, &text = value](const Settings& other) {
                                        return !other.contains(name) || other.at(name) != text;
                                    })) {
                differing.emplace(key != "run.net", key);
            }
        }
    }
    for (std::size_t index = 0; index < runs.size(); ++index) {
        runs[index]["point"] = Json::object();
        for (const auto& [is_later, key] : differing) {
            runs[index]["point"][key] = settings[index][key];
        }
    }
    write_comparison(arguments, std::move(runs));
    return kSuccess;
}

}  // namespace hcasim::cli
