#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "host_if/exec/common/channel.h"
#include "host_if/exec/common/process.h"
#include "models/base/pinned.h"

namespace hcasim::host::programs {

/// A program's thread that has connected.
struct Thread {
    Descriptor socket;
    pid_t peer = 0;
    pid_t id = 0;
    /// Null until its first request.
    std::shared_ptr<Process> process;
    /// Until it is answered.
    std::optional<Request> request;
    bool request_is_new = false;

    /// How long it has idled since it last slept, or made a call that did something.
    Time idle_time;
    Time wait_start;
    bool has_spun = false;
    bool woken_by_neighbour = false;
    /// The event that it last asked for in vain.
    std::string wish;

    /// Whether only a reply can make it run.
    bool is_held() const { return request && request->ask != Ask::timeout; }
};

/// The simulator's end of the programs' connections. Its socket has no file, and takes only
/// processes of the same user.
class Switchboard : Pinned {
public:
    explicit Switchboard(std::uint32_t hosts);
    ~Switchboard();

    const std::string& name() const { return m_name; }
    SharedPage& page() { return *m_page; }
    /// By a serial number.
    std::map<std::uint64_t, Thread>& threads() { return m_threads; }
    const std::map<std::uint64_t, Thread>& threads() const { return m_threads; }

    struct Heard {
        bool anything = false;
        bool other = false;
    };

    /// Takes what has come, after waiting so long for something, or for the `other` descriptor.
    Heard receive(std::chrono::nanoseconds patience, int other);
    static void reply(Thread& thread, int error, std::int64_t value, int descriptor = -1);
    std::vector<std::shared_ptr<Process>> take_ended() { return std::exchange(m_ended, {}); }

private:
    void accept_all();
    /// Gives whether to keep the thread.
    bool read_request(Thread& thread);

    std::uint32_t m_hosts;
    std::string m_name;
    Descriptor m_listener;
    Descriptor m_page_file;
    SharedPage* m_page = nullptr;
    std::map<std::uint64_t, Thread> m_threads;
    std::uint64_t m_serials = 0;
    std::vector<std::shared_ptr<Process>> m_processes;
    std::vector<std::shared_ptr<Process>> m_ended;
};

}  // namespace hcasim::host::programs
