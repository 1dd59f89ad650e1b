#pragma once

#include <string>
#include <vector>

namespace hcasim::bench {

/// One CSV line, as in RFC 4180. Text that a spreadsheet would run as a formula gets an apostrophe.
std::string csv_line(const std::vector<std::string>& cells);

}  // namespace hcasim::bench
