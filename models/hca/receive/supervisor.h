#pragma once

#include "models/hca/common/core.h"
#include "models/hca/context/gate.h"

namespace hcasim::hca {

/// Carries out what follows from a change in a QP: its timer, its completions, its error states
/// and flushing, and asynchronous events.
class Supervisor {
public:
    /// Completions join the incoming payloads in `writes`, so that none passes its data.
    Supervisor(Core& core, Gate<WriteJob>& writes) : m_core(core), m_writes(writes) {}

    void on_modified(QueuePair& qp, std::uint8_t old_state);
    void on_timeout(QueuePair& qp);
    void apply(QueuePair& qp, const transport::RequesterActions& actions, Time rnr_delay = {});
    void settle(QueuePair& qp);
    void fatal(QueuePair& qp);

    /// `with_data` puts the packet's payload in the CQE.
    void complete_receive(QueuePair& qp, transport::ReceiveCompletion result,
                          const wire::Packet& packet, bool with_data);
    void raise_event(hca_event event, std::uint32_t number);
    void post_event(std::uint8_t event, std::uint32_t number);
    void post(std::uint32_t cq, const hca_cqe& cqe);

private:
    void set_path(QueuePair& qp) const;
    void count(transport::Finding finding);
    void enter_error(QueuePair& qp);
    void complete_sends(QueuePair& qp);
    void flush_receives(QueuePair& qp);
    hca_cqe receive_cqe(const QueuePair& qp, std::uint64_t id, transport::Status status);

    Core& m_core;
    Gate<WriteJob>& m_writes;
};

}  // namespace hcasim::hca
