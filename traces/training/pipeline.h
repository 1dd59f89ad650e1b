#pragma once

#include "traces/graph/builder.h"

namespace hcasim::traces::training {

/// One pass of one microbatch through one of a stage's chunks, which are its runs of layers.
struct Turn {
    enum class Way : std::uint8_t { forward, backward };

    auto operator<=>(const Turn&) const = default;
    bool is_forward() const { return way == Way::forward; }

    std::uint32_t chunk = 0;
    std::uint32_t microbatch = 0;
    Way way = Way::forward;
};

/// Megatron-LM's schedule. A stage goes forward until the pipeline is full, then forward and
/// backward in turn, and then backward.
struct Schedule {
    std::vector<Turn> turns_of(std::uint32_t stage) const;
    /// Where a stage's chunk stands among all chunks, in the order of the layers.
    std::uint32_t place_of(std::uint32_t stage, std::uint32_t chunk) const {
        return chunk * stages + stage;
    }

    std::uint32_t stages = 1;
    /// With more than one, the stages must divide the microbatches.
    std::uint32_t chunks = 1;
    std::uint32_t microbatches = 1;
    bool has_backward = true;
};

/// Adds one step's messages between a stage and its neighbours to that stage's program. Each stage
/// has a block of consecutive ranks.
class StageLinks {
public:
    /// `message` has the size, tag and label of them all.
    StageLinks(const Schedule& schedule, std::uint32_t stage, std::uint32_t ranks,
               const Operation& message, ProgramBuilder& program);

    const std::vector<Turn>& turns() const { return m_turns; }
    /// Makes the program wait for a turn's input. Returns false if no other stage has it.
    bool receive(std::size_t turn);
    void send(std::size_t turn);

private:
    /// What one neighbour sends.
    struct Inflow {
        /// Where the input of each of this stage's turns stands in that neighbour's order.
        std::map<Turn, std::size_t> places;
        /// The receives so far.
        std::vector<std::uint32_t> posted;
    };

    /// The stage and the turn that take the output of a stage's turn, if any do.
    std::optional<std::pair<std::uint32_t, Turn>> taker_of(std::uint32_t stage, Turn turn) const;
    std::optional<std::uint32_t> post(std::size_t turn);
    Operation message(Kind kind, std::uint32_t stage) const;

    Schedule m_schedule;
    std::uint32_t m_stage;
    std::uint32_t m_ranks;
    Operation m_message;
    ProgramBuilder& m_program;
    std::vector<Turn> m_turns;
    /// By stage.
    std::map<std::uint32_t, Inflow> m_inflows;
};

}  // namespace hcasim::traces::training
