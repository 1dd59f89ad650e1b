#include "rtl_bridge/report.h"

#include <fmt/format.h>

namespace hcasim::rtl {

std::string when(std::optional<Time> time) {
    // In full, because it is for finding the place in the waves.
    return time ? fmt::format("at {:.3f} ns", time->in_ns()) : "during set-up";
}

std::vector<std::string> Mismatch::lines() const {
    std::vector<std::string> text{
        fmt::format("lockstep: the {} of host {} differs from the model {}{}", block, host,
                    when(time), qp ? fmt::format(", on QP {}", *qp) : "")};
    if (!packet.empty()) {
        text.push_back("  packet:  " + packet);
    }
    text.push_back("  command: " + command);
    text.push_back("  field:   " + field);
    text.push_back("  model:   " + model_value);
    text.push_back("  RTL:     " + rtl_value);
    if (!events.empty()) {
        text.emplace_back("  before it:");
    }
    for (const std::string& event : events) {
        text.push_back("    " + event);
    }
    return text;
}

}  // namespace hcasim::rtl
