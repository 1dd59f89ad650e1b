#include "testbenches/cli/arguments.h"

#include <boost/program_options.hpp>
#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <iostream>
#include <map>

#include "models/base/parameters.h"
#include "models/base/text_file.h"
#include "testbenches/opensm_conf.h"

namespace hcasim::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpWidth = 100;

void add_option(po::options_description& group, std::string_view name, std::string_view value_name,
                const std::string& help) {
    const std::string option(name);
    if (value_name.empty()) {
        group.add_options()(option.c_str(), help.c_str());
    } else {
        group.add_options()(option.c_str(),
                            po::value<std::string>()->value_name(std::string(value_name)),
                            help.c_str());
    }
}

void add_aliases(po::options_description& group, std::span<const Alias> aliases) {
    bench::Config defaults;
    ParameterTable table;
    defaults.declare(table);
    std::map<std::string_view, std::string_view> first_names;
    for (const Alias& alias : aliases) {
        const auto [first, is_new] = first_names.emplace(alias.key, alias.option);
        if (!is_new) {
            add_option(group, alias.option, alias.value_name,
                       fmt::format("The same as --{}", first->second));
            continue;
        }
        const Parameter& parameter = table.at(alias.key);
        std::string help = parameter.help;
        if (!alias.value_name.empty()) {
            help +=
                fmt::format(". Takes {}. Default: {}", parameter.range, to_string(parameter.get()));
        }
        std::string names(alias.option);
        if (alias.letter != 0) {
            names += {',', alias.letter};
        }
        add_option(group, names, alias.value_name, help);
    }
}

po::options_description describe_options(const Command& command) {
    po::options_description own("Options", kHelpWidth);
    add_aliases(own, command.own_options);
    if (command.name == "exec") {
        add_option(own, "host", "COMMAND", "What the next host runs. Give it once for each");
    }
    if (command.name == "sweep") {
        add_option(own, "vary", "KEY=A,B,C",
                   "A config key or an option's name, and its values. Part them with ; if they "
                   "have commas. 1..5 is each of those");
        add_option(own, "seeds", "N",
                   "Run each point with the seeds 1 to N, for confidence intervals");
        add_option(own, "jobs,j", "N", "Runs at once. Default: one for each core");
    }
    if (command.name == "sweep" || command.name == "compare") {
        add_option(own, "csv", "FILE", "Also write a row for each run");
        add_option(own, "report", "FILE", "Also write the table and its plots as HTML");
    }
    if (command.name == "convert") {
        add_option(own, "to", "FORMAT",
                   "graph or goal. Default: goal if FILE ends in .goal, and else graph");
    }
    if (command.name == "convert" || command.name == "record") {
        add_option(own, "output,o", "FILE", "The file to write");
    } else if (command.name != "config" && command.name != "reference" &&
               command.name != "registers" && command.name != "export") {
        add_option(own, "json", "FILE",
                   "Also write the result as JSON. With -, write only that, to standard output");
    }
    if (command.describes_cluster && command.name != "config" && command.name != "check" &&
        command.name != "export") {
        add_option(own, "report", "FILE",
                   "Also write a report, as one HTML file. It turns --explain on");
        add_option(own, "timeline", "FILE",
                   "Record ranks, messages, stages and ports over time, for Perfetto");
        add_option(own, "flows-csv", "FILE", "Also write a row for each flow or message");
        add_option(own, "counters-csv", "FILE", "Also write each adapter's and port's counters");
        add_option(own, "pcap", "FILE",
                   "Record a port's traffic for Wireshark. A list of fabrics gives FILE.ib.pcap "
                   "and so on");
        add_option(own, "waves", "FILE", "Record the RTL's signals, as FST");
        add_option(own, "vectors", "FILE",
                   "Export the RTL's stimulus and the model's responses, for another simulator. "
                   "It turns --lockstep on");
        add_option(own, "firmware-trace", "FILE",
                   "Record the firmware's accesses to registers, by name");
        add_option(own, "gdb", "PORT",
                   "The first host with firmware waits for GDB on this port of loopback. 0 takes "
                   "any that is free");
    }
    add_option(own, "help,h", "", "Show this help");

    po::options_description all(kHelpWidth);
    all.add(own);
    if (command.describes_cluster) {
        po::options_description cluster("The cluster (later sources win: profile, file, flags)",
                                        kHelpWidth);
        add_option(cluster, "nic", "NAME|FILE",
                   "Device profile: cx3, cx4, cx5, cx6, cx7 (default), the projections cx8 (800G) "
                   "and cx9 (1.6T), ideal, or a TOML file. It sets the "
                   "defaults of --rate, --mtu and --pcie");
        add_aliases(cluster, cluster_options());
        add_option(cluster, "opensm", "FILE",
                   "Settings from an opensm.conf: its engine, QoS tables and congestion control");
        add_option(cluster, "config", "FILE", "Settings from a TOML file, or from a run's JSON");
        add_option(cluster, "set", "KEY=VALUE", "Any setting; 'hcasim config' lists them all");
        all.add(cluster);
    }
    return all;
}

std::vector<po::option> tokenise(const Command& command, const po::options_description& options,
                                 const std::vector<std::string>& words) {
    try {
        // An abbreviation that works today could become ambiguous when an option is added.
        const int style =
            po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
        return po::command_line_parser(words).options(options).style(style).run().options;
    } catch (const po::unknown_option& error) {
        std::vector<std::string> names;
        for (const auto& option : options.options()) {
            names.push_back("--" + option->long_name());
        }
        const std::string given = error.get_option_name();
        throw InputError(fmt::format("{} has no option {}{}", command.name, quote(given),
                                     suggestion(given.substr(0, given.find('=')), names)));
    } catch (const po::error& error) {
        throw InputError(printable(error.what()));
    }
}

std::uint32_t parse_number(const std::string& option, std::string_view text,
                           Range<std::uint32_t> range) {
    std::uint32_t number = 0;
    ParameterTable table;
    table.add(option, number, range, "");
    table.set(option, text);
    return number;
}

/// Sorts what the command line says by how strongly it counts.
class Collector {
public:
    explicit Collector(const Command& command) : m_command(command) {
        m_arguments.command = command.name;
    }

    void take(const po::option& option) {
        const std::string& name = option.string_key;
        const std::string value = option.value.empty() ? "on" : option.value.front();
        if (name.empty() && m_command.subject.ends_with("...")) {
            m_has_subject = true;
            m_arguments.words.push_back(value);
        } else if (name.empty()) {
            take_subject(value);
        } else if (name == "output") {
            m_arguments.output_path = value;
        } else if (name == "report") {
            m_arguments.report_path = value;
        } else if (name == "csv") {
            m_arguments.csv_path = value;
        } else if (name == "vary") {
            m_arguments.axes.push_back(value);
        } else if (name == "seeds") {
            m_arguments.axes.push_back(
                fmt::format("seed=1..{}", parse_number("--seeds", value, {1, 100'000})));
        } else if (name == "jobs") {
            m_arguments.at_once = parse_number("--jobs", value, {1, 4096});
        } else if (name == "to") {
            m_arguments.output_format = value;
        } else if (name == "json") {
            m_arguments.json_path = value;
        } else if (name == "pcap" || name == "waves" || name == "vectors" ||
                   name == "firmware-trace" || name == "timeline" || name.ends_with("-csv")) {
            m_arguments.recordings[name] = value;
        } else if (name == "host") {
            m_commands.push_back(value);
        } else if (name == "gdb") {
            m_arguments.gdb_port =
                static_cast<std::uint16_t>(parse_number("--gdb", value, {0, 0xFFFF}));
        } else if (name == "fault" || name == "on" || name == "event" || name == "job" ||
                   name == "straggler") {
            // Each adds a rule to those before it.
            const bool names_switch = name == "on" && value.find(':') < value.find('=') &&
                                      value.find_first_not_of("0123456789- ") != value.find(':');
            const std::string key(names_switch ? "switch.overrides" : key_of(name));
            std::string& rules = m_rules[key];
            rules += (rules.empty() ? "" : "; ") + value;
            m_from_flags.push_back({key, rules, "--" + name});
        } else if (name == "config") {
            read_into(m_from_files, value);
        } else if (name == "opensm") {
            read_into(m_from_files, value, bench::read_opensm_settings);
        } else if (name == "nic") {
            take_profile(value);
        } else if (name == "set") {
            take_assignment(value);
        } else {
            m_from_flags.push_back({std::string(key_of(name)), value, "--" + name});
        }
    }

    Arguments finish() {
        if (!m_command.subject.empty() && !m_has_subject) {
            throw InputError(fmt::format("{0} needs a {1}; see 'hcasim {0} --help'", m_command.name,
                                         m_command.subject));
        }
        std::vector<bench::Setting> all = m_from_profile;
        all.insert(all.end(), m_from_files.begin(), m_from_files.end());
        all.insert(all.end(), m_from_flags.begin(), m_from_flags.end());
        m_arguments.config = bench::make_config(all);
        m_arguments.config.exec.commands = m_commands;
        const fabric::Parameters& fabric = m_arguments.config.fabric;
        std::vector paths{fabric.topology,
                          fabric.tables,
                          m_arguments.config.islands.roce_topology,
                          fabric.partitions,
                          fabric.switches.buffer.headroom_table,
                          m_arguments.config.size_distribution,
                          m_arguments.config.firmware.program,
                          m_arguments.config.trace.groups,
                          m_arguments.config.jobs.placement,
                          m_command.subject == "TRACE" ? m_arguments.subject : ""};
        for (const traces::JobOptions::Extra& job : m_arguments.config.jobs.others) {
            paths.push_back(job.path);
        }
        for (const fabric::SwitchRule& rule : fabric.switch_rules) {
            paths.push_back(rule.key == "buffer.headroom_table" ? rule.value : "");
        }
        for (const std::string& path : paths) {
            const std::vector<std::string> files = files_at(path);
            m_arguments.inputs.insert(m_arguments.inputs.end(), files.begin(), files.end());
        }
        m_arguments.config.explain |=
            !m_arguments.config.fast &&
            (m_arguments.report_path || m_arguments.recordings.contains("timeline"));
        rtl::Parameters& rtl = m_arguments.config.rtl;
        if (m_arguments.recordings.contains("vectors") && !rtl.blocks.empty()) {
            rtl.lockstep = true;
        }
        return m_arguments;
    }

private:
    void take_subject(const std::string& value) {
        if (m_command.subject.empty() || std::exchange(m_has_subject, true)) {
            throw InputError(
                fmt::format("{} is one argument too many for {}", quote(value), m_command.name));
        }
        m_arguments.subject = value;
    }

    void read_into(
        std::vector<bench::Setting>& settings, const std::string& path,
        std::vector<bench::Setting> (*reader)(const std::string&) = bench::read_settings) {
        const std::vector<bench::Setting> read = reader(path);
        settings.insert(settings.end(), read.begin(), read.end());
        m_arguments.inputs.push_back(path);
    }

    void take_profile(const std::string& value) {
        std::error_code ignored;
        if (value.find_first_of("./") != std::string::npos ||
            std::filesystem::is_regular_file(value, ignored)) {
            read_into(m_from_profile, value);
        } else {
            m_from_flags.push_back({"nic.profile", value, "--nic"});
        }
    }

    void take_assignment(std::string_view text) {
        const std::size_t equals = text.find('=');
        if (equals == std::string_view::npos) {
            throw InputError(fmt::format("--set: {} is not KEY=VALUE", quote(text)));
        }
        std::string_view value = trimmed(text.substr(equals + 1));
        if (value.size() >= 2 && value.front() == '"' && value.back() == '"') {
            value = value.substr(1, value.size() - 2);
        }
        m_from_flags.push_back(
            {std::string(trimmed(text.substr(0, equals))), std::string(value), "--set"});
    }

    std::string_view key_of(std::string_view option) const {
        for (const std::span<const Alias> aliases :
             {std::span(m_command.own_options), cluster_options()}) {
            for (const Alias& alias : aliases) {
                if (alias.option == option) {
                    return alias.key;
                }
            }
        }
        fail_invariant("each option has a key");
    }

    const Command& m_command;
    Arguments m_arguments;
    bool m_has_subject = false;
    std::vector<std::string> m_commands;
    std::map<std::string, std::string> m_rules;
    std::vector<bench::Setting> m_from_profile;
    std::vector<bench::Setting> m_from_files;
    std::vector<bench::Setting> m_from_flags;
};

}  // namespace

std::span<const Alias> cluster_options() {
    static constexpr auto kOptions = std::to_array<Alias>({
        {"net", "run.net", "NET"},
        {"rate", "link.rate", "R"},
        {"mtu", "link.mtu", "N", 'm'},
        {"pcie", "pcie.link", "genGxW"},
        {"on", "hosts.overrides", "HOSTS|SWITCH:KEY=VALUE"},
        {"page-size", "host.page_size", "SIZE"},
        {"server", "server.preset", "NAME"},
        {"use-gpu", "workload.gpu", ""},
        {"scheduler", "nic.arbiter", "KIND"},
        {"topology", "fabric.topology", "SPEC|FILE"},
        {"routing", "fabric.routing", "KIND"},
        {"engine", "fabric.engine", "NAME"},
        {"tables", "fabric.tables", "PATH"},
        {"partitions", "fabric.partitions", "FILE"},
        {"event", "fabric.events", "RULE"},
        {"bring-up", "sm.bring_up", ""},
        {"switch", "switch.profile", "NAME"},
        {"cc", "transport.cc", "KIND"},
        {"pfc", "link.pfc", "on|off"},
        {"headroom", "link.headroom", "SIZE"},
        {"headroom-table", "buffer.headroom_table", "FILE"},
        {"watchdog", "watchdog.detection", "T"},
        {"background", "background.tcp", "PAIRS"},
        {"recovery", "transport.recovery", "KIND"},
        {"link-latency", "link.latency", "T"},
        {"medium", "media.cables", "KIND"},
        {"switch-latency", "switch.latency", "T"},
        {"switch-buffer", "switch.buffer", "SIZE"},
        {"loss", "faults.loss", "P"},
        {"fault", "faults.rules", "RULE"},
        {"pcap-port", "capture.port", "PORT"},
        {"check", "capture.check", ""},
        {"payload", "workload.payload", ""},
        {"rtl", "rtl.blocks", "BLOCKS"},
        {"rtl-hosts", "rtl.hosts", "HOSTS"},
        {"lockstep", "rtl.lockstep", ""},
        {"waves-from", "rtl.waves_from", "T"},
        {"waves-until", "rtl.waves_until", "T"},
        {"firmware", "firmware.program", "ELF|reference"},
        {"firmware-hosts", "firmware.hosts", "HOSTS"},
        {"firmware-profile", "firmware.profile", ""},
        {"explain", "run.explain", ""},
        {"fast", "run.fast", ""},
        {"seed", "run.seed", "N"},
    });
    return kOptions;
}

std::optional<Arguments> parse_arguments(const Command& command,
                                         const std::vector<std::string>& words) {
    const po::options_description options = describe_options(command);
    const std::vector<po::option> given = tokenise(command, options, words);
    const auto is_help = [](const po::option& option) {
        return option.string_key == "help";
    };
    if (std::any_of(given.begin(), given.end(), is_help)) {
        std::cout << fmt::format("Usage: hcasim {}{}{} [OPTIONS]\n\n{}.\n\n{}\n", command.name,
                                 command.subject.empty() ? "" : " ", command.subject,
                                 command.summary, command.details)
                  << options;
        return std::nullopt;
    }
    Collector collector(command);
    for (const po::option& option : given) {
        collector.take(option);
    }
    return collector.finish();
}

}  // namespace hcasim::cli
