#pragma once

#include "traces/player/fast/stretches.h"
#include "traces/player/network/links.h"

namespace hcasim::traces {

/// For --fast: the long WRITEs of one connection, whose pace is measured and whose middles can be
/// left out. Whatever it posts has `id` as its work request's id.
class LongWrites : protected Course, Pinned {
public:
    struct Needs {
        Links& links;
        Connection connection;
        std::uint64_t id;
        std::uint32_t mtu;
        Stretches& stretches;
        Ledger& ledger;
    };

    explicit LongWrites(const Needs& needs) : m_needs(needs) {}
    virtual ~LongWrites() = default;

    bool is_idle() const { return m_posted.empty(); }
    void post(const Endpoint::Post& request);
    /// Call when its oldest work request has completed. If that ends a WRITE, returns that one's
    /// id.
    std::optional<std::uint64_t> on_completion();

protected:
    /// Takes a WRITE, and posts at least a part of it if nothing else is posted.
    virtual void take(const Endpoint::Post& request) = 0;
    virtual void on_done(std::uint32_t bytes) = 0;

    const Needs& needs() const { return m_needs; }
    void hand_over(Endpoint::Post part, bool is_last);
    bool has_posted_an_end() const { return m_ends_posted > 0; }
    void mark(const Progress& progress) const { m_needs.stretches.mark(m_track, progress); }

private:
    struct Part {
        std::uint32_t bytes = 0;
        std::optional<std::uint64_t> ends;
    };

    Needs m_needs;
    Stretches::Id m_track = 0;
    Ring<Part> m_posted;
    std::uint32_t m_ends_posted = 0;
};

std::unique_ptr<LongWrites> make_long_writes(const LongWrites::Needs& needs);

}  // namespace hcasim::traces
