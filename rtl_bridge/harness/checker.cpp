#include "rtl_bridge/harness/checker.h"

#include <fmt/format.h>

namespace hcasim::rtl {
namespace {

constexpr std::uint32_t kEventsKept = 8;

std::string show_deadline(Time deadline) {
    return deadline == Time::never() ? "never" : fmt::format("{} ps", deadline.in_ps());
}

}  // namespace

Bits Checker::check_ask(Exchange& exchange, const Bits& ask) {
    const std::vector<Question>& asks = exchange.expected.asks;
    if (exchange.asked == asks.size()) {
        stop(exchange, "ask", "none", m_contract.ask->describe({ask, Bits::all()}));
    }
    const Question& question = asks[exchange.asked++];
    compare(exchange, "ask", *m_contract.ask, question.ask, ask);
    return question.answer;
}

void Checker::check_result(const Exchange& exchange) {
    const Expectation& expected = exchange.expected;
    compare(exchange, "res", *m_contract.res, expected.result, exchange.result);
    if (exchange.asked < expected.asks.size()) {
        stop(exchange, "ask", m_contract.ask->describe(expected.asks[exchange.asked].ask), "none");
    }
    if (exchange.next_deadline) {
        check_deadline(exchange, *exchange.next_deadline);
    }

    Ring<Past>& history = history_of(exchange);
    if (history.size() == kEventsKept) {
        history.pop();
    }
    history.push({exchange.stamp, exchange.beats.back(), expected.result});
}

void Checker::compare(const Exchange& exchange, std::string_view port, const Layout& layout,
                      const Packed& expected, const Bits& actual) {
    ++m_compared;
    if (!expected.bits.matches(actual, expected.care)) {
        const Field& field = layout.first_difference(expected, actual);
        stop(exchange, fmt::format("{}.{}", port, field.name), field.show(expected.bits),
             field.show(actual));
    }
}

void Checker::check_deadline(const Exchange& exchange, Time deadline) {
    const Expectation& expected = exchange.expected;
    if (deadline < expected.earliest_deadline || deadline > expected.latest_deadline) {
        stop(exchange, "next_deadline", show_deadline(expected.latest_deadline),
             show_deadline(deadline));
    }
}

/// The QPs of a transport block have nothing to do with each other. Other blocks have one story.
Ring<Checker::Past>& Checker::history_of(const Exchange& exchange) {
    const bool by_qp = m_site.stage == Stage::requester || m_site.stage == Stage::responder;
    return m_histories[by_qp ? exchange.qp : std::nullopt];
}

void Checker::stop(const Exchange& exchange, std::string field, std::string model_value,
                   std::string rtl_value) {
    Harness& harness = m_site.harness;
    Mismatch mismatch{harness.since_zero(exchange.stamp),
                      m_site.host,
                      m_site.block,
                      exchange.qp,
                      exchange.packet ? wire::to_string(*exchange.packet) : "",
                      m_contract.cmd->describe(exchange.beats.back()),
                      std::move(field),
                      std::move(model_value),
                      std::move(rtl_value)};
    for (Ring<Past> history = history_of(exchange); !history.empty(); history.pop()) {
        const Past& past = history.front();
        mismatch.events.push_back(fmt::format("{}: {} -> {}", when(harness.since_zero(past.stamp)),
                                              m_contract.cmd->describe(past.command),
                                              m_contract.res->describe(past.result)));
    }
    harness.mismatch = mismatch;
    throw SimulationError(fmt::format("{}", fmt::join(mismatch.lines(), "\n")));
}

}  // namespace hcasim::rtl
