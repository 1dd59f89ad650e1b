#pragma once

#include <memory>
#include <set>

#include "host_if/tcp/core.h"

namespace hcasim::host::tcp {

/// A host's kernel TCP, as one program sees it: messages over connections that exist from the
/// start.
class Stack : Pinned {
public:
    /// Tells apart the stacks of one host. Each talks only to its own role on other hosts.
    enum class Role : std::uint8_t { workload, background };

    /// The driver must be open.
    Stack(Driver& driver, const Parameters& parameters, Listener& listener, Role role,
          bool carries_bytes);

    /// Sets up the cores that serve `sockets`. `source_key` is the L_Key of the memory that
    /// messages are sent from.
    Task<> open(ProtectionDomain pd, std::uint32_t source_key, std::set<Socket> sockets);
    void send(Socket socket, const Message& message);
    void stop();

    Counters counters() const;

private:
    std::uint32_t core_of(Socket socket) const;

    Driver& m_driver;
    Role m_role;
    Counters m_counters;
    Connection::Context m_context;
    /// The cores that have connections, by number.
    std::map<std::uint32_t, Core> m_cores;
};

}  // namespace hcasim::host::tcp
