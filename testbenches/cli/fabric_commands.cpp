// The commands that look at a fabric without simulating it.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "fabric/plan/export.h"
#include "fabric/routing/table_file.h"
#include "models/base/text.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/output/fabric_description.h"
#include "testbenches/cli/output/output_file.h"
#include "testbenches/cli/output/text_report.h"
#include "testbenches/results/result.h"

namespace hcasim::cli {
namespace {

bench::Config with_a_topology(const bench::Config& given, wire::Network net) {
    bench::Config config = given.for_run(net);
    if (config.fabric.topology.empty() && !config.trace.ranks && !config.islands.is_mixed) {
        config.fabric.topology = "pair";
    }
    config.settle_topology(config.trace.ranks.value_or(2));
    return config;
}

nlohmann::ordered_json check_one(const bench::Config& config) {
    const fabric::Plan plan = config.plan();
    const std::uint32_t all_hosts = config.trace.ranks.value_or(plan.topology.adapter_count());
    const std::uint32_t hosts = config.end_ports(all_hosts);
    if (hosts > plan.topology.adapter_count()) {
        plan.check_hosts(hosts);
    }
    config.overrides.check_hosts(all_hosts);
    const std::vector<fabric::Finding> findings = fabric::check(plan, config.usage(hosts), true);
    nlohmann::ordered_json json{
        {"format_version", bench::kResultFormatVersion},
        {"status", std::ranges::any_of(findings, &fabric::Finding::is_error) ? "failed" : "ok"},
        {"net", bench::to_string(config.nets.front())},
        {"findings", bench::to_json(findings)},
        {"topology", describe_topology(plan.topology)},
        {"routes", describe_routes(fabric::Graph(plan.topology, plan.up), plan.routes())}};
    if (plan.is_ethernet()) {
        json["headroom"] = describe_headroom(plan);
    }
    return json;
}

std::string check_report(const nlohmann::ordered_json& run, const std::string& spec) {
    const nlohmann::ordered_json& topology = run["topology"];
    std::string text = fmt::format("{} on {}: {} hosts, {} switches, {} cables\n\n{}\n", spec,
                                   run["net"].get<std::string>(), topology["hosts"].dump(),
                                   topology["switches"].dump(), topology["links"].dump(),
                                   route_table(run["routes"]));
    if (run.contains("headroom") && !run["headroom"].empty()) {
        text += headroom_table(run["headroom"]) + "\n";
    }
    for (const auto& finding : run["findings"]) {
        text += fmt::format("{}: {}\n", finding["severity"] == "error" ? "Error" : "Warning",
                            finding_text(finding));
    }
    return run["findings"].empty() ? text + "Nothing was found wrong.\n" : text;
}

}  // namespace

int check(const Arguments& arguments) {
    if (arguments.json_path) {
        OutputFile::check(*arguments.json_path, arguments.inputs);
    }
    std::vector<nlohmann::ordered_json> runs;
    std::vector<std::string> reports;
    int status = kSuccess;
    for (const wire::Network net : arguments.config.nets) {
        const bench::Config config = with_a_topology(arguments.config, net);
        for (const bench::Config* island : config.all_islands()) {
            reports.push_back(
                check_report(runs.emplace_back(check_one(*island)), island->fabric.topology));
            status = runs.back()["status"] == "ok" ? status : kRunFailed;
        }
    }
    if (arguments.json_path != "-") {
        write_whole("-", fmt::format("{}", fmt::join(reports, "\n")));
    }
    if (arguments.json_path) {
        const nlohmann::ordered_json all{{"format_version", bench::kResultFormatVersion},
                                         {"runs", runs}};
        write_whole(*arguments.json_path, (runs.size() == 1 ? runs.front() : all).dump(2) + "\n");
    }
    return status;
}

int export_fabric(const Arguments& arguments) {
    const std::vector<std::string> formats{"ibnetdiscover", "graphviz", "tables"};
    const std::string& format = formats[choose(arguments.subject, formats)];
    const bench::Config config = with_a_topology(arguments.config, arguments.config.nets.front());
    const fabric::Plan plan = config.plan();
    if (format == "tables") {
        write_whole("-", fabric::tables_as_text(plan.topology, plan.routes()));
    } else {
        write_whole(
            "-", format == "graphviz" ? fabric::as_graphviz(plan) : fabric::as_ibnetdiscover(plan));
    }
    return kSuccess;
}

}  // namespace hcasim::cli
