#pragma once

#include <vector>

#include "host_if/payload.h"
#include "testbenches/workloads/perf/perf_test.h"

namespace hcasim::bench {

/// One host's buffers in a perf test. As in perftest, they are used again and again. Every source
/// buffer holds the same pattern, so whatever lands can be checked against its offset alone.
class PerfBuffers : Pinned {
public:
    struct Place {
        std::uint64_t address;
        std::uint32_t key;
    };

    PerfBuffers(host::Driver& driver, const PerfTest& test, const Config& config);

    host::Task<> open(host::ProtectionDomain pd, bool gives_data, bool takes_data);

    /// The buffer for a QP's message. `sequence` counts the messages of all QPs.
    Place source(std::uint32_t qp, std::uint64_t sequence) const;
    Place landing(std::uint32_t qp, std::uint64_t sequence) const;

    /// Checks bytes that have just landed, and then frees them.
    void verify(std::uint64_t address, std::uint32_t length, std::uint32_t from_host);
    host::PayloadTotals totals() const { return m_totals; }

private:
    host::Task<> register_area(host::ProtectionDomain pd, std::uint64_t base,
                               std::vector<std::uint32_t>& keys);
    std::uint64_t choose_buffer(std::uint64_t base, std::uint64_t sequence) const;
    Place place(std::uint64_t base, const std::vector<std::uint32_t>& keys, std::uint32_t qp,
                std::uint64_t sequence) const;

    host::Driver& m_driver;
    const PerfTest& m_test;
    bool m_carries_bytes;
    std::uint64_t m_seed;
    /// The size of each buffer, which is a power of two.
    std::uint64_t m_buffer_bytes;
    std::uint64_t m_buffers_in_region;
    /// From one popular buffer to the next, so that they share no translations.
    std::uint64_t m_stride = 1'000'003;
    std::vector<std::uint32_t> m_source_keys;
    std::vector<std::uint32_t> m_landing_keys;
    host::PayloadTotals m_totals;
};

}  // namespace hcasim::bench
