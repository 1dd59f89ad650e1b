#include "testbenches/workloads/sharp.h"

#include "fabric/management/aggregation_manager.h"

namespace hcasim::bench {

bool has_sharp(const Config& config) {
    return config.nets.front() == wire::Network::infiniband && !config.islands.is_mixed;
}

void check_sharp(const traces::Job& job, const Config& config) {
    if (!job.nccl || job.nccl->connections().groups().empty()) {
        return;
    }
    const fabric::Plan plan = config.plan();
    if (config.hca.faults.loss > 0 || !config.hca.faults.rules.empty() || plan.is_dynamic()) {
        throw InputError(
            "NCCL_COLLNET_ENABLE: aggregation nodes that send again, and trees that are built "
            "again, are not modelled. So SHARP cannot run with --loss, --fault or a failure");
    }
}

void set_up_sharp(std::span<traces::Job* const> jobs, Cluster& cluster) {
    std::vector<traces::nccl::CollNetGroup*> asked;
    std::vector<fabric::AggregationGroup> groups;
    for (traces::Job* job : jobs) {
        if (!job->nccl) {
            continue;
        }
        for (traces::nccl::CollNetGroup& group : job->nccl->connections().groups()) {
            asked.push_back(&group);
            groups.emplace_back();
            for (const auto [proxy, index] : group.members) {
                groups.back().members.push_back(
                    {job->whereabouts.hosts[proxy], job->nccl->qp_number(index, 0)});
            }
        }
    }
    fabric::build_aggregation_trees(cluster.fabric().network(), groups);
    for (std::size_t number = 0; number < groups.size(); ++number) {
        asked[number]->address = fabric::kAggregationAddress;
        asked[number]->qp = groups[number].qp;
        asked[number]->quota = groups[number].quota;
    }
}

}  // namespace hcasim::bench
