#include "testbenches/cluster/firmware_watch.h"

#include <fmt/format.h>

namespace hcasim::bench {

FirmwareWatch::FirmwareWatch(Cluster& cluster, const std::set<std::uint32_t>& hosts) {
    for (const std::uint32_t host : hosts) {
        hca::embedded::Controller* controller = m_controllers[host] =
            cluster.hca(host).controller();
        controller->system().on_line = std::bind_front(&FirmwareWatch::add_line, this, host);
    }
}

void FirmwareWatch::add_line(std::uint32_t host, const hca::embedded::UartLine& line) {
    constexpr std::uint64_t kMostLines = 10'000;
    if (m_report.uart_lines++ < kMostLines) {
        m_report.uart.push_back({host, line.time, line.text});
    }
    if (m_live_uart) {
        m_live_uart(fmt::format("host{}: {}\n", host, line.text));
    }
}

void FirmwareWatch::trace_registers(const Sink& sink) {
    for (const auto& [host, controller] : m_controllers) {
        cpu::Processor& processor = controller->processor();
        controller->on_access = [sink, number = host, &processor](
                                    const abi::Register& entry, bool writes, std::uint32_t value) {
            sink(fmt::format("{:12.3f} host{} {} {:<26} {:#010x} at {}\n", processor.now().in_ns(),
                             number, writes ? "write" : "read ", entry.name, value,
                             processor.image().describe(processor.hart().pc)));
        };
    }
}

void FirmwareWatch::debug(cpu::gdb::Connection& connection, Sink live_uart) {
    hca::embedded::Controller* controller = m_controllers.begin()->second;
    m_server.emplace(connection, controller->processor(),
                     std::bind_front(&hca::embedded::Controller::peek, controller));
    m_live_uart = std::move(live_uart);
}

void FirmwareWatch::look_for_interrupt() {
    if (m_server) {
        m_server->look_for_interrupt();
    }
}

Time FirmwareWatch::last_activity() const {
    Time last;
    for (const auto& [host, controller] : m_controllers) {
        last = std::max(last, controller->processor().now());
    }
    return last;
}

std::vector<std::string> FirmwareWatch::diagnoses() const {
    std::vector<std::string> sentences;
    for (const auto& [host, controller] : m_controllers) {
        if (!controller->processor().has_failed()) {
            sentences.push_back(controller->diagnosis());
        }
    }
    return sentences;
}

FirmwareReport FirmwareWatch::finish(bool succeeded) {
    for (const auto& [host, controller] : m_controllers) {
        controller->system().flush_uart();
        const cpu::Processor& processor = controller->processor();
        m_report.instructions += processor.hart().csrs.instructions;
        m_report.cycles += processor.hart().csrs.cycles;
        for (const auto& [name, cycles] : processor.cycles_by_function()) {
            m_report.cycles_by_function[name] += cycles;
        }
    }
    std::ranges::stable_sort(m_report.uart, {},
                             [](const FirmwareReport::Line& entry) { return entry.time; });
    if (m_server) {
        m_server->on_end(succeeded);
    }
    return m_report;
}

}  // namespace hcasim::bench
