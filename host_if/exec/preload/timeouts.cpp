// Waits for descriptors, semaphores and conditions, whose timeouts are in simulated time.

#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

#include "host_if/exec/preload/clocks.h"
#include "host_if/exec/preload/interpose.h"
#include "host_if/exec/preload/simulator.h"

namespace hcasim::host::preload {
namespace {

constexpr timespec kNoTime{};

/// `attempt` makes the program's own call without waiting, and gives how many are ready.
template <class Attempt>
int await_descriptors(std::vector<pollfd> descriptors, const timespec* timeout,
                      const sigset_t* mask, Attempt attempt) {
    if (timeout != nullptr && !is_valid(*timeout)) {
        return as_minus_one(EINVAL);
    }
    if (const int count = attempt(); count != 0) {
        return count;
    }
    if (timeout != nullptr && timeout->tv_sec == 0 && timeout->tv_nsec == 0) {
        idle();
        return 0;
    }
    const Time deadline = timeout == nullptr ? Time::never() : deadline_after(*timeout);
    descriptors.emplace_back();
    while (true) {
        const Woken woken = wait(Ask::timeout, deadline, descriptors, mask);
        if (woken == Woken::by_signal) {
            return as_minus_one(EINTR);
        }
        if (const int count = attempt(); count != 0 || woken == Woken::by_simulator) {
            return count;
        }
        // Such as a hang-up, which select() does not report of every descriptor.
        for (pollfd& entry : descriptors) {
            entry.fd = (entry.revents & ~entry.events) != 0 ? -1 : entry.fd;
        }
    }
}

std::optional<timespec> from_milliseconds(int count) {
    return count < 0 ? std::nullopt
                     : std::optional(timespec{count / 1000, count % 1000 * 1000000L});
}

/// Counts the signals of conditions, of which several may share a count. Waking is always allowed.
std::atomic<std::uint32_t>& signals_of(const pthread_cond_t* condition) {
    static std::array<std::atomic<std::uint32_t>, 4099> counts;
    return counts[reinterpret_cast<std::uintptr_t>(condition) % counts.size()];
}

/// Asked for by name, the C library may give the versions that it keeps for programs of 2002.
template <class Function>
Function* current_version_of(const char* name) {
    return reinterpret_cast<Function*>(dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2"));
}

struct MutexReleased {
    ~MutexReleased() { pthread_mutex_lock(mutex); }

    pthread_mutex_t* mutex;
};

}  // namespace

HCASIM_EXPORT int ppoll(pollfd* list, nfds_t count, const timespec* timeout, const sigset_t* mask) {
    if (shared_page() == nullptr) {
        return HCASIM_HIDDEN(ppoll)(list, count, timeout, mask);
    }
    return await_descriptors({list, list + count}, timeout, mask,
                             [&] { return HCASIM_HIDDEN(ppoll)(list, count, &kNoTime, mask); });
}

HCASIM_EXPORT int poll(pollfd* list, nfds_t count, int milliseconds) {
    const std::optional<timespec> timeout = from_milliseconds(milliseconds);
    return ppoll(list, count, timeout ? &*timeout : nullptr, nullptr);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
HCASIM_EXPORT int __poll_chk(pollfd* list, nfds_t count, int milliseconds, std::size_t /*room*/) {
    return poll(list, count, milliseconds);
}

HCASIM_EXPORT int pselect(int count, fd_set* reads, fd_set* writes, fd_set* errors,
                          const timespec* timeout, const sigset_t* mask) {
    if (shared_page() == nullptr) {
        return HCASIM_HIDDEN(pselect)(count, reads, writes, errors, timeout, mask);
    }
    const std::array<std::pair<fd_set*, short>, 3> sets{
        {{reads, POLLIN}, {writes, POLLOUT}, {errors, POLLPRI}}};
    std::vector<pollfd> wanted;
    for (const auto& [set, event] : sets) {
        for (int number = 0; set != nullptr && number < count; ++number) {
            if (FD_ISSET(number, set)) {
                wanted.push_back({number, event, 0});
            }
        }
    }
    return await_descriptors(wanted, timeout, mask, [&] {
        // The attempt before has emptied them.
        for (const pollfd& entry : wanted) {
            FD_SET(entry.fd, std::ranges::find_if(sets, [&entry](const auto& set) {
                                 return set.second == entry.events;
                             })->first);
        }
        return HCASIM_HIDDEN(pselect)(count, reads, writes, errors, &kNoTime, mask);
    });
}

HCASIM_EXPORT int select(int count, fd_set* reads, fd_set* writes, fd_set* errors,
                         timeval* timeout) {
    if (shared_page() == nullptr) {
        return HCASIM_HIDDEN(select)(count, reads, writes, errors, timeout);
    }
    if (timeout == nullptr) {
        return pselect(count, reads, writes, errors, nullptr, nullptr);
    }
    const timespec precise{timeout->tv_sec + timeout->tv_usec / 1'000'000,
                           timeout->tv_usec % 1'000'000 * 1000};
    const Time deadline = deadline_after(precise);
    const int result = pselect(count, reads, writes, errors, &precise, nullptr);
    if (deadline != Time::never()) {
        const timespec left = time_until(deadline);
        *timeout = {left.tv_sec, left.tv_nsec / 1000};
    }
    return result;
}

HCASIM_EXPORT int epoll_pwait(int set, epoll_event* events, int most, int milliseconds,
                              const sigset_t* mask) {
    if (shared_page() == nullptr) {
        return HCASIM_HIDDEN(epoll_pwait)(set, events, most, milliseconds, mask);
    }
    const std::optional<timespec> timeout = from_milliseconds(milliseconds);
    return await_descriptors({{set, POLLIN, 0}}, timeout ? &*timeout : nullptr, mask, [&] {
        return HCASIM_HIDDEN(epoll_pwait)(set, events, most, 0, mask);
    });
}

HCASIM_EXPORT int epoll_wait(int set, epoll_event* events, int most, int milliseconds) {
    return epoll_pwait(set, events, most, milliseconds, nullptr);
}

HCASIM_EXPORT int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* instant) {
    if (!is_simulated(clock) || !is_valid(*instant)) {
        return HCASIM_HIDDEN(sem_clockwait)(semaphore, clock, instant);
    }
    const Time deadline = deadline_at(clock, *instant);
    while (sem_trywait(semaphore) != 0) {
        if (now() >= deadline) {
            return as_minus_one(ETIMEDOUT);
        }
        if (wait(Ask::watch, deadline) == Woken::by_signal) {
            return as_minus_one(EINTR);
        }
    }
    return 0;
}

HCASIM_EXPORT int sem_timedwait(sem_t* semaphore, const timespec* instant) {
    return sem_clockwait(semaphore, CLOCK_REALTIME, instant);
}

HCASIM_EXPORT int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                         clockid_t clock, const timespec* instant) {
    if (!is_simulated(clock) || !is_valid(*instant)) {
        return HCASIM_HIDDEN(pthread_cond_clockwait)(condition, mutex, clock, instant);
    }
    const Time deadline = deadline_at(clock, *instant);
    const std::uint32_t before = signals_of(condition);
    if (const int error = pthread_mutex_unlock(mutex)) {
        return error;
    }
    // A thread that is cancelled has it back too.
    const MutexReleased released{mutex};
    while (signals_of(condition) == before) {
        if (now() >= deadline) {
            return ETIMEDOUT;
        }
        wait(Ask::watch, deadline);
    }
    return 0;
}

HCASIM_EXPORT int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                         const timespec* instant) {
    // Where the C library keeps what pthread_condattr_setclock() chose.
    constexpr unsigned kMonotonic = 2;
    const bool is_monotonic = (condition->__data.__wrefs & kMonotonic) != 0;
    return pthread_cond_clockwait(condition, mutex, is_monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME,
                                  instant);
}

HCASIM_EXPORT int pthread_cond_signal(pthread_cond_t* condition) noexcept {
    static auto* const kHidden = current_version_of<int(pthread_cond_t*)>("pthread_cond_signal");
    ++signals_of(condition);
    return kHidden(condition);
}

HCASIM_EXPORT int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
    static auto* const kHidden = current_version_of<int(pthread_cond_t*)>("pthread_cond_broadcast");
    ++signals_of(condition);
    return kHidden(condition);
}

}  // namespace hcasim::host::preload
