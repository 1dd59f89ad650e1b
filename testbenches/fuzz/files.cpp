// The targets whose input is a file.

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fabric/plan/headroom_table.h"
#include "fabric/plan/partitions.h"
#include "fabric/routing/table_file.h"
#include "fabric/topology/load.h"
#include "models/wire/capture_summary.h"
#include "testbenches/config/opensm_conf.h"
#include "testbenches/fuzz/targets.h"
#include "testbenches/workloads/script/parser.h"
#include "traces/options/placement.h"
#include "traces/options/size_distribution.h"
#include "traces/readers/trace.h"
#include "traces/writers/writers.h"

namespace hcasim::fuzz {
namespace {

/// Gives a path, which holds these bytes until the next call.
std::string as_file(std::string_view bytes) {
    static const int kFile = memfd_create("input", MFD_CLOEXEC);
    invariant(ftruncate(kFile, 0) == 0 &&
                  pwrite(kFile, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
              "the input is saved");
    return fmt::format("/proc/self/fd/{}", kFile);
}

}  // namespace

void trace(std::string_view input) {
    const std::string path = as_file(input);
    unless_refused([&] {
        const bool says_ranks = traces::inspect_trace(path, {}).ranks != 0;
        const traces::TraceOptions options{.ranks = says_ranks ? std::nullopt : std::optional(4U)};
        traces::write_native(traces::without_flows(traces::load_trace(path, options)),
                             [](std::string_view /*text*/) {});
    });
}

void topology(std::string_view input) {
    constexpr std::size_t kMostCablesRouted = 256;
    unless_refused([&] {
        bench::Config config;
        config.fabric.topology = as_file(input);
        if (fabric::read_topology(config.fabric.topology).cables.size() <= kMostCablesRouted) {
            config.for_run(wire::Network::infiniband).plan().routes();
        }
    });
}

void tables(std::string_view input) {
    static const fabric::Topology kTopology =
        fabric::read_topology(HCASIM_SEEDS "/topology/ibnetdiscover.txt");
    const std::string path = as_file(input);
    unless_refused([&] { fabric::read_tables(path, kTopology); });
    unless_refused([&] { fabric::read_partitions(path, kTopology, 0); });
    unless_refused([&] { fabric::HeadroomTable(path).row_for(parse_rate("400G"), 30); });
    unless_refused([&] { traces::SizeDistribution::read(path).at(0.5); });
    unless_refused([&] { traces::place_ranks(2, path, {{0, 0, 1, 1}}, 1); });
}

void settings(std::string_view input) {
    static const bench::Config kDefaults;
    const std::string path = as_file(input);
    for (const auto read : {bench::read_settings, bench::read_opensm_settings}) {
        unless_refused([&] {
            const std::vector<bench::Setting> found = read(path);
            if (!found.empty()) {
                const bench::Config config = bench::make_config(found);
                config.for_run(config.nets.front());
            }
        });
    }
    unless_refused([&] { bench::script::load_script(path, kDefaults); });
}

void capture(std::string_view input) {
    unless_refused([&] { wire::summarise_capture(as_file(input)); });
}

}  // namespace hcasim::fuzz
