#pragma once

#include "traces/player/nccl/proxied.h"

namespace hcasim::traces::nccl {

/// A head's connection to the aggregation node in its switch. The proxy SENDs each slice in
/// fragments, no more at once than the group's quota, and each fragment's sum comes back as a SEND.
class CollNetEnd final : public Proxied, public Outlet, public Inlet {
public:
    CollNetEnd(ProxyContext& context, const End& end, std::uint32_t index, Buffer buffer,
               std::uint64_t quota, std::uint32_t mtu);

    std::uint64_t buffers_end() const { return m_sums.end(); }

    host::QpInit qp_init() const override;
    void on_completion(RequestId id, const hca_cqe& cqe) override;

    void announce() override { add_operation(); }
    bool has_room(const Format& format) const override {
        return m_written < m_freed + format.window;
    }
    void publish(const Slice& slice, Time when) override;
    bool has_begun(const Slice& slice) const override { return has_all(slice); }
    bool has_all(const Slice& /*slice*/) const override { return m_taken < m_freed; }
    void take(Slice& slice) override;

private:
    struct Slot {
        std::uint32_t bytes = 0;
        std::uint16_t label = 0;
        std::uint32_t sent = 0;
        std::uint32_t summed = 0;
        Time posted;
    };

    std::uint32_t next_fragment_bytes() const;
    bool can_post() const override;
    void post() override;
    void on_filled();
    void on_freed();
    void on_released();

    Buffer m_addends;
    Buffer m_sums;
    std::uint64_t m_quota;
    std::uint32_t m_fragment_bytes;
    std::uint64_t m_bytes_under_way = 0;
    std::uint32_t m_requests_under_way = 0;
    std::array<Slot, kSteps> m_slots;
    // Counts of slices, in the order in which a slice adds to them.
    std::uint64_t m_written = 0;
    std::uint64_t m_filled = 0;
    std::uint64_t m_posted = 0;
    std::uint64_t m_freed = 0;
    std::uint64_t m_taken = 0;
    std::uint64_t m_released = 0;
    Callback<> m_on_filled = Callback<>::to<&CollNetEnd::on_filled>(this);
    Callback<> m_on_freed = Callback<>::to<&CollNetEnd::on_freed>(this);
    Callback<> m_on_released = Callback<>::to<&CollNetEnd::on_released>(this);
};

}  // namespace hcasim::traces::nccl
