#pragma once

#include <deque>
#include <memory>

#include "host_if/exec/common/adapter.h"
#include "host_if/exec/common/calls.h"
#include "host_if/exec/common/descriptor.h"

namespace hcasim::host::programs {

/// Events for a program, with a real descriptor that is readable while there are any. So the
/// program can block, poll and be interrupted as it would with a device.
class EventQueue : public std::enable_shared_from_this<EventQueue> {
public:
    EventQueue(Agenda& agenda, OpenQueue::Kind kind);

    int descriptor() const { return m_program_end.get(); }
    OpenQueue::Kind kind() const { return m_kind; }

    void push(const ProgramEvent& event);
    std::optional<ProgramEvent> take();
    /// Removes the events that match, and returns them.
    std::vector<ProgramEvent> remove_if(const std::function<bool(const ProgramEvent&)>& matches);

private:
    void review();
    void show_level() const;

    Agenda& m_agenda;
    OpenQueue::Kind m_kind;
    Descriptor m_program_end;
    Descriptor m_own_end;
    std::deque<ProgramEvent> m_events;
};

}  // namespace hcasim::host::programs
