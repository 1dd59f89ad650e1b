#include "testbenches/fast/probe.h"

#include "testbenches/fast/rig.h"
#include "testbenches/fast/spread_trial.h"

namespace hcasim::bench {
namespace {

/// Two adapters on one switch.
class AdapterTrial : Pinned {
public:
    AdapterTrial(const Config& config, AdapterProbe& probe)
        : m_config(config), m_probe(probe), m_rig(config, "star:2", 2) {
        const fabric::Plan& plan = m_rig.cluster().plan();
        m_path = (plan.cable_plan(0, 0).latency * 2 + plan.latency_of(0)).in_ns();
    }

    void run() { m_rig.run(measure()); }

private:
    host::Task<> measure() {
        co_await m_rig.open([](std::uint32_t host, std::uint32_t /*qp*/) { return 1 - host; });
        m_rig.side(1).driver.memory().watch(
            host::PayloadSpace::kLanding, host::PayloadSpace::kAreaBytes,
            host::Memory::Watcher::to<&AdapterTrial::on_landing>(this));
        fabric::FlowAdapter& adapter = m_probe.adapter;
        // The first use of anything misses the caches.
        co_await rate(2, Rig::kQps);
        adapter.one_way_rate = co_await rate(1, Rig::kQps);
        adapter.two_way_rate = co_await rate(2, Rig::kQps);
        m_probe.rate_of_one = co_await rate(1, 1);
        co_await send(Rig::kInlineBytes, true);
        m_probe.of_inline = co_await send(Rig::kInlineBytes, true);
        for (std::size_t index = 0; index < AdapterProbe::kSizes.size(); ++index) {
            m_probe.by_size[index] = co_await send(AdapterProbe::kSizes[index], false);
        }
        const hca::CoreParameters& core = m_config.hca.core;
        adapter.turn = core.burst * m_config.hca.link.mtu;
        adapter.acknowledged = core.ack_interval * m_config.hca.link.mtu;
        adapter.round_trip = m_probe.by_size.back().acknowledged - m_probe.of_inline.received;
        const double fetch = m_probe.by_size.back().first_landed - m_probe.of_inline.received;
        adapter.lead = std::max(core.transmit_buffer.count32() / adapter.one_way_rate - fetch, 0.0);
        adapter.least_latency = m_probe.by_size.back().landed + m_path;
    }

    /// Both lengths fill every pipeline, so their difference shows the rate alone.
    host::Task<double> rate(std::uint32_t hosts, std::uint32_t qps) {
        constexpr std::uint32_t kShort = 1 << 20;
        constexpr std::uint32_t kLong = 5 << 20;
        const double first = co_await m_rig.stream(hosts, qps, kShort);
        const double second = co_await m_rig.stream(hosts, qps, kLong);
        co_return (kLong - kShort) / (second - first);
    }

    host::Task<Latencies> send(std::uint32_t bytes, bool is_inline) {
        Rig::Side& sender = m_rig.side(0);
        const Rig::Side& receiver = m_rig.side(1);
        const hca_sge target{receiver.scratch.address, Rig::kInlineBytes, receiver.scratch.key};
        receiver.qps[1]->post_receive(0, {&target, 1});
        co_await sender.driver.cpu().sleep(Time::us(10));
        m_landings.clear();
        if (is_inline) {
            const hca_sge source{sender.scratch.address, bytes};
            sender.qps[0]->post_send(
                {.flags = HCA_SEND_SIGNALLED | HCA_SEND_INLINE, .list = {&source, 1}});
        } else {
            m_rig.write(0, 0, HCA_WR_WRITE_WITH_IMMEDIATE, bytes);
        }
        const double posted = sender.driver.cpu().now().in_ns();
        const double sent = posted + bytes / m_probe.adapter.one_way_rate;
        const double received = co_await m_rig.complete(1);
        const double acknowledged = co_await m_rig.complete(0);
        m_landings.resize(std::max<std::size_t>(m_landings.size(), 1), received);
        co_return Latencies{m_landings.front() - posted - m_path, m_landings.back() - sent - m_path,
                            received - sent - m_path, acknowledged - sent - 2 * m_path};
    }

    void on_landing(std::uint64_t /*address*/, std::uint32_t /*length*/) {
        m_landings.push_back(m_rig.now());
    }

    const Config& m_config;
    AdapterProbe& m_probe;
    Rig m_rig;
    /// The latency of the two cables and the switch.
    double m_path = 0;
    std::vector<double> m_landings;
};

}  // namespace

std::optional<AdapterProbe> AdapterProbe::run(const Config& config, double bytes) {
    // A job that is not much longer than the trial might as well send packets.
    constexpr double kLeastTrials = 3;
    AdapterProbe probe;
    const std::span answer = std::as_writable_bytes(std::span(&probe, 1));
    if (!run_trial(answer, [&] { AdapterTrial(config, probe).run(); })) {
        return std::nullopt;
    }
    if (config.fabric.routing == fabric::Routing::fixed) {
        return probe;
    }
    const SpreadTrial spread(config, probe.adapter);
    probe.is_worth_it = bytes >= kLeastTrials * spread.bytes();
    const auto trial = [&] {
        probe.adapter.loss_in_spreading = spread.run();
    };
    const bool is_needed = probe.is_worth_it && spread.bytes() > 0;
    return !is_needed || run_trial(answer, trial) ? std::optional(probe) : std::nullopt;
}

Latencies AdapterProbe::latencies_of(std::uint32_t bytes, bool is_inline) const {
    if (is_inline || bytes >= kSizes.back()) {
        return is_inline ? of_inline : by_size.back();
    }
    const auto above = std::ranges::upper_bound(kSizes, bytes) - kSizes.begin();
    const double share =
        static_cast<double>(bytes - kSizes[above - 1]) / (kSizes[above] - kSizes[above - 1]);
    const auto between = [&](double Latencies::*field) {
        return std::lerp(by_size[above - 1].*field, by_size[above].*field, share);
    };
    return {between(&Latencies::first_landed), between(&Latencies::landed),
            between(&Latencies::received), between(&Latencies::acknowledged)};
}

}  // namespace hcasim::bench
