#include "rtl_bridge/blocks/link_block.h"

namespace hcasim::rtl {

LinkBlock::LinkBlock(const Site& site)
    : m_channel(site.name().c_str(), site, Contract::of<LinkCommand, LinkResult>()) {}

void LinkBlock::start(const link::FlowSettings& settings) {
    if (settings.kind != link::FlowKind::none) {
        m_channel.require(settings.kind == link::FlowKind::pfc ? Feature::pfc : Feature::credits);
    }
    m_kind = settings.kind;
    call({.op = LinkCommand::Op::start, .settings = settings});
}

void LinkBlock::set_arbitration(const link::VlTables& /*tables*/, bool /*exact*/) {
    m_channel.refuse("VL arbitration tables");
}

void LinkBlock::set_ets(const link::EtsTable& /*table*/) {
    m_channel.refuse("ETS weights or strict priority");
}

std::optional<std::uint8_t> LinkBlock::arbitrate(const link::HeadBytes& heads) {
    const auto grant = call({.op = LinkCommand::Op::arbitrate, .heads = heads}).grant;
    m_channel.expect(!grant || (*grant < heads.size() && heads[*grant] != 0),
                     "grants a lane that has no packet");
    return grant;
}

bool LinkBlock::receive(std::uint8_t lane, std::uint32_t bytes) {
    return !call({LinkCommand::Op::receive, lane, bytes}).dropped;
}

void LinkBlock::release(std::uint8_t lane, std::uint32_t bytes) {
    call({LinkCommand::Op::release, lane, bytes});
}

link::ControlFrame LinkBlock::advertise() {
    const auto frame = call({LinkCommand::Op::advertise}).frame;
    const std::uint32_t lanes =
        m_kind == link::FlowKind::credits ? link::kMostVirtualLanes : link::kPriorities;
    m_channel.expect(frame && frame->lane < lanes,
                     "gives no frame, though it said that it had news");
    m_channel.expect(!frame || (m_news & link::lane_bit(frame->lane)) == 0,
                     "still has news for the lane that it has just advertised");
    return frame.value_or(link::ControlFrame{});
}

void LinkBlock::on_control_frame(link::ControlFrame frame) {
    call({LinkCommand::Op::control, static_cast<std::uint8_t>(frame.lane), frame.value});
}

void LinkBlock::expire() {
    call({LinkCommand::Op::expire});
}

Time LinkBlock::next_deadline() const {
    return m_channel.lockstep() ? m_model.next_deadline(m_lanes) : m_channel.next_deadline();
}

LinkResult LinkBlock::call(const LinkCommand& command) {
    Exchange& exchange = m_channel.begin(command);
    const LinkResult result = m_channel.decide(exchange, [&] {
        const LinkResult model = ask_model(command);
        exchange.expected.set_deadline(next_deadline());
        return model;
    });
    m_news = result.news;
    return result;
}

LinkResult LinkBlock::ask_model(const LinkCommand& command) {
    using Op = LinkCommand::Op;
    const Time now = m_channel.now();
    LinkResult result;
    link::LaneMask backlogged = 0;
    switch (command.op) {
    case Op::start:
        m_model = {};
        m_lanes = {};
        m_model.start(m_lanes, command.settings);
        break;
    case Op::arbitrate:
        for (unsigned lane = 0; lane < command.heads.size(); ++lane) {
            m_lanes[lane].head = command.heads[lane];
            backlogged |= command.heads[lane] != 0 ? link::lane_bit(lane) : link::LaneMask{};
        }
        result.grant = m_model.arbitrate(m_lanes, backlogged, now);
        break;
    case Op::receive:
        result.dropped = !m_model.receive(m_lanes, command.lane, command.value);
        break;
    case Op::release:
        m_model.release(m_lanes, command.lane, command.value);
        break;
    case Op::control:
        m_model.on_control_frame(m_lanes, {command.lane, command.value}, now);
        break;
    case Op::advertise:
        result.frame = m_model.advertise(m_lanes, now);
        break;
    case Op::expire:
        m_model.expire(m_lanes, now);
        break;
    }
    result.news = m_model.news();
    return result;
}

}  // namespace hcasim::rtl
