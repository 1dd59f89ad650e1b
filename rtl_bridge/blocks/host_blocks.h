#pragma once

#include "models/hca/hca.h"
#include "rtl_bridge/blocks/icrc_block.h"
#include "rtl_bridge/blocks/link_block.h"
#include "rtl_bridge/blocks/requester_block.h"
#include "rtl_bridge/blocks/responder_block.h"
#include "rtl_bridge/blocks/scheduler_block.h"

namespace hcasim::rtl {

/// The RTL blocks of one adapter, as the harness's parameters choose them.
class HostBlocks : Pinned {
public:
    HostBlocks(Harness& harness, std::uint32_t host, hca::Hca& adapter,
               const hca::Parameters& parameters);

    void start();
    const std::vector<Channel*>& channels() const { return m_channels; }

private:
    hca::Hca& m_adapter;
    hca::Arbitration m_policy;
    std::unique_ptr<RequesterBlock> m_requester;
    std::unique_ptr<ResponderBlock> m_responder;
    std::unique_ptr<IcrcBlock> m_outgoing_icrc;
    std::unique_ptr<IcrcBlock> m_incoming_icrc;
    std::unique_ptr<LinkBlock> m_link;
    std::unique_ptr<SchedulerBlock> m_scheduler;
    std::vector<Channel*> m_channels;
};

}  // namespace hcasim::rtl
