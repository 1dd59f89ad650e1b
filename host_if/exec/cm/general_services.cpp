#include "host_if/exec/cm/general_services.h"

#include "models/wire/headers.h"

namespace hcasim::host::programs {
namespace {

constexpr std::uint32_t kGeneralServicesQkey = 0x80010000;
constexpr std::uint32_t kSlots = 128;
constexpr std::uint32_t kSlotBytes = wire::kGrhBytes + sizeof(mad::Mad);

}  // namespace

Task<> GeneralServices::open() {
    // One more slot is for the datagram that is being sent.
    constexpr std::uint64_t kBytes = (kSlots + 1) * kSlotBytes;
    QpInit init{.service = HCA_UD,
                .number = HCA_GENERAL_SERVICES_QP,
                .send_depth = kSlots,
                .receive_depth = kSlots,
                .max_inline = sizeof(mad::Mad)};
    init.pd = co_await m_driver.alloc_pd();
    m_buffers = co_await m_driver.register_region(init.pd, m_driver.memory().allocate(kBytes),
                                                  kBytes, HCA_ACCESS_LOCAL_WRITE);
    m_interrupts = co_await m_driver.create_channel();
    const CqInit cq{.depth = 2 * kSlots, .channel = m_interrupts};
    m_cq = co_await m_driver.create_cq(cq);
    init.send_cq = m_cq;
    init.receive_cq = m_cq;
    m_qp = co_await m_driver.create_qp(init);
    const QpAttributes attributes{
        .policy = m_adapter.policy, .pkey = m_adapter.pkeys.front(), .qkey = kGeneralServicesQkey};
    co_await m_driver.connect(m_qp, attributes);
    for (std::uint64_t slot = 0; slot < kSlots; ++slot) {
        post_receive(slot);
    }
    m_task = serve();
    m_task.start();
}

void GeneralServices::post_receive(std::uint64_t slot) {
    const hca_sge buffer{m_buffers.address + slot * kSlotBytes, kSlotBytes, m_buffers.key};
    m_qp->post_receive(slot, {&buffer, 1});
}

void GeneralServices::send(std::uint32_t destination, const mad::Mad& datagram) {
    m_waiting.emplace_back(destination, datagram);
    post_waiting();
}

void GeneralServices::post_waiting() {
    const hca_sge buffer{m_buffers.address + kSlots * kSlotBytes, sizeof(mad::Mad), m_buffers.key};
    for (; !m_waiting.empty() && m_qp->free_send_slots() > 0; m_waiting.pop_front()) {
        m_driver.memory().store(buffer.address, m_waiting.front().second);
        m_qp->post_send({.flags = HCA_SEND_SIGNALLED | HCA_SEND_INLINE,
                         .list = {&buffer, 1},
                         .remote_address = m_waiting.front().first,
                         .rkey = kGeneralServicesQkey,
                         .dest_qp = HCA_GENERAL_SERVICES_QP});
    }
}

Task<> GeneralServices::serve() {
    while (true) {
        m_cq->arm();
        co_await m_interrupts->next_event();
        while (const std::optional<hca_cqe> cqe = m_cq->poll()) {
            if (is_receive(*cqe) && cqe->status == HCA_WC_SUCCESS) {
                const auto datagram = m_driver.memory().load<mad::Mad>(
                    m_buffers.address + cqe->id * kSlotBytes + wire::kGrhBytes);
                post_receive(cqe->id);
                m_receiver(cqe->source_address, datagram);
            }
        }
        post_waiting();
    }
}

}  // namespace hcasim::host::programs
