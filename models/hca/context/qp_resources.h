#pragma once

#include <utility>

#include "models/hca/context/context_memory.h"
#include "models/hca/context/reorder_buffer.h"
#include "models/transport/responder_resources.h"

namespace hcasim::hca {

/// Answers a QP's responder from the adapter's contexts.
class QpResources final : public transport::ResponderResources {
public:
    struct Needs {
        ContextMemory& contexts;
        const ReorderBuffer& reorder;
        Link<WqeSource> wqes;
        Link<DoorbellRecords> records;
    };

    /// `frame_bytes` is the size of the request that is being received, if one is.
    QpResources(const Needs& needs, QueuePair& qp, std::uint32_t frame_bytes = 0)
        : m_needs(needs), m_qp(qp), m_frame_bytes(frame_bytes) {}

    transport::ReceiveOffer next_receive() const override {
        using State = transport::ReceiveOffer::State;
        ReceiveQueue& queue = *m_qp.receives;
        if (queue.fetched.empty()) {
            return {queue.unclaimed() > 0 || awaits_record(queue) ? State::fetching : State::none};
        }
        queue.asked = false;
        return {State::ready, queue.fetched.front().capacity, queue.fetched.front().error};
    }

    void claim_receive() override {
        // A swap, so that both keep their storage.
        std::swap(m_qp.claimed_receive, m_qp.receives->fetched.front());
        m_qp.receives->fetched.pop();
        m_qp.holds_receive = true;
        m_needs.wqes->fetch_receives(*m_qp.receives);
        // Early, because the credits in ACKs count only the WQEs that are known.
        const HostRing& ring = m_qp.receives->ring;
        if (m_qp.receives->unclaimed() <= ring.size() / 2 && ring.record == Record::idle) {
            m_needs.records->read_receives(*m_qp.receives);
        }
    }

    std::optional<std::uint32_t> unclaimed_receives() const override {
        if (m_qp.context.srq != 0) {
            return std::nullopt;
        }
        return m_qp.own_receives.unclaimed();
    }

    bool can_hold() const override { return m_needs.reorder.has_room(m_frame_bytes); }

    bool permits(transport::Access access, std::uint32_t rkey, std::uint64_t address,
                 std::uint32_t length) const override {
        return m_needs.contexts.check_key(rkey, m_qp.context.pd, address, length, access) !=
               nullptr;
    }

    bool invalidate(std::uint32_t rkey) override {
        return m_needs.contexts.invalidate(rkey, m_qp.context.pd);
    }

private:
    /// A queue counts as empty only after a read of its record that began after the packet came.
    bool awaits_record(ReceiveQueue& queue) const {
        if (!queue.asked) {
            m_needs.records->read_receives(queue);
        }
        queue.asked = queue.ring.record != Record::idle;
        return queue.asked;
    }

    const Needs& m_needs;
    QueuePair& m_qp;
    std::uint32_t m_frame_bytes;
};

}  // namespace hcasim::hca
