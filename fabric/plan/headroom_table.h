#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/base/units.h"

namespace hcasim::fabric {

/// A row of SONiC's pg_profile_lookup.ini.
struct HeadroomRow {
    Rate rate{0};
    double metres = 0;
    std::uint32_t reserve = 0;
    std::uint32_t headroom = 0;
    double alpha = 1;
    std::optional<std::uint32_t> xon_offset;
};

/// SONiC's pg_profile_lookup.ini, which gives a port's buffer settings by rate and cable length.
class HeadroomTable {
public:
    /// Reads the file. Throws InputError.
    explicit HeadroomTable(const std::string& path);

    const std::vector<HeadroomRow>& rows() const { return m_rows; }
    /// The row of this rate for the shortest cable that is at least `metres` long, or else for the
    /// longest. Throws InputError if no row has this rate.
    const HeadroomRow& row_for(Rate rate, double metres) const;

private:
    std::string m_name;
    /// Sorted by rate, and then by cable length.
    std::vector<HeadroomRow> m_rows;
};

}  // namespace hcasim::fabric
