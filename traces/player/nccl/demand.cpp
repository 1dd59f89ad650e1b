#include "traces/player/nccl/demand.h"

namespace hcasim::traces::nccl {
namespace {

double bytes_per_ns(Rate rate) {
    return static_cast<double>(rate.bits_per_second()) / 8e9;
}

/// The bytes on the wire of the steps that `counts` picks. Only the last loop differs.
template <class Predicate>
double bytes_of_steps(const Routine& routine, Predicate counts) {
    const auto bytes_of_loop = [&](std::uint64_t loop) {
        std::uint64_t bytes = 0;
        for (std::uint32_t number = 0; number < routine.steps; ++number) {
            const Step step = routine.step(loop, number);
            bytes += counts(step) ? step.extent.total() : 0;
        }
        return static_cast<double>(Line::of(routine.format.protocol).wire_bytes(bytes));
    };
    return bytes_of_loop(routine.loops - 1) +
           static_cast<double>(routine.loops - 1) * bytes_of_loop(0);
}

class DemandCounter {
public:
    DemandCounter(const Runtime& runtime, const Plan& plan)
        : m_runtime(runtime), m_planner(runtime.planner), m_plan(plan) {}

    std::optional<std::vector<LinkUse>> count() {
        const Options& options = m_planner.system().options;
        double longest_ns = 0;
        for (const std::uint32_t rank : m_plan.layout().members.ranks) {
            std::map<std::uint32_t, double> copied;
            for (const Routine& routine : m_plan.routines(rank)) {
                add_ports(rank, routine, true);
                add_ports(rank, routine, false);
                double& bytes = copied[routine.channel];
                bytes += bytes_of_steps(routine, [](const Step& /*step*/) { return true; });
                longest_ns = std::max(longest_ns, bytes / bytes_per_ns(options.channel_rate));
            }
        }
        for (const auto& [link, ns] : m_busy_ns) {
            longest_ns = std::max(longest_ns, ns);
        }
        std::vector<LinkUse> uses;
        uses.reserve(m_busy_ns.size());
        for (const auto& [link, ns] : m_busy_ns) {
            uses.push_back({link, ns / (longest_ns + options.launch.in_ns() + 1)});
        }
        return m_knows_paths ? std::optional(uses) : std::nullopt;
    }

private:
    /// Scale-up links have the even numbers, and the fabric's the odd ones.
    void add_ports(std::uint32_t rank, const Routine& routine, bool is_outward) {
        const ServerOptions& server = m_runtime.scale_up.options();
        const std::vector<Route> routes = m_planner.routes_of(m_plan, rank, routine, is_outward);
        for (std::size_t port = 0; port < routes.size(); ++port) {
            const double bytes = bytes_of_steps(routine, [=](const Step& step) {
                return is_outward ? step.sends_to(port) : step.receives_from(port);
            });
            for (const Load& load : routes[port].loads) {
                m_busy_ns[4 * m_planner.host_of(load.rank) + (load.is_outward ? 2 : 0)] +=
                    bytes * load.share / (bytes_per_ns(server.rate) * server.efficiency);
            }
            if (is_outward && routes[port].is_far) {
                add_connection(m_planner.connections().at(routes[port].id).sender, bytes);
            }
        }
    }

    void add_connection(EndPlace sender, double bytes) {
        const std::uint32_t qps = m_runtime.rules.qps();
        for (std::uint32_t qp = 0; qp < qps; ++qp) {
            const std::vector<Hardware::Link> path = m_runtime.ledger->hardware().path_of(
                m_planner.host_of(sender.proxy), m_planner.qp_number(sender.index, qp));
            m_knows_paths = m_knows_paths && !path.empty();
            for (const Hardware::Link link : path) {
                m_busy_ns[2 * link.number + 1] += bytes / qps / link.bytes_per_ns;
            }
        }
    }

    const Runtime& m_runtime;
    const Planner& m_planner;
    const Plan& m_plan;
    std::map<std::uint32_t, double> m_busy_ns;
    bool m_knows_paths = true;
};

}  // namespace

std::optional<std::vector<LinkUse>> demand_of(const Runtime& runtime, const Plan& plan) {
    return DemandCounter(runtime, plan).count();
}

/// A sender is done once its data is in its buffers.
bool needs_all_members(const Plan& plan) {
    if (plan.collective() != Collective::sendrecv) {
        return !has_root(plan.collective());
    }
    return plan.is_message() &&
           std::ranges::any_of(plan.routines(plan.root()), [](const Routine& routine) {
               return routine.length() > routine.format.window;
           });
}

}  // namespace hcasim::traces::nccl
