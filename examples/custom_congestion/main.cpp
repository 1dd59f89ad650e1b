// A testbench with a congestion control of its own, which it tries on an incast.

#include <algorithm>
#include <cmath>
#include <iostream>

#include "models/congestion/reaction.h"
#include "testbenches/fitting.h"
#include "testbenches/simulation.h"
#include "testbenches/trace_workload.h"
#include "traces/patterns.h"

namespace {

using namespace hcasim;

/// A window that grows by a packet each round trip, and shrinks while the delay is above a target.
class DelayTarget final : public congestion::Reaction {
public:
    void on_acknowledgement(Time now, const congestion::Feedback& feedback) override {
        if (now - feedback.round_trip < m_last_change) {
            return;
        }
        m_last_change = now;
        const double ratio = kTarget.in_ns() / feedback.round_trip.in_ns();
        m_window = ratio >= 1 ? m_window + kPacketBytes : m_window * std::max(ratio, 0.5);
    }

    std::optional<Rate> rate() const override { return std::nullopt; }
    std::optional<Bytes> window() const override { return Bytes(std::llround(m_window)); }

private:
    static constexpr Time kTarget = Time::us(20);
    static constexpr double kPacketBytes = 4096;

    double m_window = 64 * kPacketBytes;
    Time m_last_change;
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
    bench::Config given;
    given.hca.core.ack_interval = 4;
    given.hca.congestion.own = {{.round_trips = true}, [](Rate /*line_rate*/) {
                                    return std::make_unique<DelayTarget>();
                                }};
    bench::Config config = given.for_run(wire::Network::roce_v2);
    bench::TraceWorkload incast(traces::incast(9, Bytes::mib(16)), config);
    bench::fit_fabric(config, incast);
    const bench::Result result = bench::Simulation(config, incast).run();

    const double gbps = 8 * static_cast<double>(result.bytes) / result.sim_time.in_ns();
    const std::uint64_t pauses = result.counters.fabric.link.tx_pause;
    std::cout << gbps << " Gb/s, with " << pauses << " pauses\n";
    return gbps > 380 && pauses == 0 ? 0 : 1;
}

int main(int argc, char** argv) {
    return kernel::run_sc_main(argc, argv);
}
