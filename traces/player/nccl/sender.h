#pragma once

#include "traces/player/nccl/proxied.h"

namespace hcasim::traces::nccl {

/// The sending end of a connection between nodes. When the GPU has filled a slot and the receiver
/// has offered one, the proxy posts an RDMA WRITE with immediate. Its completion frees the slot.
class Sender final : public Proxied, public Outlet {
public:
    Sender(ProxyContext& context, const End& end, std::uint32_t index, Buffer buffer)
        : Proxied(context, end, index), m_buffer(buffer) {}

    /// Says that the writer is another GPU than the one beside the adapter.
    void set_relayed(bool is_relayed) { m_is_relayed = is_relayed; }

    host::QpInit qp_init() const override { return {.send_depth = 2 * kSteps, .receive_depth = 1}; }
    void on_completion(RequestId id, const hca_cqe& cqe) override;

    void announce() override { add_operation(); }
    bool has_room(const Format& format) const override {
        return m_written < m_freed + format.window;
    }
    void publish(const Slice& slice, Time when) override;

private:
    struct Slot {
        Protocol protocol = Protocol::simple;
        std::uint32_t bytes = 0;
        std::uint16_t label = 0;
        std::uint32_t parts_left = 0;
        Time posted;
    };

    bool can_post() const override;
    void post() override;
    ClearToSend next_offer() const;
    Buffer buffer_for(Protocol protocol) const;
    void on_filled();
    void on_freed();

    Buffer m_buffer;
    bool m_is_relayed = false;
    std::array<Slot, kSteps> m_slots;
    // Counts of slices, in the order in which a slice adds to them. The first and the last are the
    // GPU's, and the others the proxy's.
    std::uint64_t m_written = 0;
    std::uint64_t m_filled = 0;
    std::uint64_t m_posted = 0;
    std::uint64_t m_completed = 0;
    std::uint64_t m_freed = 0;
    Callback<> m_on_filled = Callback<>::to<&Sender::on_filled>(this);
    Callback<> m_on_freed = Callback<>::to<&Sender::on_freed>(this);
};

}  // namespace hcasim::traces::nccl
