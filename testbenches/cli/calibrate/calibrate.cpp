#include <fmt/format.h>

#include <algorithm>

#include "models/base/text.h"
#include "testbenches/cli/calibrate/findings.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/output/json_text.h"
#include "testbenches/cli/output/output_file.h"

namespace hcasim::cli {
namespace {

void check_files(const Arguments& arguments) {
    if (!arguments.output_path) {
        throw InputError("calibrate needs -o FILE, for the configuration that it writes");
    }
    std::vector<std::string> taken = arguments.inputs;
    taken.insert(taken.end(), arguments.words.begin(), arguments.words.end());
    for (const auto& path : {arguments.output_path, arguments.plot_path, arguments.json_path}) {
        if (path) {
            OutputFile::check(*path, taken);
            taken.push_back(*path);
        }
    }
}

/// The cluster as the user and all the logs describe it, with the fitted values.
std::string config_text(const Arguments& arguments, const Json& findings) {
    std::vector<bench::Setting> settings;
    std::map<std::string, std::string> remarks;
    for (const auto& taken : findings["series"].front()["from_log"].items()) {
        const bool is_in_all = std::ranges::all_of(findings["series"], [&](const Json& series) {
            return series["from_log"].value(taken.key(), "") == taken.value();
        });
        if (is_in_all) {
            settings.push_back({taken.key(), taken.value()});
            remarks[taken.key()] = "from the log";
        }
    }
    for (const bench::Setting& setting : arguments.settings) {
        const std::string key = lower_case(setting.key);
        if (key != "workload.ranks" && key != "format_version") {
            settings.push_back(setting);
            remarks[key] = "given";
        }
    }
    for (const Json& parameter : findings["parameters"]) {
        settings.push_back({parameter["key"], parameter["after"]});
        remarks[parameter["key"]] = "fitted; it was " + as_text(parameter["before"]);
    }
    return fmt::format("# Fitted by hcasim calibrate, with a median error of {:.1f}%.\n{}",
                       100 * findings["median_error_after"].get<double>(),
                       bench::to_toml(bench::make_config(settings), remarks));
}

}  // namespace

int calibrate(const Arguments& arguments) {
    check_files(arguments);
    if (!arguments.collective.empty() && !traces::parse_collective(arguments.collective)) {
        throw InputError("--collective: " + quote(arguments.collective) + " is no collective");
    }
    std::vector<Series> all;
    for (const std::string& path : arguments.words) {
        std::ranges::move(read_series(path, {arguments.config.trace.ranks, arguments.collective}),
                          std::back_inserter(all));
    }

    CalibrationModel model(arguments, all);
    const Values first_errors = model.first_errors();
    const Json findings = findings_of(model, all, first_errors, fit(model.problem()));

    write_whole(*arguments.output_path, config_text(arguments, findings));
    if (arguments.plot_path) {
        write_whole(*arguments.plot_path, findings_svg(findings));
    }
    if (arguments.json_path) {
        write_whole(*arguments.json_path, findings.dump(2) + "\n");
    }
    if (arguments.json_path != "-" && arguments.output_path != "-") {
        write_whole("-", findings_text(findings));
    }
    return kSuccess;
}

}  // namespace hcasim::cli
