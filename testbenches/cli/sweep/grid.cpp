#include "testbenches/cli/sweep/grid.h"

#include <set>

#include "models/base/text.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/options.h"

namespace hcasim::cli {
namespace {

constexpr std::size_t kMostPoints = 100'000;

/// `1..4` stands for each number.
std::vector<std::string> values_in(std::string_view text) {
    std::vector<std::string> values;
    for (const std::string_view value : split_values(text)) {
        const std::size_t dots = value.find("..");
        if (dots == 0 || dots == std::string_view::npos ||
            value.find_first_not_of("0123456789.") != std::string_view::npos) {
            values.insert(values.end(), value.empty() ? 0 : 1, std::string(value));
            continue;
        }
        const std::uint64_t last = parse_count(value.substr(dots + 2));
        for (std::uint64_t number = parse_count(value.substr(0, dots));
             number <= last && values.size() <= kMostPoints; ++number) {
            values.push_back(std::to_string(number));
        }
    }
    return values;
}

std::vector<GridPoint> multiplied(const std::vector<GridPoint>& points, std::string_view axis) {
    const std::size_t equals = axis.find('=');
    std::string key(trimmed(axis.substr(0, equals)));
    key.erase(0, key.find_first_not_of('-'));
    const std::vector<std::string> values = equals == std::string_view::npos
                                                ? std::vector<std::string>{}
                                                : values_in(axis.substr(equals + 1));
    if (key.empty() || values.empty() || printable(axis) != axis) {
        throw InputError(quote(axis) + " is not KEY=A,B,C");
    }
    if (points.front().values.contains(key) ||
        std::set(values.begin(), values.end()).size() < values.size()) {
        throw InputError(quote(key) + " is varied twice, or has a value twice");
    }
    if (points.size() * values.size() > kMostPoints) {
        throw InputError(fmt::format("the grid has more than {} points", with_commas(kMostPoints)));
    }
    std::vector<GridPoint> more;
    for (const GridPoint& point : points) {
        for (const std::string& value : values) {
            GridPoint& own = more.emplace_back(point);
            own.values[key] = value;
            own.words.push_back(fmt::format(
                "--{}{}={}", key.find('.') == std::string::npos ? "" : "set=", key, value));
        }
    }
    return more;
}

const Command& simulating_command(const std::string& name) {
    const std::set<std::string_view> names{"replay",  "train", "perf", "collective",
                                           "traffic", "verbs", "boot", "exec"};
    if (!names.contains(name)) {
        throw InputError(
            fmt::format("sweep runs one of {}, and not {}", fmt::join(names, ", "), quote(name)));
    }
    return *std::ranges::find(commands(), name, &Command::name);
}

/// An option without a value can be varied as `on,off` only through its key.
void use_keys_of_switches(const Command& command, std::vector<std::string>& words) {
    for (const std::span<const Alias> aliases :
         {std::span(command.own_options), cluster_aliases()}) {
        for (const Alias& alias : aliases) {
            const std::string start = fmt::format("--{}=", alias.option);
            for (std::string& word : words) {
                if (alias.value_name.empty() && word.starts_with(start)) {
                    word = fmt::format("--set={}={}", alias.key, word.substr(start.size()));
                }
            }
        }
    }
}

}  // namespace

std::vector<std::string_view> split_values(std::string_view text) {
    return split(text, text.find(';') == std::string_view::npos ? ',' : ';');
}

Grid make_grid(const Arguments& sweep) {
    const Command& command = simulating_command(sweep.words.front());
    Grid grid{{{Json::object(), sweep.words}}};
    try {
        for (const std::string& axis : sweep.axes) {
            grid.points = multiplied(grid.points, axis);
        }
    } catch (const InputError& error) {
        throw error.at("--vary");
    }
    std::set<std::string> inputs;
    std::vector<std::string> refusals;
    for (GridPoint& point : grid.points) {
        use_keys_of_switches(command, point.words);
        std::optional<Arguments> own;
        try {
            own = parse_arguments(command, {point.words.begin() + 1, point.words.end()});
        } catch (const InputError& error) {
            refusals.emplace_back(error.what());
            continue;
        }
        if (!own || own->json_path || own->report_path || !own->recordings.empty() ||
            own->gdb_port) {
            throw InputError(
                "a sweep's runs write no files of their own: give --json, --csv or --report before "
                "the --");
        }
        inputs.insert(own->inputs.begin(), own->inputs.end());
    }
    if (refusals.size() == grid.points.size()) {
        throw InputError(refusals.front());
    }
    grid.inputs.assign(inputs.begin(), inputs.end());
    return grid;
}

}  // namespace hcasim::cli
