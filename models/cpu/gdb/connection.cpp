#include "models/cpu/gdb/connection.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <numeric>

#include "models/base/error.h"
#include "models/base/units.h"

namespace hcasim::cpu::gdb {
namespace {

constexpr char kInterrupt = 3;
constexpr std::size_t kLongestPacket = 1 << 16;

std::uint8_t checksum_of(std::string_view payload) {
    return static_cast<std::uint8_t>(std::accumulate(payload.begin(), payload.end(), 0));
}

void close_if_open(int& descriptor) {
    if (descriptor >= 0) {
        ::close(descriptor);
    }
    descriptor = -1;
}

}  // namespace

Connection::Connection(std::uint16_t port, std::function<bool()> gives_up)
    : m_gives_up(std::move(gives_up)), m_listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const int on = 1;
    setsockopt(m_listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* general = reinterpret_cast<sockaddr*>(&address);
    socklen_t length = sizeof address;
    if (bind(m_listener, general, length) != 0 || listen(m_listener, 1) != 0 ||
        getsockname(m_listener, general, &length) != 0) {
        const std::string cause = std::strerror(errno);
        close();
        throw InputError(fmt::format("cannot listen on port {}: {}", port, cause));
    }
    m_port = ntohs(address.sin_port);
}

Connection::~Connection() {
    close();
}

void Connection::close() {
    close_if_open(m_listener);
    close_if_open(m_socket);
}

bool Connection::await(int descriptor) {
    constexpr int kMillisecondsBetweenLooks = 100;
    pollfd wanted{descriptor, POLLIN, 0};
    while (poll(&wanted, 1, kMillisecondsBetweenLooks) <= 0) {
        if (m_gives_up && m_gives_up()) {
            return false;
        }
    }
    return true;
}

std::optional<char> Connection::next_byte() {
    if (m_listener >= 0) {
        const int on = 1;
        m_socket = await(m_listener) ? accept4(m_listener, nullptr, nullptr, SOCK_CLOEXEC) : -1;
        setsockopt(m_socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        close_if_open(m_listener);
    }
    if (m_taken == m_input.size()) {
        m_input.resize(kLongestPacket);
        const ssize_t count =
            m_socket >= 0 && await(m_socket) ? read(m_socket, m_input.data(), m_input.size()) : 0;
        m_input.resize(std::max<ssize_t>(count, 0));
        m_taken = 0;
    }
    if (m_input.empty()) {
        close();
        return std::nullopt;
    }
    return m_input[m_taken++];
}

std::optional<std::string> Connection::receive() {
    std::optional<std::string> packet;
    while (const std::optional<char> byte = next_byte()) {
        if (*byte == '$') {
            packet.emplace();
        } else if (packet && *byte != '#' && packet->size() < kLongestPacket) {
            *packet += *byte;
        } else if (packet) {
            const std::string digits{next_byte().value_or(0), next_byte().value_or(0)};
            const bool is_intact = *byte == '#' && parse_hex(digits) == checksum_of(*packet);
            write(is_intact ? "+" : "-");
            if (is_intact) {
                return packet;
            }
            packet.reset();
        }
    }
    return std::nullopt;
}

void Connection::send(std::string_view payload) {
    write(fmt::format("${}#{:02x}", payload, checksum_of(payload)));
}

void Connection::write(std::string_view bytes) {
    while (m_socket >= 0 && !bytes.empty()) {
        const ssize_t count = ::send(m_socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count <= 0) {
            close();
        }
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
}

bool Connection::wants_to_interrupt() {
    pollfd wanted{m_socket, POLLIN, 0};
    while (m_socket >= 0 && (m_taken < m_input.size() || poll(&wanted, 1, 0) > 0)) {
        if (next_byte() == kInterrupt) {
            return true;
        }
    }
    return false;
}

}  // namespace hcasim::cpu::gdb
