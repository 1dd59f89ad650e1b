// The commands that print the declared settings and counters.

#include <fmt/format.h>

#include "host_if/tcp/counters.h"
#include "models/base/parameters.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/options.h"
#include "testbenches/cli/output/output_file.h"
#include "testbenches/cluster.h"

namespace hcasim::cli {
namespace {

std::string options_for(std::string_view key) {
    std::vector<std::string> names;
    const auto add = [&](std::span<const Alias> aliases) {
        for (const Alias& alias : aliases) {
            const std::string name = fmt::format("`--{}`", alias.option);
            if (alias.key == key && std::find(names.begin(), names.end(), name) == names.end()) {
                names.push_back(name);
            }
        }
    };
    add(cluster_aliases());
    for (const Command& command : commands()) {
        add(command.own_options);
    }
    return names.empty() ? "" : fmt::format(" ({})", fmt::join(names, ", "));
}

template <class Counters>
std::string counter_rows() {
    std::string text;
    for (const auto& field : Counters::fields()) {
        text += fmt::format("| `{}` | {} |\n", field.name, field.help);
    }
    return text;
}

}  // namespace

int print_config(const Arguments& arguments) {
    for (const wire::Network net : arguments.config.nets) {
        arguments.config.for_run(net);
    }
    write_whole("-", bench::to_toml(arguments.config));
    return kSuccess;
}

int print_reference(const Arguments& arguments) {
    bench::Config defaults = arguments.config;
    ParameterTable table;
    defaults.declare(table);
    std::string text =
        "# Settings and counters\n\nThis page is the output of `hcasim reference`. Set a key in a "
        "`--config` file or with `--set KEY=VALUE`.\n";
    for (const ParameterTable::Section& section : table.sections()) {
        text += fmt::format("\n## {}\n\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n",
                            section.name);
        for (const Parameter* parameter : section.parameters) {
            text += fmt::format("| `{}`{} | {} | {} | {} |\n", parameter->key,
                                options_for(parameter->key), to_string(parameter->get()),
                                parameter->range, parameter->help);
        }
    }
    text +=
        "\n## Counters\n\nThey are under `counters` in the JSON, summed over the cluster. Those of "
        "PCIe "
        "include set-up.\n\n| Counter | Counts |\n|---|---|\n";
    text += counter_rows<link::Counters>() + counter_rows<fabric::SwitchCounters>() +
            counter_rows<hca::Counters>() + counter_rows<pcie::Counters>() +
            counter_rows<host::Counters>() + counter_rows<link::FaultCounters>() +
            counter_rows<host::tcp::Counters>();
    write_whole("-", text);
    return kSuccess;
}

}  // namespace hcasim::cli
