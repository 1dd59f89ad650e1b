#pragma once

#include "host_if/driver/completion_queue.h"

namespace hcasim::host {

/// For --fast: may take a QP's work requests in place of the adapter, and complete them itself.
/// Unless the QP has an SRQ, all its receives must be empty and have the same id.
class Bypass {
public:
    /// The id of a receive that has taken nothing from its SRQ. Any data is in the CQE.
    static constexpr std::uint64_t kNoBuffer = ~0ULL;

    /// What lies behind the QP.
    struct Queues {
        WorkQueue* sends = nullptr;
        /// Null with an SRQ.
        WorkQueue* receives = nullptr;
        CompletionQueue* send_cq = nullptr;
        CompletionQueue* receive_cq = nullptr;
    };

    // Each returns whether it has taken the work.
    virtual bool take_sends(std::span<const SendRequest> requests) = 0;
    virtual bool take_receive(std::uint64_t id) = 0;
    /// The sends that it has taken and not completed. They count against the send queue's depth.
    virtual std::uint32_t sends_held() const = 0;

protected:
    ~Bypass() = default;
};

}  // namespace hcasim::host
