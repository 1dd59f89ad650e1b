#include "host_if/tcp/stack.h"

namespace hcasim::host::tcp {
namespace {

/// Beyond those that the workloads give their RDMA.
constexpr std::uint32_t kFirstQpNumber = 0xFFFF00;
constexpr std::uint32_t kQpsOfARole = 16;

std::uint32_t mss_for(const Parameters& parameters, std::uint32_t mtu) {
    return std::min(parameters.mss.value_or(Bytes{mtu}).count32(), mtu - kHeaderBytes);
}

}  // namespace

Stack::Stack(Driver& driver, const Parameters& parameters, Listener& listener, Role role,
             bool carries_bytes)
    : m_driver(driver), m_role(role), m_context{parameters,
                                                mss_for(parameters, driver.device().mtu),
                                                driver.memory(),
                                                carries_bytes,
                                                listener,
                                                m_counters} {}

/// It stands for the adapter's receive-side scaling, with a hash that is the same both ways.
std::uint32_t Stack::core_of(Socket socket) const {
    return (m_driver.device().address + socket.peer + socket.number) % m_context.parameters.cores;
}

Task<> Stack::open(ProtectionDomain pd, std::uint32_t source_key, std::set<Socket> sockets) {
    for (const Socket socket : sockets) {
        const std::uint32_t number = core_of(socket);
        const Core::Setup setup{
            pd, source_key,
            kFirstQpNumber + static_cast<std::uint32_t>(m_role) * kQpsOfARole + number};
        m_cores.try_emplace(number, m_driver, m_context, setup).first->second.add(socket);
    }
    for (auto& [number, core] : m_cores) {
        co_await core.open();
    }
}

void Stack::send(Socket socket, const Message& message) {
    m_cores.at(core_of(socket)).send(socket, message);
}

void Stack::stop() {
    for (auto& [number, core] : m_cores) {
        core.stop();
    }
}

Counters Stack::counters() const {
    Counters counters = m_counters;
    for (const auto& [number, core] : m_cores) {
        counters.cpu_ns += core.busy_time().in_ps() / 1000;
    }
    return counters;
}

}  // namespace hcasim::host::tcp
