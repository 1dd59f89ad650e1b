// Connects --fast, which knows only ranks, to a cluster's counters and a run's result.
#pragma once

#include "testbenches/fast/flow_tier.h"
#include "testbenches/results/result.h"
#include "traces/player/fast/ledger.h"
#include "traces/player/job.h"

namespace hcasim::bench {

/// Throws InputError if the configuration needs every packet.
void check_fast(const Config& config);

/// Makes the ledger through which --fast reads this cluster's counters. `flows` may be null.
traces::Ledger ledger_for(const traces::Clock& clock, Cluster& cluster, const FlowTier* flows,
                          const Config& config);

/// Whether the jobs are NCCL's alone, and so long that their operations are to be measured only a
/// few times each.
bool is_worth_reusing(std::span<traces::Job* const> jobs, const Config& config);

/// Adds what --fast left out to a result that so far holds only what was simulated.
void add_skipped(const traces::Ledger& ledger, const traces::Clock& clock, Result& result);
/// Then adds what went as flows.
void add_flows(const FlowTier& flows, Result& result);

/// For a result that has all its counters, of a run that skipped something.
void leave_out_doubtful_figures(Result& result, const Config& config);

}  // namespace hcasim::bench
