#include "testbenches/workloads/perf/buffers.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "models/base/distributions.h"

namespace hcasim::bench {
namespace {

std::uint64_t buffer_bytes_for(const PerfTest& test) {
    // An atomic test's buffer holds the word, and then a result for each outstanding request.
    const std::uint64_t needed =
        test.is_atomic() ? (std::uint64_t{test.options.tx_depth} + 1) * wire::kAtomicBytes
                         : std::uint64_t{test.sizes.back()} + test.lead_bytes();
    return std::bit_ceil(std::max<std::uint64_t>(needed, 4096));
}

}  // namespace

PerfBuffers::PerfBuffers(host::Driver& driver, const PerfTest& test, const Config& config)
    : m_driver(driver),
      m_test(test),
      m_carries_bytes(config.payload),
      m_seed(Random(config.seed, Stream::buffers).next()),
      m_buffer_bytes(buffer_bytes_for(test)),
      m_buffers_in_region(test.options.qps) {
    if (const std::optional<Bytes> memory = test.options.memory) {
        m_buffers_in_region = divide_up(memory->count(), m_buffer_bytes * test.options.regions);
    }
    while (std::gcd(m_stride, m_buffers_in_region) != 1) {
        ++m_stride;
    }
}

host::Task<> PerfBuffers::open(host::ProtectionDomain pd, bool gives_data, bool takes_data) {
    using host::PayloadSpace;
    m_driver.memory().set_pattern(PayloadSpace::kSource, PayloadSpace::kAreaBytes,
                                  host::pattern_seed(m_driver.device().address), m_buffer_bytes);
    if (gives_data) {
        co_await register_area(pd, PayloadSpace::kSource, m_source_keys);
    }
    if (takes_data) {
        co_await register_area(pd, PayloadSpace::kLanding, m_landing_keys);
    }
}

host::Task<> PerfBuffers::register_area(host::ProtectionDomain pd, std::uint64_t base,
                                        std::vector<std::uint32_t>& keys) {
    const auto access = static_cast<std::uint8_t>(host::kAllAccess |
                                                  (m_carries_bytes ? 0 : HCA_ACCESS_TIMING_ONLY));
    const std::uint64_t length = m_buffers_in_region * m_buffer_bytes;
    for (std::uint32_t index = 0; index < m_test.options.regions; ++index) {
        const host::MemoryRegion region =
            co_await m_driver.register_region(pd, base + index * length, length, access);
        keys.push_back(region.key);
    }
}

std::uint64_t PerfBuffers::choose_buffer(std::uint64_t base, std::uint64_t sequence) const {
    const std::uint64_t drawn = mix(m_seed + base, sequence);
    if (m_test.options.address_choice == AddressChoice::uniform) {
        return drawn % m_buffers_in_region;
    }
    Random random(drawn, Stream::buffers);
    return zipf(random, m_buffers_in_region, m_test.options.zipf) * m_stride % m_buffers_in_region;
}

PerfBuffers::Place PerfBuffers::place(std::uint64_t base, const std::vector<std::uint32_t>& keys,
                                      std::uint32_t qp, std::uint64_t sequence) const {
    const std::uint64_t region = sequence % keys.size();
    const std::uint64_t buffer = m_test.options.memory ? choose_buffer(base, sequence) : qp;
    return {base + (region * m_buffers_in_region + buffer) * m_buffer_bytes, keys[region]};
}

PerfBuffers::Place PerfBuffers::source(std::uint32_t qp, std::uint64_t sequence) const {
    return place(host::PayloadSpace::kSource, m_source_keys, qp, sequence);
}

PerfBuffers::Place PerfBuffers::landing(std::uint32_t qp, std::uint64_t sequence) const {
    return place(host::PayloadSpace::kLanding, m_landing_keys, qp, sequence);
}

void PerfBuffers::verify(std::uint64_t address, std::uint32_t length, std::uint32_t from_host) {
    const std::uint64_t offset = (address - m_test.lead_bytes()) % m_buffer_bytes;
    m_totals.check(m_driver.memory(), address, length, {from_host, offset});
    m_driver.memory().discard(address, length);
}

}  // namespace hcasim::bench
