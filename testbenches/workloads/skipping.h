// What joins --fast, which knows only ranks, to a cluster.
#pragma once

#include "testbenches/results/result.h"
#include "traces/player/fast/ledger.h"

namespace hcasim::bench {

/// Throws InputError if the configuration needs every packet.
void check_fast(const Config& config);

traces::Ledger ledger_for(const traces::Clock& clock, Cluster& cluster, const Config& config);

/// Adds all that was left out to a result that has what was simulated.
void add_skipped(const traces::Ledger& ledger, const traces::Clock& clock, Result& result);

}  // namespace hcasim::bench
