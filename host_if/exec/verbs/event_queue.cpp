#include "host_if/exec/verbs/event_queue.h"

#include <sys/socket.h>

#include "host_if/exec/common/refusal.h"

namespace hcasim::host::programs {

EventQueue::EventQueue(Agenda& agenda, OpenQueue::Kind kind) : m_agenda(agenda), m_kind(kind) {
    std::array<int, 2> ends{};
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0,
            "the simulator has run out of descriptors", EMFILE);
    m_program_end = Descriptor(ends[0]);
    m_own_end = Descriptor(ends[1]);
}

void EventQueue::push(const ProgramEvent& event) {
    m_events.push_back(event);
    review();
}

std::optional<ProgramEvent> EventQueue::take() {
    if (m_events.empty()) {
        return std::nullopt;
    }
    const ProgramEvent event = m_events.front();
    m_events.pop_front();
    review();
    return event;
}

std::vector<ProgramEvent> EventQueue::remove_if(
    const std::function<bool(const ProgramEvent&)>& matches) {
    std::vector<ProgramEvent> removed;
    std::ranges::copy_if(m_events, std::back_inserter(removed), matches);
    std::erase_if(m_events, matches);
    if (!removed.empty()) {
        review();
    }
    return removed;
}

void EventQueue::review() {
    if (m_events.empty()) {
        show_level();
    } else {
        m_agenda.disturb([queue = shared_from_this()] { queue->show_level(); });
    }
}

void EventQueue::show_level() const {
    char token = 0;
    recv(m_program_end.get(), &token, 1, MSG_DONTWAIT);
    if (!m_events.empty()) {
        send(m_own_end.get(), &token, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
}

}  // namespace hcasim::host::programs
