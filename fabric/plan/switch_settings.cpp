#include "fabric/plan/switch_settings.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/parameters.h"

namespace hcasim::fabric {
namespace {

SwitchRule parse_switch_rule(std::string_view text) {
    const std::size_t equals = text.find('=');
    const std::size_t colon = text.substr(0, equals).rfind(':');
    if (equals == std::string_view::npos || colon == std::string_view::npos ||
        printable(text) != text) {
        throw InputError(quote(text) + " is not SWITCH:KEY=VALUE, such as leaf0:dcb.pfc=3");
    }
    SwitchRule rule{std::string(trimmed(text.substr(0, colon))),
                    lower_case(trimmed(text.substr(colon + 1, equals - colon - 1))),
                    std::string(trimmed(text.substr(equals + 1)))};
    if (rule.key.starts_with("link.") && rule.key != "link.headroom") {
        throw InputError(quote(rule.key) + " is not a key that may differ between switches");
    }
    SwitchSettings trial;
    rule.apply(trial);
    return rule;
}

}  // namespace

void SwitchParameters::declare(ParameterTable& table) {
    const Range<Bytes> small{Bytes{0}, Bytes::mib(256)};
    const Range<Bytes> large{Bytes{0}, Bytes::gib(2)};
    const Range<double> alphas{1.0 / 1024, 1024};
    table.add("switch.buffer", buffer.fixed, {Bytes{256}, Bytes::mib(256)},
              "For each input port and lane. With PFC, the pause threshold. auto is 256 KiB on "
              "InfiniBand, and the dynamic threshold on Ethernet");
    table.add("buffer.size", buffer.size, {Bytes::kib(64), Bytes::gib(2)},
              "An Ethernet switch's whole buffer. auto is the profile's, or more in proportion if "
              "the switch has more ports");
    table.add("buffer.cell", buffer.cell, {Bytes{1}, Bytes{1024}},
              "A frame takes whole cells. auto is the profile's");
    table.add("buffer.reserve", buffer.reserve, small,
              "What each port and priority has outside the pools. auto is the table's, or 2 KiB");
    table.add("buffer.alpha", buffer.alpha, alphas,
              "A port pauses a priority that holds this multiple of the free pool. auto is the "
              "table's, or 1/8");
    table.add("buffer.lossy_alpha", buffer.lossy_alpha, alphas,
              "A queue without PFC drops when it holds this multiple of the free pool");
    table.add("buffer.xon_offset", buffer.xon_offset, small,
              "A port resumes this far below its threshold. auto is the table's, or two frames");
    table.add("buffer.lossy_pool", buffer.lossy_pool, large,
              "A pool set apart for the priorities without PFC. With auto, all share one");
    table.add("buffer.headroom_pool", buffer.headroom_pool, large,
              "What the ports' headrooms share. auto is their sum over the workload's priorities, "
              "up to three quarters of the buffer");
    table.add("buffer.trim_above", buffer.trim_above, {Bytes{1}, Bytes::mib(256)},
              "Ultra Ethernet's requests are trimmed at a queue of this length. auto is the "
              "bandwidth-delay product");
    table.add("buffer.small_frames", buffer.small_frames, {0, 1},
              "The share of frames that headroom takes to have the most wasteful length");
    table.add_text(
        "buffer.headroom_table", buffer.headroom_table, "none", "a file",
        "SONiC's pg_profile_lookup.ini, which gives each port its settings by rate and cable");

    table.add("ecn.kmin", ecn.kmin, large,
              "A queue starts to mark at this length. auto is a twentieth of ecn.kmax, or on Ultra "
              "Ethernet a quarter");
    table.add("ecn.kmax", ecn.kmax, large,
              "Beyond this it marks all. auto is 2 MB, more in proportion above 400G, and at most "
              "the pause threshold. On Ultra Ethernet it is 0.8 of buffer.trim_above");
    table.add("ecn.pmax", ecn.pmax, {0, 1}, "The share that it marks just below ecn.kmax");
    table.add("ecn.at_enqueue", ecn.at_enqueue,
              "Packets are marked as they join the queue, and not as they leave it");

    table.add("watchdog.detection", watchdog.detection, {Time{}, Time::seconds(60)},
              "The PFC watchdog drops the packets of a queue that has been paused for so long. 0 "
              "turns it off");
    table.add("watchdog.restoration", watchdog.restoration, {Time{}, Time::seconds(60)},
              "It stops when there has been no pause for so long. auto is the detection time");
}

void SwitchRule::apply(SwitchSettings& settings) const {
    ParameterTable table;
    settings.declare(table);
    settings.link.declare(table);
    table.set(key, value);
}

std::vector<SwitchRule> parse_switch_rules(std::string_view text) {
    std::vector<SwitchRule> rules;
    for (const std::string_view part : split(text, ';')) {
        if (!part.empty()) {
            rules.push_back(parse_switch_rule(part));
        }
    }
    return rules;
}

std::string text_of(const std::vector<SwitchRule>& rules) {
    std::string text;
    for (const SwitchRule& rule : rules) {
        text +=
            fmt::format("{}{}:{}={}", text.empty() ? "" : "; ", rule.name, rule.key, rule.value);
    }
    return text;
}

}  // namespace hcasim::fabric
