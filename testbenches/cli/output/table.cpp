#include "testbenches/cli/output/table.h"

#include <fmt/format.h>

#include <algorithm>

namespace hcasim::cli {

std::string format_table(const std::vector<Row>& rows, bool has_labels) {
    std::vector<std::size_t> widths;
    for (const Row& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], row[column].size());
        }
    }
    std::string text;
    for (const Row& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            text += column == 0 && has_labels
                        ? fmt::format("{:<{}}", row[column], widths[column])
                        : fmt::format("{:>{}}", row[column], widths[column] + 3);
        }
        text += '\n';
    }
    return text;
}

}  // namespace hcasim::cli
