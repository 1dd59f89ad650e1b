#pragma once

#include <deque>

#include "host_if/payload.h"
#include "host_if/tcp/stack.h"
#include "testbenches/workload.h"
#include "testbenches/workloads/perf/perf_test.h"

namespace hcasim::bench {

/// A send or write test over TCP, with a connection for each QP.
class TcpPerfWorkload final : public Workload {
public:
    /// Throws InputError for a test or an option that TCP has no counterpart of.
    explicit TcpPerfWorkload(PerfTest test);

    std::uint32_t hosts() const override { return m_test.options.server + 1; }
    double expected_bytes() const override;
    bool reliable() const override { return true; }

    void set_up(const Config& config, std::span<host::Driver* const> drivers) override;
    bool is_set_up() const override {
        return m_sides[0].opening.done() && m_sides[1].opening.done();
    }
    void start() override;

    bool finished() const override { return m_rows.size() == m_test.sizes.size(); }
    Time last_finish() const override { return m_last_finish; }
    Time busy_until() const override { return {}; }
    host::tcp::Counters tcp_counters() const override;
    std::vector<std::string> waits() const override;
    void report(Result& result, Time time_zero) const override;

private:
    using Socket = host::tcp::Socket;
    using Preamble = host::tcp::Preamble;

    /// One of the test's two hosts.
    struct Side final : host::tcp::Listener {
        Side(TcpPerfWorkload& own_workload, host::Driver& own_driver, std::uint32_t own_peer,
             bool carries_bytes);

        host::Task<> open(const host::tcp::Parameters& parameters, bool carries_bytes);
        void send(std::uint16_t connection);
        std::uint64_t place(Socket socket, const Preamble& preamble) override;
        void on_message(Socket socket, const Preamble& preamble, std::uint64_t address) override;
        void on_acknowledged(Socket socket, std::uint64_t id) override;

        TcpPerfWorkload& workload;
        host::Driver& driver;
        std::uint32_t peer;
        host::PayloadSpace payload;
        std::optional<host::tcp::Stack> stack;
        host::Task<> opening;
        /// How many messages of the present size each connection has yet to send.
        std::vector<std::uint32_t> unsent;
    };

    Time now() const { return m_sides[0].driver.cpu().calendar().now(); }
    void on_round_trip();
    void on_delivered();
    void finish_size(ResultRow row);

    PerfTest m_test;
    std::deque<Side> m_sides;
    std::vector<ResultRow> m_rows;
    std::uint64_t m_messages = 0;
    std::uint64_t m_bytes = 0;
    Time m_last_finish;

    // The measurement of the present size.
    Time m_started;
    std::uint64_t m_acknowledged = 0;
    std::vector<Time> m_samples;
};

}  // namespace hcasim::bench
