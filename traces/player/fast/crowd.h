#pragma once

#include <array>
#include <vector>

#include "models/base/callback.h"
#include "models/base/time.h"

namespace hcasim::traces {

/// The share of a link's time that an operation takes at its full pace.
struct LinkUse {
    std::uint32_t link = 0;
    double share = 0;
};

/// The operations that are under way, and how much they slow each other. One whose busiest link is
/// asked for twice its rate goes at half its pace.
class Crowd {
public:
    /// Alone or among others, as an index.
    static std::size_t company_of(double slowing) { return slowing > 1.1 ? 1 : 0; }

    struct Member {
        /// The nanoseconds at its full pace that it has had, by company.
        std::array<double, 2> work_until(Time now) const;

        const std::vector<LinkUse>* uses = nullptr;
        /// Called after `slowing` has changed.
        Callback<> on_change;
        double slowing = 1;
        Time since;
        std::array<double, 2> work{};
        bool is_affected = false;
    };

    void enter(Member& member, Time now);
    void leave(Member& member, Time now);

private:
    struct Link {
        double load = 0;
        std::vector<Member*> members;
    };

    void affect(Member& member, Time now);
    void tell_affected();

    std::vector<Link> m_links;
    std::vector<Member*> m_affected;
};

}  // namespace hcasim::traces
