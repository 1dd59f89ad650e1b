// Each algorithm turns a plan into one member's routines. Only Plan calls these.
#pragma once

#include "traces/libraries/nccl/plan.h"

namespace hcasim::traces::nccl {

using Routines = std::vector<Routine>;

Routines ring_routines(const Plan& plan, std::uint32_t rank, std::uint32_t channel);
Routines pat_routines(const Plan& plan, std::uint32_t rank, std::uint32_t channel);
/// For the double tree and the CollNet chain.
Routines tree_routines(const Plan& plan, std::uint32_t rank, std::uint32_t channel);
/// For the algorithms in which a node's heads each reduce a share: NVLS, its tree, CollNet direct.
Routines head_routines(const Plan& plan, std::uint32_t rank, std::uint32_t channel);

/// The protocol of an exchange, and its channels for each peer.
Choice exchange_choice(const Plan& plan);
/// For all the channels.
Routines exchange_routines(const Plan& plan, std::uint32_t rank);

/// A routine that takes `part` a chunk at a time, and does the same with each as `model` says.
Routine stream(const Plan::Part& part, std::uint32_t chunk, const Step& model);

}  // namespace hcasim::traces::nccl
