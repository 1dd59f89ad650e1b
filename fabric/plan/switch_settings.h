#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/link/parameters.h"

namespace hcasim::fabric {

/// The settings of a switch's buffer. An empty value is `auto`.
struct BufferParameters {
    /// A static limit for each input port and lane, in place of a dynamic threshold.
    std::optional<Bytes> fixed;
    std::optional<Bytes> size;
    std::optional<Bytes> cell;
    std::optional<Bytes> reserve;
    std::optional<double> alpha;
    double lossy_alpha = 1;
    std::optional<Bytes> xon_offset;
    std::optional<Bytes> lossy_pool;
    std::optional<Bytes> headroom_pool;
    double small_frames = 1;
    std::optional<Bytes> trim_above;
    /// The path of SONiC's pg_profile_lookup.ini, or empty.
    std::string headroom_table;

    /// InfiniBand's receive buffer for each port and VL. The default is an assumption.
    Bytes for_credits() const { return fixed.value_or(Bytes::kib(256)); }
};

struct EcnParameters {
    std::optional<Bytes> kmin;
    std::optional<Bytes> kmax;
    double pmax = 0.01;
    bool at_enqueue = false;
};

struct WatchdogParameters {
    /// The pause after which the PFC watchdog drops a queue's packets. Zero turns it off.
    Time detection;
    std::optional<Time> restoration;
};

/// What may differ from one switch to the next, apart from its link::Parameters.
struct SwitchParameters {
    BufferParameters buffer;
    EcnParameters ecn;
    WatchdogParameters watchdog;

    void declare(ParameterTable& table);
};

struct SwitchSettings : SwitchParameters {
    link::Parameters link;
};

/// An override of one parameter on some switches, such as `leaf*:ecn.kmin=100KB`.
struct SwitchRule {
    /// A switch's name, or a prefix of names followed by `*`.
    std::string name;
    std::string key;
    std::string value;

    /// Sets the rule's key to its value in `settings`. Throws InputError.
    void apply(SwitchSettings& settings) const;
};

/// Parses rules that are separated by `;`. Throws InputError.
std::vector<SwitchRule> parse_switch_rules(std::string_view text);
std::string text_of(const std::vector<SwitchRule>& rules);

}  // namespace hcasim::fabric
