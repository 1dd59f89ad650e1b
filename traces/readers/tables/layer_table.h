#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/io/text_file.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {

/// How a layer's collectives are grouped.
enum class Parallelism : std::uint8_t {
    /// Every collective is over all ranks.
    flat,
    /// Consecutive ranks are model-parallel, and data-parallel groups are strided.
    model_first,
    /// Consecutive ranks are data-parallel, and model-parallel groups are strided.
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
    /// Whether the table is SimAI's. An all-gather's size is the whole buffer in SimAI, and one
    /// rank's part in ASTRA-sim.
    bool is_simai = false;
    /// Set if there is no backward pass.
    bool is_inference = false;
    /// DLRM: the first layer's all-to-all runs beside the layers up to this one.
    std::optional<std::size_t> last_bottom_layer;
    /// DLRM: a step need not wait for the gradients of the first layer's all-to-all.
    bool overlaps_steps = false;
    std::optional<std::uint32_t> ranks;
    std::optional<std::uint32_t> model_parallel;
    std::uint32_t pipeline_parallel = 1;
    std::uint32_t expert_parallel = 1;
    /// The runs of layers that each stage has.
    std::uint32_t chunks = 1;
    /// Going backward, each of the `recomputing` rows first repeats the forward pass from the last
    /// checkpoint.
    std::set<std::size_t> checkpoints;
    std::set<std::size_t> recomputing;
    /// How many microbatches the rows hold, one after another.
    std::uint32_t microbatches = 1;
    /// The bytes that a microbatch passes from each rank to its peer in the next stage, and back.
    std::uint64_t pipeline_bytes = 0;
    std::vector<Layer> layers;
    std::vector<std::string> notes;
    Account account;
};

bool is_strategy(std::string_view word);

/// Reads a layer table. Without `is_simai`, it detects the dialect. Throws InputError.
LayerTable read_layer_table(TextFile& file, std::optional<bool> is_simai = std::nullopt);

}  // namespace hcasim::traces
