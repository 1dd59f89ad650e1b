#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/io/text_file.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {

/// How a layer's collectives are grouped.
enum class Parallelism : std::uint8_t {
    /// Each is over all ranks.
    flat,
    /// Consecutive ranks share a model; those at the same place in it share data.
    model_first,
    /// The other way round.
    data_first,
};

/// One of a layer's three phases: computation, and then perhaps a collective.
struct LayerPhase {
    enum class Scope : std::uint8_t { by_phase, experts, expert_replicas };

    Time compute;
    std::optional<Collective> collective;
    Scope scope = Scope::by_phase;
    std::uint64_t bytes = 0;
};

struct Layer {
    std::string name;
    LayerPhase forward;
    LayerPhase input_gradient;
    LayerPhase weight_gradient;
    Time update;
    Parallelism parallelism = Parallelism::flat;
    std::uint32_t line = 0;
};

/// A workload of ASTRA-sim 1.0 or SimAI, as the file states it.
struct LayerTable {
    std::string origin;
    std::uint32_t header_line = 0;
    /// An all-gather's size is the whole buffer in SimAI, and one rank's part in ASTRA-sim.
    bool is_simai = false;
    /// There is no backward pass.
    bool is_inference = false;
    /// DLRM: the first layer's all-to-all runs beside the layers up to this one.
    std::optional<std::size_t> last_bottom_layer;
    /// DLRM: a step need not wait for that all-to-all's gradients.
    bool overlaps_steps = false;
    std::optional<std::uint32_t> ranks;
    std::optional<std::uint32_t> model_parallel;
    std::uint32_t pipeline_parallel = 1;
    std::uint32_t expert_parallel = 1;
    /// The rows hold so many, one after another.
    std::uint32_t microbatches = 1;
    /// What a microbatch passes from each rank to its like in the next stage, and back.
    std::uint64_t pipeline_bytes = 0;
    std::vector<Layer> layers;
    std::vector<std::string> notes;
    Account account;
};

bool is_strategy(std::string_view word);

/// Without `is_simai`, the table tells whose it is. Throws InputError.
LayerTable read_layer_table(TextFile& file, std::optional<bool> is_simai = std::nullopt);

}  // namespace hcasim::traces
