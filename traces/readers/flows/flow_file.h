// The flow files of ns3-rdma, HPCC and their descendants: a count, and then a row for each flow.
#pragma once

#include "traces/readers/common/reading.h"

namespace hcasim::traces {

/// Which simulator a flow file is for. The two give the same number of columns different meanings.
enum class FlowDialect : std::uint8_t {
    /// source destination priority [port] bytes start [stop]
    hpcc,
    /// source destination priority packets start stop
    ns3_rdma,
};

/// Whether a row of six numbers ends in a start and a later stop, as ns3-rdma's do. In HPCC's, the
/// same two columns are a size and a start.
bool ends_in_start_and_stop(std::span<const std::string_view> row);

/// Reads a flow file. Without a `dialect`, it is detected from the rows. Throws InputError.
Reading read_flow_file(Source& source, std::optional<FlowDialect> dialect);

}  // namespace hcasim::traces
