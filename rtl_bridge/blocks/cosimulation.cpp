#include "rtl_bridge/cosimulation.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "rtl_bridge/blocks/host_blocks.h"

namespace hcasim::rtl {
namespace {

class WithVerilator final : public Cosimulation {
public:
    WithVerilator(Calendar& calendar, const Parameters& parameters, std::uint64_t seed)
        : m_harness{calendar, parameters, seed} {}

    void add(std::uint32_t host, hca::Hca& adapter, const hca::Parameters& parameters) override {
        m_adapters.emplace_back(host, &adapter);
        const auto& added = m_hosts.emplace_back(m_harness, host, adapter, parameters).channels();
        m_channels.insert(m_channels.end(), added.begin(), added.end());
    }

    void record_waves(Sink sink) override {
        const Parameters& parameters = m_harness.parameters;
        m_harness.waves =
            std::make_unique<Waves>(m_harness.calendar, parameters.waves_from,
                                    parameters.waves_until.value_or(Time::never()), sink);
        for (Channel* channel : m_channels) {
            m_harness.waves->add(channel->site().name(), channel->site().design, channel->device());
        }
        for (const auto& [host, adapter] : m_adapters) {
            for (const kernel::Stage* stage : adapter->stages()) {
                for (kernel::QueueTap* queue : stage->queues()) {
                    m_harness.waves->add(
                        fmt::format("host{}_model_{}_{}", host, stage->basename(), queue->name()),
                        *queue);
                }
            }
        }
        m_harness.waves->open();
    }

    void record_vectors(Sink sink) override {
        invariant(m_harness.parameters.lockstep, "vectors take their results from the model");
        VectorWriter& vectors = m_harness.vectors.emplace(sink);
        for (const Channel* channel : m_channels) {
            vectors.declare(channel->site().name(), channel->contract());
        }
    }

    void start() override {
        Calendar& calendar = m_harness.calendar;
        calendar.schedule(calendar.now(), calendar.event<&WithVerilator::take_places>(this));
    }

    void end_set_up() override {
        m_harness.time_zero = m_harness.calendar.now();
        if (m_harness.waves) {
            m_harness.waves->set_time_zero(m_harness.calendar.now());
        }
    }

    void drain() override {
        for (Channel* channel : m_channels) {
            channel->drain();
        }
    }

    Report finish() override {
        Report report{.mismatch = m_harness.mismatch};
        for (Channel* channel : m_channels) {
            add_totals(report, channel->totals());
            try {
                channel->device().finish();
            } catch (const BlockFault& fault) {
                report.problems.push_back("at the end, " + channel->site().title() + " " +
                                          fault.what());
            }
        }
        report.waves_are_empty = m_harness.waves && !m_harness.waves->finish();
        return report;
    }

private:
    void take_places() {
        for (HostBlocks& host : m_hosts) {
            host.start();
        }
    }

    static void add_totals(Report& report, const BlockTotals& more) {
        const auto sum = std::ranges::find(report.blocks, more.block, &BlockTotals::block);
        if (sum == report.blocks.end()) {
            report.blocks.push_back(more);
            return;
        }
        sum->cycles += more.cycles;
        sum->commands += more.commands;
        sum->compared += more.compared;
    }

    Harness m_harness;
    std::deque<HostBlocks> m_hosts;
    std::vector<std::pair<std::uint32_t, const hca::Hca*>> m_adapters;
    std::vector<Channel*> m_channels;
};

}  // namespace

std::unique_ptr<Cosimulation> Cosimulation::make(Calendar& calendar, const Parameters& parameters,
                                                 std::uint64_t seed) {
    return std::make_unique<WithVerilator>(calendar, parameters, seed);
}

}  // namespace hcasim::rtl
