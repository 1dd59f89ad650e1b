#pragma once

#include "traces/readers/common/reading.h"

namespace hcasim::traces {

/// Whether a word in lower case opens one of the lines that announce a count.
bool is_matrix_header(std::string_view keyword);

/// Reads an htsim connection matrix. Throws InputError.
Reading read_connection_matrix(Source& source);

}  // namespace hcasim::traces
