#include "models/hca/parameters.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/parameters.h"
#include "models/transport/attributes.h"

namespace hcasim::hca {
namespace {

void declare_stage(ParameterTable& table, const std::string& name, StageCycles& stage,
                   const std::string& items) {
    const std::string prefix = "nic." + name;
    table.add(prefix + ".latency", stage.latency, {0, 1'000'000},
              "Cycles that " + items + " take to pass this stage");
    table.add(prefix + ".interval", stage.interval, {1, 1'000'000}, "Least cycles between two");
    table.add(prefix + ".depth", stage.depth, {1, 65536}, "How many the stage holds");
}

}  // namespace

void CoreParameters::declare(ParameterTable& table) {
    table.add("nic.cycle", cycle, {Time::ps(1), Time::us(1)}, "Period of the core clock");
    table.add("nic.datapath_bits", datapath_bits, {8, 65536},
              "What the bus between the buffers and the cable moves in a cycle, each way");
    table.add("nic.datapath_gap", datapath_gap, {0, 1000},
              "Cycles for which that bus is idle between two packets");
    table.add("nic.pipelines", pipelines, {1, 256},
              "Copies of the two transport stages, among which the QPs are shared out");
    table.add_choice("nic.port_mode", port_mode, {"spray", "bond", "per-qp"},
                     "With several ports: spray sends each packet by the least loaded, bond hashes "
                     "each QP to one, and per-qp gives a peer's QPs one each in turn");
    table.add_choice("nic.arbiter", arbitration, {"round-robin", "weighted", "priority"},
                     "How the QPs of a lane share it");
    table.add("nic.burst", burst, {1, 1024}, "Packets that a QP may send in one turn");
    table.add("nic.burst_messages", burst_messages, {1, 1024},
              "Messages that a QP may finish in one turn");
    table.add("nic.wqe_prefetch", wqe_prefetch, {1, 4096},
              "WQEs of one queue that are fetched ahead of their use");
    table.add("nic.wqe_fetches", wqe_fetches, {1, 4096}, "Reads of WQEs in flight at once");
    table.add("nic.packet_fetches", packet_fetches, {1, 65536},
              "Packets whose payload is being read at once");
    table.add("nic.ack_slots", ack_slots, {0, 4096},
              "ACKs of one lane that may wait at the port, ahead of data");
    table.add(
        "nic.reorder_packets", reorder_packets, {0, 1 << 20},
        "Selective recovery: early packets, other than plain writes, that can wait for their turn");
    table.add("nic.reorder_buffer", reorder_buffer, {Bytes{0}, Bytes::gib(1)},
              "The bytes that they can take. auto is enough for that many full packets");
    table.add("nic.transmit_buffer", transmit_buffer, {Bytes{256}, Bytes::mib(256)},
              "For each lane of a port: packets between the scheduler and the cable");
    table.add("nic.receive_buffer", receive_buffer, {Bytes{256}, Bytes::mib(256)},
              "For each lane of a port: packets between the cable and PCIe. With PFC, the pause "
              "threshold");
    table.add("nic.command_time", command_time, {Time{}, Time::seconds(1)},
              "Time to carry out a command");
    table.add("nic.atomic_time", atomic_time, {Time{}, Time::ms(1)},
              "How long an atomic holds the receive stage after its read, to write its result");
    table.add(
        "nic.read_cycles", read_cycles, {0, 1'000'000},
        "Further cycles for which a read request holds the receive stage, to queue its response");
    table.add("nic.cqe_data", cqe_data, {Bytes{0}, Bytes{HCA_CQE_DATA_BYTES}},
              "A send of up to this size arrives inside its CQE, if its QP is connected and has "
              "no shared receive queue");
    table.add("nic.context_fetches", context_fetches, {1, 4096},
              "Cache misses whose reads are in flight at once");
    table.add("nic.fill_cycles", fill_cycles, {0, 1'000'000},
              "Least cycles between two misses being filled, once their reads are back");
    table.add("nic.miss_queue", miss_queue, {1, 4096},
              "Turns, or pieces of payload, that wait for misses before their stage stalls");
    table.add("nic.wqe_cache", wqe_cache, {0, 1 << 24},
              "WQEs of reads and atomics that stay on the chip until they complete. 0 is all");
    qp_cache.declare(table, "nic.qp_cache", "QP contexts");
    key_cache.declare(table, "nic.key_cache", "Memory keys");
    translation_cache.declare(table, "nic.translation_cache", "Lines of eight page translations");
    declare_stage(table, "doorbell", doorbell, "register writes");
    declare_stage(table, "scheduler", scheduler, "send doorbells");
    declare_stage(table, "wqe_fetch", wqe_fetch, "grants");
    declare_stage(table, "transmit", transmit, "grants");
    declare_stage(table, "dma_read", dma_read, "payload reads");
    declare_stage(table, "port", port, "outgoing packets");
    declare_stage(table, "receive", receive, "incoming packets");
    declare_stage(table, "dma_write", dma_write, "payload writes");
    declare_stage(table, "completion", completion, "CQEs");
    table.add("transport.timeout_jitter", timeout_jitter, {0, 3},
              "An ACK timer expires late by a random share of its timeout, up to this");
    table.add("transport.ack_interval", ack_interval, {1, wire::Psn::kHalf},
              "Within a message, one packet in this many asks for an ACK");
    table.add("transport.reorder_tolerance", reorder_tolerance, {0, 1000},
              "Selective recovery: later packets that may overtake one before it counts as lost");
    table.add(
        "transport.selective_window", selective_window,
        {transport::kLeastSelectiveWindow, transport::kMostSelectiveWindow, true},
        "Selective recovery and Ultra Ethernet: packets that a QP keeps track of. auto covers "
        "the longest round trip twice");
    table.add("transport.window", window, {1, wire::Psn::kHalf},
              "Unacknowledged packets at which a QP stops sending");
}

void Parameters::declare(ParameterTable& table) {
    link.declare(table);
    pcie.declare(table);
    core.declare(table);
    functions.declare(table);
    faults.declare(table);
    congestion.declare(table);
    cpu.declare(table);
}

void Parameters::validate() const {
    link.validate();
    pcie.validate();
    faults.validate();
    functions.validate();
    congestion.validate(link.framing.network);
    link.check_buffer("nic.receive_buffer", core.receive_buffer);
    if (const std::uint32_t most = kMostOutlets / outlets_of_a_line(core.ports);
        functions.lines() > most) {
        throw InputError(
            fmt::format("nic.functions: with {} ports, at most {} can have shares or rate limits",
                        core.ports, most));
    }
    if (core.datapath_bits % 8 != 0) {
        throw InputError(fmt::format("nic.datapath_bits: {} is not a whole number of bytes",
                                     core.datapath_bits));
    }
    if (core.transmit_buffer.count() < grant_bytes()) {
        throw InputError(fmt::format(
            "nic.transmit_buffer: {} cannot hold nic.burst = {} full packets, which take {} bytes",
            to_string(core.transmit_buffer), core.burst, grant_bytes()));
    }
}

}  // namespace hcasim::hca
