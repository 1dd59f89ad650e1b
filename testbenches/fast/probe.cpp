#include "testbenches/fast/probe.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "host_if/payload.h"
#include "testbenches/cluster.h"

namespace hcasim::bench {
namespace {

using host::PayloadSpace;

/// The run's adapters and links, on one switch.
Config probe_config(Config config) {
    fabric::Parameters fabric;
    fabric.topology = "star:2";
    fabric.routing = config.fabric.routing;
    fabric.switch_profile = config.fabric.switch_profile;
    fabric.switch_latency = config.fabric.switch_latency;
    fabric.switches = config.fabric.switches;
    config.fabric = fabric;
    config.policy.pkey = host::QpPolicy{}.pkey;
    config.explain = false;
    return config;
}

class Prober : Pinned {
public:
    explicit Prober(const Config& config)
        : m_config(config),
          m_cluster(config, 2),
          m_sides{Side(m_cluster.driver(0)), Side(m_cluster.driver(1))} {}

    std::optional<AdapterProbe> run() {
        host::Task<> task = measure();
        task.start();
        m_cluster.kernel().run();
        return task.done() && !m_has_failed ? std::optional(m_probe) : std::nullopt;
    }

private:
    static constexpr std::uint32_t kQps = 4;
    static constexpr std::uint32_t kInlineBytes = 32;

    struct Side : Pinned {
        explicit Side(host::Driver& own) : driver(own), payload(own, false) {}

        host::Driver& driver;
        PayloadSpace payload;
        host::CompletionQueue* cq = nullptr;
        std::array<host::QueuePair*, kQps> qps{};
        /// For inline data.
        host::MemoryRegion scratch;
    };

    double now() { return m_cluster.calendar().now().in_ns(); }

    host::Task<> open(std::uint32_t number) {
        Side& side = m_sides[number];
        co_await side.driver.open();
        const host::ProtectionDomain pd = co_await side.driver.alloc_pd();
        co_await side.payload.open(pd);
        side.scratch = co_await side.driver.register_region(
            pd, side.driver.memory().allocate(kInlineBytes), kInlineBytes);
        side.cq = co_await side.driver.create_cq(64);
        for (std::uint32_t index = 0; index < kQps; ++index) {
            const host::QpInit init{.pd = pd,
                                    .send_cq = side.cq,
                                    .receive_cq = side.cq,
                                    .number = HCA_FIRST_QP + index,
                                    .max_inline = kInlineBytes};
            side.qps[index] = co_await side.driver.create_qp(init);
            const host::QpAttributes attributes{1 - number, init.number, m_config.policy};
            co_await side.driver.connect(side.qps[index], attributes);
        }
    }

    host::Task<> measure() {
        // Both are long enough to fill every pipeline, so their difference shows the rate alone.
        constexpr std::uint32_t kShort = 1 << 20;
        constexpr std::uint32_t kLong = 5 << 20;
        co_await open(0);
        co_await open(1);
        m_sides[1].driver.memory().watch(PayloadSpace::kLanding, PayloadSpace::kAreaBytes,
                                         host::Memory::Watcher::to<&Prober::on_landing>(this));
        fabric::FlowAdapter& adapter = m_probe.adapter;
        co_await stream(kShort, kQps, 2);
        for (const auto& [rate, qps, sides] : {std::tuple{&adapter.one_way_rate, kQps, 1U},
                                               std::tuple{&adapter.two_way_rate, kQps, 2U},
                                               std::tuple{&m_probe.rate_of_one, 1U, 1U}}) {
            const double first = co_await stream(kShort, qps, sides);
            const double second = co_await stream(kLong, qps, sides);
            *rate = (kLong - kShort) / (second - first);
        }
        const fabric::Plan& plan = m_cluster.plan();
        m_path = (plan.cable_plan(0, 0).latency * 2 + plan.latency_of(0)).in_ns();
        co_await send(kInlineBytes, true);
        m_probe.of_inline = co_await send(kInlineBytes, true);
        for (std::size_t index = 0; index < AdapterProbe::kSizes.size(); ++index) {
            m_probe.by_size[index] = co_await send(AdapterProbe::kSizes[index], false);
        }
        const hca::CoreParameters& core = m_config.hca.core;
        adapter.turn = core.burst * m_config.hca.link.mtu;
        adapter.acknowledged = core.ack_interval * m_config.hca.link.mtu;
        adapter.round_trip = m_probe.by_size.back().acknowledged - m_probe.of_inline.received;
        adapter.least_latency = m_probe.by_size.back().landed + m_path;
    }

    static void write(Side& side, std::uint32_t qp, hca_send_opcode opcode, std::uint32_t bytes) {
        const hca_sge source{PayloadSpace::kSource, bytes, side.payload.key()};
        side.qps[qp]->post_send({.opcode = opcode,
                                 .list = {&source, bytes > 0 ? 1U : 0U},
                                 .remote_address = PayloadSpace::kLanding,
                                 .rkey = side.payload.key()});
    }

    /// Gives the time at which the CQE came.
    host::Task<double> complete(Side& side) {
        const hca_cqe cqe = co_await side.cq->next();
        m_has_failed = m_has_failed || cqe.status != HCA_WC_SUCCESS;
        co_return now();
    }

    /// Gives the time that it takes for each of `sides` to write `bytes`, shared among `qps`.
    host::Task<double> stream(std::uint32_t bytes, std::uint32_t qps, std::uint32_t sides) {
        co_await m_sides[0].driver.cpu().sleep(Time::us(10));
        const double start = now();
        for (std::uint32_t write_number = 0; write_number < qps * sides; ++write_number) {
            write(m_sides[write_number / qps], write_number % qps, HCA_WR_WRITE, bytes / qps);
        }
        for (std::uint32_t write_number = 0; write_number < qps * sides; ++write_number) {
            co_await complete(m_sides[write_number / qps]);
        }
        co_return now() - start;
    }

    host::Task<Latencies> send(std::uint32_t bytes, bool is_inline) {
        auto& [sender, receiver] = m_sides;
        const hca_sge target{receiver.scratch.address, kInlineBytes, receiver.scratch.key};
        receiver.qps[0]->post_receive(0, {&target, 1});
        co_await sender.driver.cpu().sleep(Time::us(10));
        m_landings.clear();
        if (is_inline) {
            const hca_sge source{sender.scratch.address, bytes};
            sender.qps[0]->post_send(
                {.flags = HCA_SEND_SIGNALLED | HCA_SEND_INLINE, .list = {&source, 1}});
        } else {
            write(sender, 0, HCA_WR_WRITE_WITH_IMMEDIATE, bytes);
        }
        const double posted = sender.driver.cpu().now().in_ns();
        const double sent = posted + bytes / m_probe.adapter.one_way_rate;
        const double received = co_await complete(receiver);
        const double acknowledged = co_await complete(sender);
        m_landings.resize(std::max<std::size_t>(m_landings.size(), 1), received);
        co_return Latencies{m_landings.front() - posted - m_path, m_landings.back() - sent - m_path,
                            received - sent - m_path, acknowledged - sent - 2 * m_path};
    }

    void on_landing(std::uint64_t /*address*/, std::uint32_t /*length*/) {
        m_landings.push_back(now());
    }

    const Config& m_config;
    Cluster m_cluster;
    std::array<Side, 2> m_sides;
    AdapterProbe m_probe;
    /// The latency of the two cables and the switch.
    double m_path = 0;
    std::vector<double> m_landings;
    bool m_has_failed = false;
};

}  // namespace

std::optional<AdapterProbe> AdapterProbe::run(const Config& config) {
    using Answer = std::optional<AdapterProbe>;
    void* shared =
        mmap(nullptr, sizeof(Answer), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return std::nullopt;
    }
    auto* answer = new (shared) Answer;
    const pid_t child = fork();
    if (child == 0) {
        try {
            const Config own = probe_config(config);
            *answer = Prober(own).run();
        } catch (const std::exception&) {
            // The run itself will meet the same fault, and report it.
        }
        _exit(0);
    }
    while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
    const Answer result = *answer;
    munmap(shared, sizeof(Answer));
    return result;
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
