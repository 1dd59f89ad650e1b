#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/base/random.h"
#include "testbenches/config/config.h"

namespace hcasim::bench {

struct PerfMessage {
    hca_send_opcode opcode = HCA_WR_WRITE;
    std::uint32_t bytes = 0;
};

/// One of perftest's tests, with its defaults filled in.
struct PerfTest {
    hca_send_opcode opcode = HCA_WR_WRITE;
    bool measures_latency = false;
    PerfOptions options;
    /// A mix has only its largest.
    std::vector<std::uint32_t> sizes;
    std::uint32_t iterations = 0;
    std::uint32_t inline_size = 0;
    std::uint32_t rx_depth = 0;
    /// One request in this many is signalled.
    std::uint32_t moderation = 1;

    /// Throws InputError for an unknown name, or options that the test cannot run with.
    static PerfTest make(std::string_view name, const Config& config);
    static const std::vector<std::string>& names();

    /// The bytes that a receive buffer keeps free ahead of the message, for UD's GRH.
    std::uint32_t lead_bytes() const { return options.transport == HCA_UD ? wire::kGrhBytes : 0; }
    bool is_atomic() const { return hca_is_atomic(opcode); }
    bool is_one_sided_read() const { return opcode == HCA_WR_READ || is_atomic(); }
    /// Whether both sides send in turn, so that the latency is half a round trip.
    bool is_ping_pong() const { return measures_latency && !is_one_sided_read(); }
    bool both_post() const { return is_ping_pong() || options.bidirectional; }

    /// Whether any of its messages has this opcode.
    bool uses(hca_send_opcode wanted) const;
    /// The next message: one of `size`, or one from the mix.
    PerfMessage draw(Random& random, std::uint32_t size) const;
    /// The bytes of one message of each size, or of a mix's mean message.
    double bytes_of_all_sizes() const;

    bool takes_turns() const { return options.qp_choice == QpChoice::cycle; }
    std::uint32_t core_of(std::uint32_t qp) const { return qp % options.cores; }
    std::uint32_t qps_of(std::uint32_t core) const {
        return (options.qps - core + options.cores - 1) / options.cores;
    }
};

}  // namespace hcasim::bench
