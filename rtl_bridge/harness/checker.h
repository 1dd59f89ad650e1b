#pragma once

#include <unordered_map>

#include "models/base/ring.h"
#include "rtl_bridge/harness/exchange.h"
#include "rtl_bridge/harness/site.h"

namespace hcasim::rtl {

/// Compares what a block gives with what the model gave. At the first difference it records a
/// Mismatch in the harness, and throws SimulationError.
class Checker {
public:
    Checker(const Site& site, const Contract& contract) : m_site(site), m_contract(contract) {}

    /// Gives the answer that the model had.
    Bits check_ask(Exchange& exchange, const Bits& ask);
    void check_result(const Exchange& exchange);

    std::uint64_t compared() const { return m_compared; }

private:
    struct Past {
        Time stamp;
        Packed command;
        Packed result;
    };

    void compare(const Exchange& exchange, std::string_view port, const Layout& layout,
                 const Packed& expected, const Bits& actual);
    void check_deadline(const Exchange& exchange, Time deadline);
    Ring<Past>& history_of(const Exchange& exchange);
    [[noreturn]] void stop(const Exchange& exchange, std::string field, std::string model_value,
                           std::string rtl_value);

    const Site& m_site;
    Contract m_contract;
    std::uint64_t m_compared = 0;
    std::unordered_map<std::optional<std::uint32_t>, Ring<Past>> m_histories;
};

}  // namespace hcasim::rtl
