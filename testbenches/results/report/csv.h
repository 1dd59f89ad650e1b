#pragma once

#include <string>
#include <vector>

namespace hcasim::bench {

/// A line as RFC 4180 has it. Text that a spreadsheet would run as a formula gets an apostrophe.
std::string csv_line(const std::vector<std::string>& cells);

}  // namespace hcasim::bench
