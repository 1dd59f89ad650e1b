#include "traces/player/nccl/kernel.h"

#include <algorithm>
#include <utility>

namespace hcasim::traces::nccl {

/// The proxies hear of the operation at the call, so their offers go out while the kernel starts.
Kernel::Kernel(Device& device, const Plan& plan, Launch launch)
    : m_plan(plan),
      m_launch(std::move(launch)),
      m_assignment{device,
                   m_plan,
                   nullptr,
                   m_launch.pacer,
                   Callback<>::to<&Kernel::on_first_data>(this),
                   Callback<Time>::to<&Kernel::on_busy>(this)},
      m_routines(plan.routines(device.rank)) {
    if (device.runtime.settings.payload && !plan.moves_nothing()) {
        m_assignment.checker = &m_checker.emplace(plan, device.rank, m_launch.seed);
    }
    if (m_launch.pacer != nullptr) {
        m_launch.pacer->on_launch();
    }
    for (auto first = m_routines.begin(); first != m_routines.end();) {
        const auto last = std::find_if(first, m_routines.end(), [first](const Routine& routine) {
            return routine.channel != first->channel;
        });
        m_blocks.emplace_back(*this, std::span(first, last)).prepare_batch();
        first = last;
    }
    m_blocks_left = m_blocks.size();
    const bool is_immediate = m_launch.is_resumed || plan.moves_nothing();
    const std::size_t further = m_blocks.empty() ? 0 : m_blocks.size() - 1;
    const Time delay = device.options.launch + device.options.channel_launch * further;
    device.alarm.at(device.alarm.now() + (is_immediate ? Time{} : delay), m_start);
}

void Kernel::start() {
    for (Block& block : m_blocks) {
        block.start_batch();
    }
    if (m_blocks.empty()) {
        end();
    }
}

void Kernel::Block::prepare_batch() {
    workers.clear();
    const std::uint32_t batch = routines.front().batch;
    for (; !routines.empty() && routines.front().batch == batch; routines = routines.subspan(1)) {
        workers.emplace_back(kernel.m_assignment, routines.front(),
                             Callback<>::to<&Block::on_worker_end>(this));
    }
    workers_left = workers.size();
}

void Kernel::Block::start_batch() {
    for (Worker& worker : workers) {
        worker.start();
    }
}

void Kernel::Block::on_worker_end() {
    if (--workers_left == 0) {
        Alarm& alarm = kernel.m_assignment.device.alarm;
        alarm.at(alarm.now(), batch_end);
    }
}

void Kernel::Block::on_batch_end() {
    if (!routines.empty()) {
        prepare_batch();
        start_batch();
    } else if (--kernel.m_blocks_left == 0) {
        kernel.end();
    }
}

void Kernel::on_first_data() {
    if (const std::function<void()> call = std::exchange(m_launch.on_first_data, {})) {
        call();
    }
}

void Kernel::on_busy(Time total) {
    if (total > m_busiest) {
        m_assignment.device.note_busy(total - std::exchange(m_busiest, total));
    }
}

void Kernel::end() {
    if (m_checker) {
        host::PayloadTotals& totals = m_assignment.device.runtime.tally.results;
        totals.verified_bytes += m_checker->is_right() ? m_checker->bytes_written() : 0;
        totals.mismatches += m_checker->is_right() ? 0 : 1;
    }
    if (m_launch.pacer != nullptr) {
        m_launch.pacer->on_end();
    }
    const std::function<void()> on_end = std::move(m_launch.on_end);
    on_end();
}

std::uint32_t Kernel::awaited_peer() const {
    for (const Block& block : m_blocks) {
        for (const Worker& worker : block.workers) {
            if (const std::optional<std::uint32_t> peer = worker.awaited_peer()) {
                return *peer;
            }
        }
    }
    return m_assignment.device.rank;
}

}  // namespace hcasim::traces::nccl
