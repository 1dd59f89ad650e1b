#include "testbenches/workloads/background.h"

namespace hcasim::bench {
namespace {

constexpr std::uint64_t kBackgroundMessageBytes = 1 << 20;

}  // namespace

Background::Background(const BackgroundOptions& options, const host::tcp::Parameters& parameters,
                       std::span<host::Driver* const> drivers, std::uint32_t workload_hosts)
    : m_parameters(parameters),
      m_calendar(drivers.front()->cpu().calendar()),
      m_watch(m_calendar.event<&Background::watch>(this)) {
    const auto host_at = [&](std::uint32_t number) -> Host& {
        return m_hosts.try_emplace(number, *this, *drivers[number]).first->second;
    };
    for (const auto& [sender, receiver] : options.among(workload_hosts)) {
        for (std::uint16_t number = 0; number < options.connections; ++number) {
            host_at(sender).add({receiver, number}, true);
            host_at(receiver).add({sender, number}, false);
        }
    }
}

void Background::set_up() {
    for (auto& [number, host] : m_hosts) {
        host.set_up();
    }
}

bool Background::is_set_up() const {
    return std::ranges::all_of(m_hosts, [](const auto& entry) { return entry.second.is_set_up(); });
}

void Background::start(std::function<bool()> is_over) {
    m_is_over = std::move(is_over);
    m_start = m_calendar.now();
    for (auto& [number, host] : m_hosts) {
        host.start();
    }
    watch();
}

void Background::watch() {
    const Time elapsed = m_calendar.now() - m_start;
    m_gbps = 8 * static_cast<double>(counters().received_bytes) / std::max(elapsed.in_ns(), 1.0);
    if (!m_is_over()) {
        // It overruns the workload by a thousandth, at most.
        m_calendar.schedule(m_calendar.now() + std::max(Time::us(1), elapsed / 1000), m_watch);
        return;
    }
    for (auto& [number, host] : m_hosts) {
        host.stack().stop();
    }
}

host::tcp::Counters Background::counters() const {
    host::tcp::Counters total;
    for (const auto& [number, host] : m_hosts) {
        accumulate(total, host.counters());
    }
    return total;
}

void Background::Host::add(host::tcp::Socket socket, bool sends) {
    m_sockets.insert(socket);
    if (sends) {
        m_sending.insert(socket);
    }
}

void Background::Host::set_up() {
    m_opening = open();
    m_opening.start();
}

host::Task<> Background::Host::open() {
    if (!m_driver.is_open()) {
        co_await m_driver.open();
    }
    const host::ProtectionDomain pd = co_await m_driver.alloc_pd();
    m_source = m_driver.memory().allocate(kBackgroundMessageBytes);
    const host::MemoryRegion source = co_await m_driver.register_region(
        pd, m_source, kBackgroundMessageBytes, HCA_ACCESS_TIMING_ONLY);
    m_stack.emplace(m_driver, m_background.m_parameters, *this, host::tcp::Stack::Role::background,
                    false);
    co_await m_stack->open(pd, source.key, m_sockets);
}

void Background::Host::start() {
    const std::uint64_t waiting =
        m_background.m_parameters.window.count() / kBackgroundMessageBytes + 2;
    for (const host::tcp::Socket socket : m_sending) {
        for (std::uint64_t count = 0; count < waiting; ++count) {
            on_acknowledged(socket, 0);
        }
    }
}

void Background::Host::on_acknowledged(host::tcp::Socket socket, std::uint64_t /*id*/) {
    m_stack->send(socket, {{kBackgroundMessageBytes}, m_source});
}

}  // namespace hcasim::bench
