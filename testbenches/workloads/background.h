#pragma once

#include <functional>
#include <span>

#include "host_if/tcp/stack.h"
#include "testbenches/config/background_options.h"

namespace hcasim::bench {

/// TCP connections that send all they can, on cores of their own, while a workload runs.
class Background : Pinned {
public:
    Background(const BackgroundOptions& options, const host::tcp::Parameters& parameters,
               std::span<host::Driver* const> drivers, std::uint32_t workload_hosts);

    /// Call after the workload's set-up, so that the workload gets the same keys and object numbers
    /// as it would alone.
    void set_up();
    bool is_set_up() const;
    /// Starts sending, and stops soon after `is_over` returns true.
    void start(std::function<bool()> is_over);

    host::tcp::Counters counters() const;
    /// The rate at which background bytes were delivered while the workload ran.
    double gbps() const { return m_gbps; }

private:
    /// One host's end of its background connections.
    class Host final : public host::tcp::Listener {
    public:
        Host(Background& background, host::Driver& driver)
            : m_background(background), m_driver(driver) {}

        void add(host::tcp::Socket socket, bool sends);
        void set_up();
        bool is_set_up() const { return m_opening.done(); }
        void start();
        host::tcp::Stack& stack() { return *m_stack; }
        host::tcp::Counters counters() const {
            return m_stack ? m_stack->counters() : host::tcp::Counters{};
        }

    private:
        host::Task<> open();
        std::uint64_t place(host::tcp::Socket /*socket*/,
                            const host::tcp::Preamble& /*preamble*/) override {
            return 0;
        }
        void on_message(host::tcp::Socket /*socket*/, const host::tcp::Preamble& /*preamble*/,
                        std::uint64_t /*address*/) override {}
        void on_acknowledged(host::tcp::Socket socket, std::uint64_t id) override;

        Background& m_background;
        host::Driver& m_driver;
        std::set<host::tcp::Socket> m_sockets;
        std::set<host::tcp::Socket> m_sending;
        std::uint64_t m_source = 0;
        host::Task<> m_opening;
        std::optional<host::tcp::Stack> m_stack;
    };

    void watch();

    const host::tcp::Parameters& m_parameters;
    std::map<std::uint32_t, Host> m_hosts;
    std::function<bool()> m_is_over;
    Calendar& m_calendar;
    Event m_watch;
    Time m_start;
    double m_gbps = 0;
};

}  // namespace hcasim::bench
