#include "testbenches/fast/rig.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

namespace hcasim::bench {
namespace {

/// All that names a part of the run's own topology is left out.
Config rig_config(Config config, const std::string& topology) {
    fabric::Parameters fabric;
    fabric.topology = topology;
    fabric.routing = config.fabric.routing;
    fabric.adaptive_step = config.fabric.adaptive_step;
    fabric.uplink_rate = config.fabric.uplink_rate;
    fabric.switch_profile = config.fabric.switch_profile;
    fabric.switch_latency = config.fabric.switch_latency;
    fabric.switch_radix = config.fabric.switch_radix;
    fabric.switches = config.fabric.switches;
    fabric.seed = config.fabric.seed;
    config.fabric = fabric;
    config.policy.pkey = host::QpPolicy{}.pkey;
    config.explain = false;
    return config;
}

}  // namespace

Rig::Rig(const Config& config, const std::string& topology, std::uint32_t hosts)
    : m_config(rig_config(config, topology)), m_cluster(m_config, hosts) {
    for (std::uint32_t host = 0; host < hosts; ++host) {
        m_sides.emplace_back(m_cluster.driver(host));
    }
}

void Rig::run(host::Task<> task) {
    task.start();
    m_cluster.kernel().run();
    if (!task.done()) {
        throw SimulationError("a trial has stalled");
    }
}

host::Task<> Rig::open(Wiring wiring) {
    for (std::uint32_t host = 0; host < m_sides.size(); ++host) {
        Side& own = side(host);
        co_await own.driver.open();
        const host::ProtectionDomain pd = co_await own.driver.alloc_pd();
        co_await own.payload.open(pd);
        own.scratch = co_await own.driver.register_region(
            pd, own.driver.memory().allocate(kInlineBytes), kInlineBytes);
        own.cq = co_await own.driver.create_cq(4 * kQps);
        for (std::uint32_t qp = 0; qp < kQps; ++qp) {
            const host::QpInit init{.pd = pd,
                                    .send_cq = own.cq,
                                    .receive_cq = own.cq,
                                    .number = HCA_FIRST_QP + qp,
                                    .max_inline = kInlineBytes};
            own.qps[qp] = co_await own.driver.create_qp(init);
            const host::QpAttributes attributes{wiring(host, qp), HCA_FIRST_QP + (qp ^ 1),
                                                m_config.policy};
            co_await own.driver.connect(own.qps[qp], attributes);
        }
    }
}

void Rig::write(std::uint32_t host, std::uint32_t qp, hca_send_opcode opcode, std::uint32_t bytes) {
    Side& own = side(host);
    const hca_sge source{host::PayloadSpace::kSource, bytes, own.payload.key()};
    own.qps[qp]->post_send({.opcode = opcode,
                            .list = {&source, bytes > 0 ? 1U : 0U},
                            .remote_address = host::PayloadSpace::kLanding,
                            .rkey = own.payload.key()});
}

host::Task<double> Rig::complete(std::uint32_t host) {
    const hca_cqe cqe = co_await side(host).cq->next();
    if (cqe.status != HCA_WC_SUCCESS) {
        throw SimulationError("a trial has failed");
    }
    co_return now();
}

host::Task<double> Rig::stream(std::uint32_t hosts, std::uint32_t qps, std::uint32_t bytes) {
    co_await side(0).driver.cpu().sleep(Time::us(10));
    const double start = now();
    for (std::uint32_t number = 0; number < hosts * qps; ++number) {
        write(number / qps, number % qps, HCA_WR_WRITE, bytes / qps);
    }
    for (std::uint32_t number = 0; number < hosts * qps; ++number) {
        co_await complete(number / qps);
    }
    co_return now() - start;
}

bool run_trial(std::span<std::byte> answer, const std::function<void()>& trial) {
    void* pages =
        mmap(nullptr, answer.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        return false;
    }
    const std::span shared(static_cast<std::byte*>(pages), answer.size());
    const pid_t child = fork();
    if (child == 0) {
        try {
            trial();
        } catch (const std::exception&) {
            _exit(1);
        }
        std::ranges::copy(answer, shared.begin());
        _exit(0);
    }
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    std::ranges::copy(shared, answer.begin());
    munmap(pages, answer.size());
    return status == 0;
}

}  // namespace hcasim::bench
