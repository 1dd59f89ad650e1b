#include "rtl_bridge/harness/vectors.h"

#include <fmt/format.h>

#include "rtl_bridge/harness/site.h"

namespace hcasim::rtl {
namespace {

std::string stamp_of(Time time) {
    return fmt::format("{:x}", time.in_ps());
}

}  // namespace

VectorWriter::VectorWriter(Sink sink) : m_sink(std::move(sink)) {
    m_sink(fmt::format("hcasim_vectors {}\n", kFormatVersion));
}

void VectorWriter::declare(std::string_view block, const Contract& contract) {
    const bool asks = contract.ask != nullptr;
    m_sink(fmt::format("{} bits {} {} {} {}\n", block, contract.cmd->width, contract.res->width,
                       asks ? contract.ask->width : 0, asks ? contract.answer->width : 0));
}

void VectorWriter::write(std::string_view block, const Contract& contract,
                         const Exchange& exchange) {
    const Expectation& expected = exchange.expected;
    for (const Question& question : expected.asks) {
        line(block, "ask", question.ask.bits.hex(contract.ask->width),
             question.answer.hex(contract.answer->width));
    }
    for (const Packed& beat : exchange.beats) {
        line(block, "cmd", stamp_of(exchange.stamp), beat.bits.hex(contract.cmd->width));
    }
    line(block, "res", expected.result.bits.hex(contract.res->width),
         expected.result.care.hex(contract.res->width));
    if (expected.earliest_deadline != Time{} || expected.latest_deadline != Time::never()) {
        line(block, "due", stamp_of(expected.earliest_deadline),
             stamp_of(expected.latest_deadline));
    }
}

void VectorWriter::write_wqe(std::string_view block, const Contract& contract,
                             const Question& wqe) {
    line(block, "wqe", wqe.ask.bits.hex(contract.ask->width),
         wqe.answer.hex(contract.answer->width));
}

void VectorWriter::line(std::string_view block, std::string_view kind, std::string_view first,
                        std::string_view second) {
    m_sink(fmt::format("{} {} {} {}\n", block, kind, first, second));
}

}  // namespace hcasim::rtl
