#pragma once

#include <set>
#include <string>
#include <vector>

#include "host_if/platform/parameters.h"
#include "models/hca/parameters.h"

namespace hcasim::bench {

/// All that may differ from one host to the next.
struct HostParameters {
    hca::Parameters hca;
    host::Parameters host;
};

/// Settings for some hosts only, such as `1:pcie.link=gen3x4; 4-7:host.post_send=1us`.
class HostOverrides {
public:
    void declare(ParameterTable& table);

    /// The first host of this host's group: a range of hosts that all have the same parameters.
    std::uint32_t group_of(std::uint32_t host) const;
    std::set<std::uint32_t> groups() const;
    std::set<std::string> keys_of(std::uint32_t host) const;
    HostParameters apply(HostParameters common, std::uint32_t host) const;

    // These throw InputError, for invalid parameters and for a rule that names a missing host.
    void validate(const HostParameters& common) const;
    void check_hosts(std::uint32_t hosts) const;

private:
    struct Rule {
        std::uint32_t first;
        std::uint32_t last;
        std::string key;
        std::string value;
    };

    static Rule parse(std::string_view text);
    static void set(HostParameters& parameters, const Rule& rule);
    std::string text() const;

    std::vector<Rule> m_rules;
};

}  // namespace hcasim::bench
