#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "models/base/pinned.h"

namespace hcasim::cpu::gdb {

/// The packets of GDB's remote protocol, over one connection to a port on loopback.
class Connection : Pinned {
public:
    /// Listens on `port`, or with 0 on any that is free. Any wait ends once `gives_up` returns
    /// true. Throws InputError.
    Connection(std::uint16_t port, std::function<bool()> gives_up);
    /// Takes over a socket that is already connected.
    explicit Connection(int socket) : m_socket(socket) {}
    ~Connection();

    std::uint16_t port() const { return m_port; }
    bool is_open() const { return m_listener >= 0 || m_socket >= 0; }
    void close();

    /// Waits for a packet, and before that for GDB to connect. Empty once GDB has gone.
    std::optional<std::string> receive();
    void send(std::string_view payload);
    /// Whether the user has pressed Ctrl-C in GDB. It does not wait.
    bool wants_to_interrupt();

private:
    bool await(int descriptor);
    std::optional<char> next_byte();
    void write(std::string_view bytes);

    std::function<bool()> m_gives_up;
    int m_listener = -1;
    int m_socket = -1;
    std::uint16_t m_port = 0;
    std::string m_input;
    std::size_t m_taken = 0;
};

}  // namespace hcasim::cpu::gdb
