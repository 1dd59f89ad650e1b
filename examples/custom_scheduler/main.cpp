// A testbench with an arbiter of its own. It times a short write among long ones, first under the
// built-in round robin and then under LeastServed.

#include <iostream>

#include "least_served.h"
#include "testbenches/cluster.h"

namespace {

using namespace hcasim;

constexpr std::uint32_t kLongFlows = 16;
constexpr std::uint32_t kLongBytes = 4 << 20;
constexpr std::uint32_t kShortBytes = 256 << 10;

struct Node {
    host::Driver& driver;
    host::QpInit queues;
    host::MemoryRegion region;
};

host::Task<> open(Node& node) {
    host::Driver& driver = node.driver;
    co_await driver.open();
    node.queues.pd = co_await driver.alloc_pd();
    node.queues.send_cq = co_await driver.create_cq(64);
    node.queues.receive_cq = node.queues.send_cq;
    node.region =
        co_await driver.register_region(node.queues.pd, driver.memory().allocate(kLongBytes),
                                        kLongBytes, host::kAllAccess | HCA_ACCESS_TIMING_ONLY);
}

/// Returns the sender's end of a new connection.
host::Task<host::QueuePair*> connect(Node& sender, Node& receiver, std::uint32_t lane) {
    host::QueuePair* near = co_await sender.driver.create_qp(sender.queues);
    host::QueuePair* far = co_await receiver.driver.create_qp(receiver.queues);
    host::QpAttributes attributes;
    attributes.policy.service_level = lane;
    attributes.dest_address = receiver.driver.device().address;
    attributes.dest_qp = far->number();
    co_await sender.driver.connect(near, attributes);
    attributes.dest_address = sender.driver.device().address;
    attributes.dest_qp = near->number();
    co_await receiver.driver.connect(far, attributes);
    co_return near;
}

void post_write(host::QueuePair& qp, const Node& sender, const Node& receiver,
                std::uint32_t bytes) {
    const hca_sge buffer{sender.region.address, bytes, sender.region.key};
    const host::PostResult result = qp.post_send({.id = bytes,
                                                  .opcode = HCA_WR_WRITE,
                                                  .list = {&buffer, 1},
                                                  .remote_address = receiver.region.address,
                                                  .rkey = receiver.region.key});
    invariant(result == host::PostResult::ok, "the write is posted");
}

host::Task<Time> time_short_write(Node& sender, Node& receiver, std::uint32_t lane) {
    host::QueuePair* short_flow = co_await connect(sender, receiver, lane);
    std::vector<host::QueuePair*> long_flows(kLongFlows);
    for (host::QueuePair*& qp : long_flows) {
        qp = co_await connect(sender, receiver, lane);
    }
    for (host::QueuePair* qp : long_flows) {
        post_write(*qp, sender, receiver, kLongBytes);
    }
    host::Cpu& cpu = sender.driver.cpu();
    co_await cpu.sleep(Time::us(200));

    const Time start = cpu.now();
    post_write(*short_flow, sender, receiver, kShortBytes);
    Time taken;
    for (std::uint32_t done = 0; done < kLongFlows + 1; ++done) {
        const hca_cqe cqe = co_await sender.queues.send_cq->next();
        invariant(cqe.status == HCA_WC_SUCCESS, "every write succeeds");
        if (cqe.id == kShortBytes) {
            taken = cpu.now() - start;
        }
    }
    co_return taken;
}

struct Comparison {
    /// An adapter calls this when it first uses a lane. So each policy gets a lane of its own.
    std::unique_ptr<hca::Arbiter> make_arbiter() const {
        if (use_own) {
            return std::make_unique<example::LeastServed>();
        }
        return hca::make_arbiter(hca::Arbitration::round_robin);
    }

    host::Task<> run(bench::Cluster& cluster) {
        Node sender{cluster.driver(0)};
        Node receiver{cluster.driver(1)};
        co_await open(sender);
        co_await open(receiver);
        round_robin = co_await time_short_write(sender, receiver, 0);
        use_own = true;
        least_served = co_await time_short_write(sender, receiver, 1);
    }

    bool use_own = false;
    Time round_robin;
    Time least_served;
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
    Comparison comparison;
    bench::Config config;
    config.fabric.topology = "pair";
    config.hca.core.arbiter_factory = [&] {
        return comparison.make_arbiter();
    };
    bench::Cluster cluster(config.for_run(wire::Network::infiniband), 2);

    host::Task<> software = comparison.run(cluster);
    software.start();
    cluster.kernel().run();

    std::cout << "A short write among " << kLongFlows << " long ones takes\n"
              << "  round robin:  " << comparison.round_robin.in_us() << " us\n"
              << "  least served: " << comparison.least_served.in_us() << " us\n";
    const bool much_faster = comparison.least_served * 2 < comparison.round_robin;
    return software.done() && much_faster ? 0 : 1;
}

int main(int argc, char** argv) {
    return kernel::run_sc_main(argc, argv);
}
