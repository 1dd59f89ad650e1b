#pragma once

#include <map>
#include <set>
#include <string>

#include "fabric/plan/media.h"

namespace hcasim::bench {

/// The prices and power of each fabric's own parts. Their keys are the usual ones after the name of
/// a fabric, as in `ib.price.switch`.
class PriceList {
public:
    /// Whether the key is for a price or a power, after any name of a fabric.
    static bool covers(std::string_view key);

    /// Takes the setting if it is one fabric's, and says whether it is. Throws InputError.
    bool take(const std::string& key, const std::string& value);
    /// Gives `media` the values of the fabric named `net`, but for the keys in `kept`.
    void apply(const std::string& net, fabric::MediaParameters& media,
               const std::set<std::string>& kept) const;

private:
    /// By fabric and key.
    std::map<std::pair<std::string, std::string>, std::string> m_values;
};

}  // namespace hcasim::bench
