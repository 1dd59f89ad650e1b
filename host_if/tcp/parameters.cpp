#include "host_if/tcp/parameters.h"

#include "models/base/parameters.h"

namespace hcasim::host::tcp {

void Parameters::declare(ParameterTable& table) {
    const Range<Time> costs{Time{}, Time::ms(1)};
    table.add_choice("tcp.cc", control, {"reno", "dctcp"}, "Only dctcp uses ECN");
    table.add("tcp.mss", mss, {Bytes{128}, Bytes{4064}},
              "The most data in a segment. auto, and the limit, is link.mtu less TCP's 32 bytes");
    table.add("tcp.window", window, {Bytes::kib(4), Bytes::gib(1)}, "The receive window");
    table.add("tcp.initial_window", initial_window, {1, 10'000}, "In segments");
    table.add("tcp.min_rto", min_rto, {Time::us(10), Time::ms(200)},
              "The least retransmission timeout");
    table.add("tcp.dscp", dscp, {0, 63}, "The DSCP of its packets");
    table.add("tcp.pcp", pcp, {0, 7}, "Their PCP");
    table.add(
        "tcp.cores", cores, {1, 15},
        "Cores among which a host's connections are spread, each with a queue of the adapter");
    table.add("tcp.receive_ring", receive_ring, {16, 16384}, "Buffers in each of those queues");
    table.add("tcp.offload", offload, {Bytes{0}, Bytes::kib(256)},
              "Bytes that pass through the stack as one, as with TSO and GRO");
    table.add("tcp.system_call", system_call, costs, "CPU time to send or receive a message");
    table.add("tcp.stack_time", stack_time, costs,
              "CPU time for each pass of data through the stack");
    table.add("tcp.ack_time", ack_time, costs, "CPU time to send or receive an ACK");
    table.add("tcp.copy_rate", copy_rate, {Rate::mbps(100), Rate::gbps(9600)},
              "Of a core's copies between the program and the kernel");
}

}  // namespace hcasim::host::tcp
