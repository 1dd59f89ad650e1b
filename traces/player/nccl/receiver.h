#pragma once

#include "traces/player/nccl/proxied.h"

namespace hcasim::traces::nccl {

/// The receiving end of a connection between nodes. For each free slot, the proxy posts an empty
/// receive and writes a clear-to-send to the sender. With Simple it tells the GPU when the receive
/// has completed, after any flush. With LL and LL128 the GPU sees the flags by itself.
class Receiver final : public Proxied, public Inlet {
public:
    Receiver(ProxyContext& context, const End& end, std::uint32_t index, Buffer buffer)
        : Proxied(context, end, index), m_buffer(buffer) {}

    host::QpInit qp_init() const override;
    void on_completion(RequestId id, const hca_cqe& cqe) override;
    /// Call for each write of the adapter into this end's buffer.
    void on_landing(std::uint64_t address, std::uint32_t length);

    void expect(std::int64_t slices, const Format& format) override;
    bool has_begun(const Slice& slice) const override { return has_landed(slice, 1); }
    bool has_all(const Slice& slice) const override {
        return has_landed(slice, slice.wire_bytes());
    }
    void take(Slice& slice) override;

private:
    /// The slices of one operation, which end before number `end`.
    struct Expected {
        std::uint64_t end = 0;
        Protocol protocol = Protocol::simple;
        std::uint32_t window = 0;
        std::uint32_t group = 1;
    };

    struct Slot {
        Protocol protocol = Protocol::simple;
        std::uint32_t group = 1;
        bool needs_flush = false;
        std::uint32_t parts_left = 0;
        std::uint32_t landed = 0;
    };

    bool has_landed(const Slice& slice, std::uint64_t bytes) const;
    bool can_offer() const;
    bool can_post() const override { return m_flushes_due > 0 || can_offer(); }
    void post() override;
    void spend_on(const Slot& slot) const;
    void offer();
    void flush();
    std::uint64_t next_slice_of(std::uint32_t qp);
    void on_told();
    void on_released();
    void wake_gpu() const { on_data(); }

    Buffer m_buffer;
    Ring<Expected> m_expected;
    std::array<Slot, kSteps> m_slots;
    /// By QP.
    std::vector<std::uint64_t> m_receives_done;
    std::uint32_t m_flushes_due = 0;
    // Counts of slices. The GPU has `m_told` and `m_taken`, and the proxy the others.
    std::uint64_t m_announced = 0;
    std::uint64_t m_offered = 0;
    std::uint64_t m_completed = 0;
    std::uint64_t m_told = 0;
    std::uint64_t m_taken = 0;
    std::uint64_t m_released = 0;
    /// The bytes that must land in the next slot before the GPU looks again.
    mutable std::uint64_t m_awaited = 0;
    Callback<> m_on_told = Callback<>::to<&Receiver::on_told>(this);
    Callback<> m_on_released = Callback<>::to<&Receiver::on_released>(this);
    Callback<> m_wake_gpu = Callback<>::to<&Receiver::wake_gpu>(this);
};

}  // namespace hcasim::traces::nccl
