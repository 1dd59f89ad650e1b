#include "traces/player/fast/shared_collective.h"

namespace hcasim::traces {

void SharedCollective::on_start(std::uint32_t place, Participant& rank, std::uint32_t index,
                                Time now) {
    m_members[place] = {&rank, index, now};
    ++m_started;
    if (m_is_sending) {
        m_stretches.disturb();
        launch(m_members[place], false);
    }
}

void SharedCollective::on_finish(std::uint32_t place, Time now) {
    m_members[place].finish = now;
    ++m_finished;
    if (m_is_sending) {
        m_stretches.disturb();
    }
    if (have_all_finished()) {
        on_all_finished();
    }
}

void SharedCollective::send(double share) {
    m_is_sending = true;
    m_stretches.disturb();
    prepare(share);
    for (const Member& member : m_members) {
        if (member.rank != nullptr) {
            launch(member, true);
        }
    }
}

void SharedCollective::end_unsent(std::uint32_t place) {
    m_is_ending = true;
    m_members[place].rank->end_unsent(m_members[place].index);
}

}  // namespace hcasim::traces
