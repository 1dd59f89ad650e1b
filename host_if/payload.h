#pragma once

#include <map>

#include "host_if/driver.h"

namespace hcasim::host {

/// The seed of the pattern that a host's source buffers hold.
std::uint64_t pattern_seed(std::uint32_t host);

/// Where a message's bytes come from.
struct Origin {
    std::uint32_t host = 0;
    std::uint64_t address = 0;
};

struct PayloadTotals {
    /// Compares what has landed with its origin's pattern, and counts the outcome.
    void check(const Memory& memory, std::uint64_t address, std::uint64_t length, Origin origin);

    std::uint64_t verified_bytes = 0;
    /// Messages with a wrong byte, or that never arrived whole.
    std::uint64_t mismatches = 0;
};

/// A host's buffers for workload data, and the checker of what lands in them. Every host has the
/// same two vast areas under the same key: a source that holds a pattern of its own, and a landing
/// area. Unless bytes are carried, the region is timing-only and nothing is checked.
class PayloadSpace : Pinned {
public:
    static constexpr std::uint64_t kAreaBytes = 1ULL << 60;
    static constexpr std::uint64_t kSource = kAreaBytes;
    static constexpr std::uint64_t kLanding = 2 * kAreaBytes;

    PayloadSpace(Driver& driver, bool carries_bytes) : m_driver(driver), m_carries(carries_bytes) {}

    /// Registers the areas. Call it before any other region, so that the key is the same
    /// everywhere.
    Task<> open(ProtectionDomain pd);
    std::uint32_t key() const { return m_key; }

    /// Returns an address in the landing area that has not been used before.
    std::uint64_t allocate(std::uint64_t length);
    /// The room that allocate() takes for a message of this length.
    static std::uint64_t room_for(std::uint64_t length);
    /// A source address that both ends can work out from what they know of a message.
    static std::uint64_t source_for(std::uint32_t receiver, std::uint64_t message_identity);

    /// Checks a message that has arrived.
    void verify(std::uint64_t address, std::uint64_t length, Origin origin);
    /// Checks a message that has arrived, and then frees its pages.
    void verify_and_discard(std::uint64_t address, std::uint64_t length, Origin origin);
    /// Checks a message when all its bytes have landed. For writes that raise no completion.
    void expect(std::uint64_t address, std::uint64_t length, Origin origin);

    PayloadTotals totals() const { return m_totals; }
    std::uint64_t still_expected() const { return m_expected.size(); }

private:
    struct Expected {
        std::uint64_t length;
        std::uint64_t missing;
        Origin origin;
    };

    void on_landing(std::uint64_t address, std::uint32_t length);

    Driver& m_driver;
    bool m_carries;
    std::uint32_t m_key = 0;
    std::uint64_t m_next_landing = kLanding;
    std::map<std::uint64_t, Expected> m_expected;
    PayloadTotals m_totals;
};

}  // namespace hcasim::host
