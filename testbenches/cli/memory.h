#pragma once

#include <cstdint>

namespace hcasim::bench {
class Workload;
}

namespace hcasim::cli {

/// Throws InputError if the workload cannot fit in the memory that this process may have.
void check_room_for(const bench::Workload& workload);

/// Grows the heap by the cluster's expected size and asks for huge pages there: on small pages most
/// events of a large cluster miss the TLB. It touches no memory, and failure is harmless.
void prefer_huge_pages(std::uint32_t hosts);

}  // namespace hcasim::cli
