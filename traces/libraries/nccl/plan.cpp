#include "traces/libraries/nccl/plan.h"

#include <fmt/format.h>

#include <cmath>

#include "traces/libraries/nccl/algorithms.h"
#include "traces/libraries/nccl/tuner.h"

namespace hcasim::traces::nccl {
namespace {

constexpr std::uint64_t kElementBytes = 4;

Routines routines_of_channel(const Plan& plan, std::uint32_t rank, std::uint32_t channel) {
    switch (plan.choice().algorithm) {
    case Algorithm::ring:
        return ring_routines(plan, rank, channel);
    case Algorithm::pat:
        return pat_routines(plan, rank, channel);
    case Algorithm::tree:
    case Algorithm::collnet_chain:
        return tree_routines(plan, rank, channel);
    default:
        return head_routines(plan, rank, channel);
    }
}

}  // namespace

bool is_exchange(Collective collective) {
    return collective == Collective::alltoall || collective == Collective::sendrecv ||
           collective == Collective::gather || collective == Collective::scatter;
}

Plan::Plan(const Layout& layout, Collective collective, std::uint32_t root, std::uint64_t bytes)
    : m_layout(&layout),
      m_collective(collective == Collective::barrier ? Collective::allreduce : collective),
      m_root(root) {
    m_block_bytes = collective == Collective::barrier ? kElementBytes : divide_up(bytes, blocks());
    if (is_exchange(collective)) {
        m_choice = exchange_choice(*this);
        return;
    }
    const auto choose = [&](bool heeds_algo) {
        return tune(layout.system, layout.shape, layout.search, m_collective,
                    m_block_bytes * blocks(), heeds_algo);
    };
    if (moves_nothing()) {
        m_choice = {Algorithm::ring};
        return;
    }
    std::optional<Choice> choice = choose(true);
    m_ignores_algo = !choice;
    choice = choice ? choice : choose(false);
    if (!choice) {
        throw InputError(fmt::format("NCCL_PROTO leaves {} no protocol", name_of(collective)));
    }
    m_choice = *choice;
    divide();
}

Plan::Plan(const Layout& layout, const Split& split)
    : Plan(layout, Collective::alltoall, 0, split.longest * layout.shape.ranks) {
    m_split = &split;
}

Plan Plan::message(const Layout& pair, std::uint32_t source, std::uint64_t bytes) {
    Plan plan(pair, Collective::sendrecv, source, bytes);
    plan.m_is_message = true;
    return plan;
}

Plan Plan::shortened(double share) const {
    Plan plan = *this;
    plan.m_block_bytes =
        std::max<std::uint64_t>(std::llround(static_cast<double>(m_block_bytes) * share), 1);
    if (!is_exchange(m_collective)) {
        plan.divide();
    }
    return plan;
}

/// Each channel gets whole cells, and a cell is 32 KiB of traffic.
void Plan::divide() {
    constexpr std::uint64_t kCellTraffic = 32 << 10;
    const std::uint64_t traffic_per_byte = (m_collective == Collective::allreduce ? 2 : blocks()) *
                                           (m_choice.protocol == Protocol::ll ? 4 : 1);
    const std::uint64_t cell = round_up(divide_up(kCellTraffic, traffic_per_byte), 16);
    m_part_bytes = cell * divide_up(divide_up(m_block_bytes, cell), m_choice.channels);
    m_choice.channels = static_cast<std::uint32_t>(divide_up(m_block_bytes, m_part_bytes));
}

bool Plan::moves_nothing() const {
    return !m_is_message && (m_block_bytes == 0 || m_layout->shape.ranks == 1);
}

std::uint32_t Plan::blocks() const {
    const bool is_whole =
        m_collective == Collective::allreduce || m_collective == Collective::broadcast ||
        m_collective == Collective::reduce || m_collective == Collective::sendrecv;
    return is_whole ? 1 : m_layout->shape.ranks;
}

std::uint64_t Plan::bytes_between(std::uint32_t source, std::uint32_t destination) const {
    if (m_split == nullptr) {
        return m_block_bytes;
    }
    // The blocks of a shortened plan are shorter than the longest message.
    const double share = static_cast<double>(m_block_bytes) /
                         static_cast<double>(std::max<std::uint64_t>(m_split->longest, 1));
    return std::llround(share * static_cast<double>(m_split->bytes(source, destination)));
}

Plan::Part Plan::part_of(std::uint32_t channel) const {
    const std::uint64_t offset = channel * m_part_bytes;
    return {offset, std::min(m_part_bytes, m_block_bytes - offset)};
}

Format Plan::plain_format() const {
    const std::array step_bytes{kLlStepBytes, kLl128StepBytes,
                                m_layout->system.options.variables.buffer_bytes / kSteps};
    return {m_choice.protocol, step_bytes[static_cast<std::size_t>(m_choice.protocol)]};
}

Routines Plan::routines(std::uint32_t rank) const {
    if (moves_nothing()) {
        return {};
    }
    if (is_exchange(m_collective)) {
        return exchange_routines(*this, rank);
    }
    Routines all;
    for (std::uint32_t channel = 0; channel < m_choice.channels; ++channel) {
        for (Routine& routine : routines_of_channel(*this, rank, channel)) {
            routine.channel = channel;
            routine.strand = channel;
            all.push_back(std::move(routine));
        }
    }
    return all;
}

Routine stream(const Plan::Part& part, std::uint32_t chunk, const Step& model) {
    Routine routine;
    routine.loops = std::max<std::uint64_t>(divide_up(part.bytes, chunk), 1);
    routine.step = [=](std::uint64_t loop, std::uint32_t /*step*/) {
        const Extent piece = part.piece(loop * chunk, chunk);
        Step step = model;
        step.extent.offset += piece.offset;
        step.extent.bytes = piece.bytes;
        return step;
    };
    return routine;
}

}  // namespace hcasim::traces::nccl
