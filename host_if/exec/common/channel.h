// What a program's threads and the simulator say to each other. Both ends are built together, and
// the preloaded library travels inside hcasim, so this format needs no version.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>

#include "models/base/time.h"

namespace hcasim::host::programs {

constexpr const char* kSocketVariable = "HCASIM_SOCKET";
constexpr const char* kHostVariable = "HCASIM_HOST";
constexpr const char* kHostCountVariable = "HCASIM_HOSTS";
constexpr std::uint32_t kMostHosts = 128;
/// Asks a running thread whether it only spins. A program without our handler ignores it.
constexpr int kProbeSignal = SIGURG;

/// Programs may only read it, and it changes only while all of them wait.
struct SharedPage {
    Time now;
    /// What the system's clocks showed at time zero.
    std::int64_t realtime_seconds;
    std::int64_t monotonic_seconds;
    /// By host: the adapter's writes to the driver's rings. While it stands, an empty CQ stays so.
    std::array<std::uint64_t, kMostHosts> ring_writes;
};

enum class Ask : std::uint8_t {
    /// The connection then stays silent, and its end is the process's. It gets the SharedPage.
    open_process,
    /// One of calls.h.
    call,
    /// Waits only for the simulation to reach the thread's own clock.
    catch_up,
    sleep,
    /// The thread waits in the system, for its own descriptors. The reply is its timeout.
    timeout,
    /// These three end when the adapter has written to the host or another of its threads has run,
    /// and now and then anyway. The thread has found a queue empty, ...
    idle,
    /// ... or loops on memory, ...
    spin,
    /// ... or waits for a semaphore or a condition. An idle's value is the polls it stood for.
    watch,
    /// Its value is what was left of the last one, in picoseconds.
    alarm,
};

/// A new one takes the place of a wait that has not been answered.
struct Request {
    Ask ask = Ask::catch_up;
    /// Since the last request: a thread or process was made, a socket listens, a clock was read.
    bool spawned = false;
    bool listens = false;
    bool read_clock = false;
    std::uint32_t sequence = 0;
    std::int32_t thread = 0;
    std::uint32_t host = 0;
    /// The thread's clock, which may be ahead of the simulation's.
    Time time;
    Time deadline = Time::never();
    /// Its place in Calls, and the address of its structure, which is changed in place.
    std::uint32_t call = 0;
    void* argument = nullptr;
};

struct Reply {
    std::uint32_t sequence = 0;
    int error = 0;
    std::int64_t value = 0;
};

}  // namespace hcasim::host::programs
