#include "traces/libraries/mpi/options.h"

#include "models/base/parameters.h"

namespace hcasim::traces {

const std::vector<std::string>& algorithm_names() {
    static const std::vector<std::string> kNames{
        "auto", "ring", "tree", "halving-doubling", "direct", "hierarchical"};
    return kNames;
}

void CollectiveOptions::declare(ParameterTable& table) {
    table.add_choice("collective.algorithm", algorithm, algorithm_names(),
                     "auto takes a tree where latency counts, and otherwise a ring");
    table.add("collective.channels", channels, {1, 64},
              "Rings or trees that share a large collective. auto is one for each rail that it "
              "can use");
    table.add("collective.chunk", chunk, {Bytes::kib(1), Bytes::gib(1)},
              "The longest message for one member's share, which pipelines a ring. auto is all of "
              "it");
    table.add("collective.slice", slice, {Bytes::kib(1), Bytes::gib(1)},
              "The longest piece in which a chain or a tree is pipelined");
    table.add("collective.launch", launch, {Time{}, Time::seconds(1)},
              "From a rank's call until its first message, as for starting a GPU's kernel");
    table.add("collective.reduction_rate", reduction_rate, {Rate::mbps(100), Rate::gbps(100'000)},
              "At which a rank adds what it receives to its own. auto takes no time");
    table.add("collective.prefers_hierarchy", prefers_hierarchy,
              "Across servers, auto takes hierarchical in place of the ring");
    table.add("collective.hop_estimate", hop_estimate, {Time{}, Time::seconds(1)},
              "What auto expects a message to take. It affects only the choice");
}

}  // namespace hcasim::traces
