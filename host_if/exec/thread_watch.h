#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "host_if/exec/common/descriptor.h"

namespace hcasim::host::programs {

/// Finds out from /proc whether any thread of the programs can run. They also wait in ways that the
/// simulator is not told of: on sockets, locks and children.
class ThreadWatch {
public:
    struct Sighting {
        std::uint32_t host = 0;
        pid_t process = 0;
        pid_t thread = 0;
    };

    struct Look {
        /// Those that are not asleep.
        std::vector<Sighting> running;
        /// Those that have run, begun or ended since they were last looked at.
        std::vector<Sighting> changed;

        bool is_quiet() const { return running.empty() && changed.empty(); }
    };

    /// Its process's other threads, and the processes of its session, will be found too.
    void add(Sighting thread);
    /// It has been woken, so the next look at it is no proof of anything.
    void mark_changed(pid_t thread);
    /// At all but those that are known to be held. If it is quiet, they all were at one instant.
    Look look(const std::set<pid_t>& held);
    /// Also at those, and for new threads and processes.
    Look look_thoroughly();

    std::vector<Sighting> threads() const;
    /// The name of its program.
    static std::string name_of(Sighting thread);
    /// What the system call that it sleeps in waits for.
    static std::string wait_of(Sighting thread);

private:
    struct Watched {
        Sighting who;
        Descriptor status;
        std::uint64_t switches = ~0ULL;
    };

    void discover(Look& look);

    std::map<pid_t, Watched> m_threads;
    /// With their hosts.
    std::map<pid_t, std::uint32_t> m_sessions;
};

}  // namespace hcasim::host::programs
