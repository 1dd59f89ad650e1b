#pragma once

#include <deque>

#include "host_if/exec/cm/mad.h"
#include "host_if/exec/common/adapter.h"

namespace hcasim::host::programs {

/// The kernel's use of QP 1, for management datagrams.
class GeneralServices : Pinned {
public:
    using Receiver = std::function<void(std::uint32_t source, const mad::Mad&)>;

    GeneralServices(const Adapter& adapter, Receiver receiver)
        : m_adapter(adapter), m_driver(*adapter.driver), m_receiver(std::move(receiver)) {}

    Task<> open();
    void send(std::uint32_t destination, const mad::Mad& datagram);

private:
    Task<> serve();
    void post_receive(std::uint64_t slot);
    void post_waiting();

    const Adapter& m_adapter;
    Driver& m_driver;
    Receiver m_receiver;
    CompletionChannel* m_interrupts = nullptr;
    CompletionQueue* m_cq = nullptr;
    QueuePair* m_qp = nullptr;
    MemoryRegion m_buffers;
    std::deque<std::pair<std::uint32_t, mad::Mad>> m_waiting;
    Task<> m_task;
};

}  // namespace hcasim::host::programs
