#include "host_if/exec/thread_watch.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>

#include <array>
#include <utility>

#include "host_if/exec/proc_files.h"
#include "models/base/text.h"

namespace hcasim::host::programs {
namespace {

std::string path_of(ThreadWatch::Sighting thread, std::string_view file) {
    return fmt::format("/proc/{}/task/{}/{}", thread.process, thread.thread, file);
}

}  // namespace

void ThreadWatch::add(Sighting thread) {
    if (m_threads.contains(thread.thread)) {
        return;
    }
    Descriptor status(open(path_of(thread, "status").c_str(), O_RDONLY | O_CLOEXEC));
    needed(!status.is_open() && errno == EMFILE ? -1 : 0, "watch another thread");
    m_threads.emplace(thread.thread, Watched{thread, std::move(status)});
    // It may be about to become a session's leader.
    m_sessions.emplace(thread.process, thread.host);
    if (const pid_t session = getsid(thread.process); session > 0 && session != getsid(0)) {
        m_sessions.emplace(session, thread.host);
    }
}

void ThreadWatch::mark_changed(pid_t thread) {
    if (const auto found = m_threads.find(thread); found != m_threads.end()) {
        found->second.switches = ~0ULL;
    }
}

ThreadWatch::Look ThreadWatch::look(const std::set<pid_t>& held) {
    Look look;
    for (auto place = m_threads.begin(); place != m_threads.end();) {
        Watched& thread = place->second;
        if (held.contains(thread.who.thread)) {
            ++place;
            continue;
        }
        const std::string status = contents_of(thread.status);
        const std::string_view state = field_of(status, "State");
        if (state.empty()) {
            look.changed.push_back(thread.who);
            place = m_threads.erase(place);
            continue;
        }
        // One that is stopped, or waits for a disk, has more to do at this instant.
        if (state.front() != 'S' && state.front() != 'Z') {
            look.running.push_back(thread.who);
        } else {
            const std::uint64_t switches = number_in(status, "voluntary_ctxt_switches") +
                                           number_in(status, "nonvoluntary_ctxt_switches");
            if (std::exchange(thread.switches, switches) != switches) {
                look.changed.push_back(thread.who);
            }
        }
        ++place;
    }
    return look;
}

ThreadWatch::Look ThreadWatch::look_thoroughly() {
    Look result = look({});
    if (!result.is_quiet()) {
        return result;
    }
    // A thread shows as asleep a moment before it has made sure that it must be.
    for (const auto& [id, thread] : m_threads) {
        if (contents_of(path_of(thread.who, "syscall")).starts_with("running")) {
            result.running.push_back(thread.who);
        }
    }
    discover(result);
    return result;
}

void ThreadWatch::discover(Look& look) {
    for (const pid_t process : numbers_in("/proc")) {
        const auto known = m_threads.find(process);
        const auto session = m_sessions.find(getsid(process));
        if (known == m_threads.end() && session == m_sessions.end()) {
            continue;
        }
        const std::uint32_t host =
            known == m_threads.end() ? session->second : known->second.who.host;
        for (const pid_t thread : numbers_in(fmt::format("/proc/{}/task", process))) {
            if (!m_threads.contains(thread)) {
                add(look.changed.emplace_back(Sighting{host, process, thread}));
            }
        }
    }
}

std::vector<ThreadWatch::Sighting> ThreadWatch::threads() const {
    std::vector<Sighting> all;
    for (const auto& [id, thread] : m_threads) {
        if (field_of(contents_of(thread.status), "State").starts_with('S')) {
            all.push_back(thread.who);
        }
    }
    return all;
}

std::string ThreadWatch::name_of(Sighting thread) {
    return printable(field_of(contents_of(path_of(thread, "status")), "Name"));
}

std::string ThreadWatch::wait_of(Sighting thread) {
    const long call = std::atol(contents_of(path_of(thread, "syscall")).c_str());
    switch (call) {
    case SYS_accept:
    case SYS_accept4:
        return "a connection to its socket";
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
        return "something to read";
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
        return "one of its descriptors";
    case SYS_futex:
        return "another thread";
    case SYS_wait4:
    case SYS_waitid:
        return "a child to end";
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
        return "a signal";
    default:
        return fmt::format("system call {} to return", call);
    }
}

}  // namespace hcasim::host::programs
