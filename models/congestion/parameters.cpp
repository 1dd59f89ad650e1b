#include "models/congestion/parameters.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/parameters.h"

namespace hcasim::congestion {
namespace {

constexpr std::size_t kLongestTable = 16384;

std::vector<InjectionDelay> parse_table(std::string_view text) {
    std::vector<InjectionDelay> table;
    for (const auto& [shift, multiplier] :
         parse_pairs(text, 3, 0x3FFF, kLongestTable, "SHIFT:MULTIPLIER")) {
        table.push_back({static_cast<std::uint8_t>(shift), static_cast<std::uint16_t>(multiplier)});
    }
    return table;
}

std::string text_of(const std::vector<InjectionDelay>& table) {
    std::string text;
    for (const InjectionDelay entry : table) {
        text += fmt::format("{}{}:{}", text.empty() ? "" : ",", entry.shift, entry.multiplier);
    }
    return text.empty() ? "auto" : text;
}

}  // namespace

std::uint32_t IbccParameters::ccti_limit() const {
    return table.empty() ? 127 : static_cast<std::uint32_t>(table.size() - 1);
}

InjectionDelay IbccParameters::delay_at(std::uint32_t index) const {
    return table.empty()
               ? InjectionDelay{3, static_cast<std::uint16_t>(divide_up(index * index, 4))}
               : table[index];
}

void Parameters::declare(ParameterTable& table) {
    table.add_choice("transport.cc", algorithm, {"none", "ibcc"},
                     "Congestion control. ibcc is InfiniBand's, with FECN and BECN",
                     {"dcqcn", "timely", "hpcc"});
    table.add("ibcc.threshold", ibcc.threshold, {Bytes{0}, Bytes::mib(256)},
              "Bytes queued for a switch's port and VL, above which it sets FECN");
    table.add("ibcc.marking_rate", ibcc.marking_rate, {0, 0xFFFF},
              "Mean number of such packets between two that are marked");
    table.add("ibcc.packet_size", ibcc.packet_size, {Bytes{0}, Bytes::kib(16)},
              "Shorter packets are never marked");
    table.add("ibcc.ccti_increase", ibcc.ccti_increase, {0, 255},
              "What each BECN adds to a QP's index into the table");
    table.add("ibcc.ccti_min", ibcc.ccti_min, {0, 255}, "The least that the index falls back to");
    table.add("ibcc.ccti_timer", ibcc.ccti_timer, {Time::ns(100), Time::ms(68)},
              "The index falls by one in this time");
    table.add({"ibcc.table",
               "The delay after each packet, as MULTIPLIER / 2^SHIFT of its own time. auto has 128 "
               "entries, of which the i-th is i * i / 32",
               "auto, or SHIFT:MULTIPLIER with commas",
               [this] { return ParameterValue{text_of(ibcc.table)}; },
               [this](std::string_view text) {
                   ibcc.table = is_auto(text) ? std::vector<InjectionDelay>{} : parse_table(text);
               }});
}

void Parameters::validate(bool on_ethernet) const {
    if (algorithm == Algorithm::ibcc && on_ethernet) {
        throw InputError("--cc: ibcc is InfiniBand's, and Ethernet's switches set no FECN");
    }
    if (ibcc.ccti_min > ibcc.ccti_limit()) {
        throw InputError(
            fmt::format("ibcc.ccti_min: the table's last index is {}", ibcc.ccti_limit()));
    }
}

}  // namespace hcasim::congestion
