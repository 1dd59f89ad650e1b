#include "rtl_bridge/harness/channel.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/kernel/kernel.h"

namespace hcasim::rtl {
namespace {

/// In the order of Feature.
constexpr auto kFeatureNames = std::to_array<std::string_view>(
    {"SEND", "RDMA WRITE", "RDMA READ", "atomics", "InfiniBand", "RoCE v2", "RoCE v1", "credits",
     "PFC", "weighted arbitration", "priority arbitration", "rate limits"});

/// More than a block has slots, each of which may be due at once.
constexpr std::uint32_t kMostRepeats = 1 << 17;

}  // namespace

Channel::Channel(const sc_core::sc_module_name& name, Site site, const Contract& contract)
    : sc_module(name),
      m_site(std::move(site)),
      m_contract(contract),
      m_transactor("transactor", m_site, contract),
      m_checker(m_site, contract),
      m_exchanges(lockstep() ? kMostPending : 2) {
    kernel::connect<Exchange>(*this, m_transactor);
}

Exchange& Channel::begin() {
    Exchange& exchange = m_exchanges[m_sent % m_exchanges.size()];
    exchange.stamp = now();
    exchange.beats.clear();
    exchange.answer = [this, &exchange](const Bits& ask) {
        return m_checker.check_ask(exchange, ask);
    };
    exchange.qp.reset();
    exchange.packet.reset();
    exchange.expected.asks.clear();
    exchange.expected.earliest_deadline = {};
    exchange.expected.latest_deadline = Time::never();
    exchange.asked = 0;
    return exchange;
}

void Channel::send(Exchange& exchange) {
    if (auto& vectors = m_site.harness.vectors) [[unlikely]] {
        vectors->write(m_site.name(), m_contract, exchange);
    }
    ++m_sent;
    m_next_deadline = Time::never();
    exchange.awaited = !lockstep() || m_sent - m_concluded == m_exchanges.size();
    sc_core::sc_time delay;
    if (forward(exchange, tlm::BEGIN_REQ, delay) != tlm::TLM_COMPLETED) {
        return;
    }
    if (!lockstep()) {
        m_ready_at = kernel::annotated_time(m_site.harness.calendar, delay);
    }
    conclude(exchange);
}

tlm::tlm_sync_enum Channel::nb_transport_bw(Exchange& exchange, tlm::tlm_phase& /*phase*/,
                                            sc_core::sc_time& /*delay*/) {
    conclude(exchange);
    if (m_concluded == m_sent) {
        m_on_caught_up();
    }
    return tlm::TLM_COMPLETED;
}

void Channel::conclude(const Exchange& exchange) {
    if (lockstep()) {
        m_checker.check_result(exchange);
    }
    if (++m_concluded == m_sent) {
        m_next_deadline = exchange.next_deadline.value_or(Time::never());
        watch_for_livelock(exchange);
    }
}

const Exchange& Channel::sent(std::uint64_t places_back) const {
    return m_exchanges[(m_sent - 1 - places_back) % m_exchanges.size()];
}

/// A deadline that stays in the past would otherwise draw EXPIREs for ever.
void Channel::watch_for_livelock(const Exchange& exchange) {
    const bool overdue = m_next_deadline <= exchange.stamp;
    const bool repeats = overdue && m_sent > 1 && sent(1).beats[0].bits == exchange.beats[0].bits;
    m_repeats = repeats ? m_repeats + 1 : 0;
    expect(m_repeats < kMostRepeats, "leaves next_deadline in the past");
}

void Channel::expect(bool holds, std::string_view breach) const {
    if (!holds) [[unlikely]] {
        m_transactor.fail(breach, &sent(0));
    }
}

void Channel::require(Feature feature) const {
    if (std::ranges::count(m_site.design.lacks, feature) > 0) [[unlikely]] {
        refuse(kFeatureNames[static_cast<std::size_t>(feature)]);
    }
}

void Channel::refuse(std::string_view feature) const {
    throw InputError(fmt::format(
        "--rtl: {} lacks {}, which host {} needs; leave {} out of --rtl to use the model's",
        m_site.design.top, feature, m_site.host, name_of(m_site.stage)));
}

std::uint16_t Channel::take_slot() {
    if (m_slots == m_site.design.qps) {
        refuse(fmt::format("room for more than {} QPs", m_site.design.qps));
    }
    return static_cast<std::uint16_t>(m_slots++);
}

BlockTotals Channel::totals() const {
    return {m_site.block, std::string(m_site.design.top), m_transactor.cycles(), m_sent,
            m_checker.compared()};
}

}  // namespace hcasim::rtl
