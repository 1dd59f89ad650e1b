#include "traces/player/fast/crowd.h"

#include <algorithm>
#include <utility>

namespace hcasim::traces {
namespace {

/// Loads are sums that have been added to and taken from many times.
constexpr double kRounding = 1e-6;

}  // namespace

std::array<double, 2> Crowd::Member::work_until(Time now) const {
    std::array<double, 2> total = work;
    total[company_of(slowing)] += (now - since).in_ns() / slowing;
    return total;
}

void Crowd::affect(Member& member, Time now) {
    if (!std::exchange(member.is_affected, true)) {
        member.work = member.work_until(now);
        member.since = now;
        m_affected.push_back(&member);
    }
}

void Crowd::tell_affected() {
    for (Member* member : m_affected) {
        member->is_affected = false;
        member->on_change();
    }
    m_affected.clear();
}

void Crowd::enter(Member& member, Time now) {
    member.since = now;
    for (const auto [number, share] : *member.uses) {
        m_links.resize(std::max<std::size_t>(m_links.size(), number + 1));
        Link& link = m_links[number];
        link.load += share;
        link.members.push_back(&member);
        for (std::size_t index = 0; link.load > 1 && index < link.members.size(); ++index) {
            if (Member& other = *link.members[index]; link.load > other.slowing + kRounding) {
                affect(other, now);
                other.slowing = link.load;
            }
        }
    }
    tell_affected();
}

void Crowd::leave(Member& member, Time now) {
    for (const auto [number, share] : *member.uses) {
        Link& link = m_links[number];
        std::erase(link.members, &member);
        for (std::size_t index = 0; link.load > 1 && index < link.members.size(); ++index) {
            if (Member& other = *link.members[index]; link.load > other.slowing - kRounding) {
                affect(other, now);
            }
        }
        link.load = link.members.empty() ? 0 : link.load - share;
    }
    for (Member* other : m_affected) {
        other->slowing = 1;
        for (const LinkUse use : *other->uses) {
            other->slowing = std::max(other->slowing, m_links[use.link].load);
        }
    }
    tell_affected();
}

}  // namespace hcasim::traces
