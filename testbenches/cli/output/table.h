#pragma once

#include <string>
#include <vector>

namespace hcasim::cli {

using Row = std::vector<std::string>;

/// Lines up rows of cells. Columns are right-aligned, apart from a first one of labels.
std::string format_table(const std::vector<Row>& rows, bool has_labels);

}  // namespace hcasim::cli
