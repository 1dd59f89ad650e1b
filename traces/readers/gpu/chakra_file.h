#pragma once

#include "traces/readers/gpu/chakra_groups.h"

namespace hcasim::traces {

/// Totals over a trace's nodes, as its files state them, for `inspect`.
struct ChakraCounts {
    std::uint64_t nodes = 0;
    std::uint64_t collective_nodes = 0;
    std::uint64_t duration_us = 0;
    std::uint64_t data_deps = 0;
    std::uint64_t ctrl_deps = 0;
    std::uint64_t collective_bytes = 0;
};

/// What the files of one trace share.
struct ChakraTrace {
    explicit ChakraTrace(const Source& from)
        : source(from), builder(from.name()), groups(from, builder) {}

    const Source& source;
    GraphBuilder builder;
    ChakraGroups groups;
    ChakraCounts counts;
};

/// Reads one rank's file. The size of a gather or all-gather is still one rank's part, for the
/// caller to scale. Throws InputError.
Program read_chakra_file(TextFile& file, std::uint32_t rank, ChakraTrace& trace);

}  // namespace hcasim::traces
