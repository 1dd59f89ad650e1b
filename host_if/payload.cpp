#include "host_if/payload.h"

#include <array>
#include <cstring>
#include <utility>

#include "models/base/random.h"
#include "models/base/units.h"

namespace hcasim::host {
namespace {

constexpr std::uint64_t kBufferAlignment = 4096;

/// Programs reuse their buffers. Sources all over the area would miss every translation cache.
constexpr std::uint64_t kSourceStarts = 64 << 20;

}  // namespace

std::uint64_t pattern_seed(std::uint32_t host) {
    return Random(0, Stream::payload, host).next();
}

void PayloadTotals::check(const Memory& memory, std::uint64_t address, std::uint64_t length,
                          Origin origin) {
    const std::uint64_t seed = pattern_seed(origin.host);
    std::array<std::byte, 4096> found;
    std::array<std::byte, 4096> wanted;
    for (std::uint64_t done = 0; done < length; done += found.size()) {
        const std::size_t count = std::min<std::uint64_t>(found.size(), length - done);
        memory.read(address + done, std::span(found).first(count));
        fill_pattern(seed, origin.address + done, std::span(wanted).first(count));
        if (std::memcmp(found.data(), wanted.data(), count) != 0) {
            ++mismatches;
            return;
        }
    }
    verified_bytes += length;
}

Task<> PayloadSpace::open(ProtectionDomain pd) {
    Memory& memory = m_driver.memory();
    memory.set_pattern(kSource, kAreaBytes, pattern_seed(m_driver.device().address));
    if (m_carries) {
        memory.watch(kLanding, kAreaBytes, Memory::Watcher::to<&PayloadSpace::on_landing>(this));
    }
    const auto access =
        static_cast<std::uint8_t>(kAllAccess | (m_carries ? 0 : HCA_ACCESS_TIMING_ONLY));
    const MemoryRegion region =
        co_await m_driver.register_region(pd, kSource, 2 * kAreaBytes, access);
    m_key = region.key;
}

std::uint64_t PayloadSpace::allocate(std::uint64_t length) {
    return std::exchange(m_next_landing, m_next_landing + room_for(length));
}

std::uint64_t PayloadSpace::room_for(std::uint64_t length) {
    return round_up(std::max<std::uint64_t>(length, 1), kBufferAlignment);
}

std::uint64_t PayloadSpace::source_for(std::uint32_t receiver, std::uint64_t message_identity) {
    const std::uint64_t offset = mix(receiver, message_identity) % kSourceStarts;
    return kSource + offset / kBufferAlignment * kBufferAlignment;
}

void PayloadSpace::verify(std::uint64_t address, std::uint64_t length, Origin origin) {
    if (!m_carries) {
        return;
    }
    m_totals.check(m_driver.memory(), address, length, origin);
}

void PayloadSpace::verify_and_discard(std::uint64_t address, std::uint64_t length, Origin origin) {
    if (m_carries) {
        verify(address, length, origin);
        m_driver.memory().discard(address, length);
    }
}

void PayloadSpace::expect(std::uint64_t address, std::uint64_t length, Origin origin) {
    if (m_carries && length > 0) {
        m_expected[address] = {length, length, origin};
    }
}

void PayloadSpace::on_landing(std::uint64_t address, std::uint32_t length) {
    auto entry = m_expected.upper_bound(address);
    if (entry == m_expected.begin()) {
        return;
    }
    --entry;
    Expected& message = entry->second;
    if (address - entry->first >= message.length) {
        return;
    }
    message.missing -= std::min<std::uint64_t>(message.missing, length);
    if (message.missing == 0) {
        verify_and_discard(entry->first, message.length, message.origin);
        m_expected.erase(entry);
    }
}

}  // namespace hcasim::host
