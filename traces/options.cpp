#include "traces/options.h"

#include "models/base/parameters.h"
#include "traces/graph.h"

namespace hcasim::traces {

void TraceOptions::declare(ParameterTable& table) {
    table.add("workload.ranks", ranks, {1, kMaxRanks}, "Ranks, one to a host. auto is the trace's");
    table.add("workload.iterations", iterations, {1, 100'000'000},
              "Training steps or collectives to run (auto is 1), or perf's messages for each QP");
    table.add("trace.model_parallel", model_parallel, {1, kMaxRanks},
              "Ranks in a model-parallel group, for a layer table that does not say");
    table.add("trace.start_unit", start_unit, {Time::ps(1), Time::seconds(1)},
              "The unit of a connection matrix's start times. Older htsim files use 1us");
}

void PlayerOptions::declare(ParameterTable& table) {
    table.add_choice("player.transport", transport, {"rc", "tcp"},
                     "RDMA, or the kernel's TCP on Ethernet");
    table.add("player.eager_limit", eager_limit, {Bytes{0}, Bytes::mib(64)},
              "Messages up to this size go as one SEND, and longer ones by rendezvous");
    table.add("player.slice", slice, {Bytes::kib(8), Bytes::gib(1)},
              "The pieces in which broadcast and reduce are pipelined");
    table.add("player.send_depth", send_depth, {1, 4096}, "WQEs in each send queue");
    table.add("player.receive_depth", receive_depth, {1, 65536},
              "Buffers in each host's shared receive queue");
    table.add(
        "player.trigger_delay", trigger_delay, {Time{}, Time::seconds(1)},
        "From a trigger firing until its flows start. auto, and the least, is a cable's latency");
}

}  // namespace hcasim::traces
