#pragma once

#include <array>
#include <deque>

#include "host_if/platform/memory.h"
#include "host_if/tcp/counters.h"
#include "host_if/tcp/sender.h"

namespace hcasim::host::tcp {

/// The header that precedes each message in the byte stream.
struct Preamble {
    std::uint64_t length = 0;
    /// Bytes for the application's own use.
    std::array<std::byte, 56> note{};
};

struct Message {
    Preamble preamble;
    /// The address of the message's bytes in the sender's memory.
    std::uint64_t address = 0;
    std::uint64_t id = 0;
};

/// Identifies a connection: the host at its other end, and a number that both ends share.
struct Socket {
    std::uint32_t peer = 0;
    std::uint16_t number = 0;

    auto operator<=>(const Socket&) const = default;
};

/// The callbacks of the application that uses the stack.
class Listener {
public:
    /// Returns the address for the bytes of a message that has begun to arrive.
    virtual std::uint64_t place(Socket socket, const Preamble& preamble) = 0;
    virtual void on_message(Socket socket, const Preamble& preamble, std::uint64_t address) = 0;
    virtual void on_acknowledged(Socket socket, std::uint64_t id) = 0;

protected:
    ~Listener() = default;
};

/// One end of a TCP connection, with a stream each way. No segment holds parts of two messages.
class Connection {
public:
    struct Segment {
        Block block;
        /// The message's preamble if the segment begins a message, or else null.
        const Preamble* preamble = nullptr;
        // Where the segment's bytes after any preamble are, in the sender's memory.
        std::uint64_t address = 0;
        std::uint32_t length = 0;
        bool resent = false;
    };

    /// What all the connections of a stack share.
    struct Context {
        const Parameters& parameters;
        std::uint32_t mss;
        Memory& memory;
        bool carries_bytes;
        Listener& listener;
        Counters& counters;
    };

    Connection(const Context& context, Socket socket);

    Socket socket() const { return m_socket; }
    Sender& sender() { return m_sender; }
    std::uint64_t received() const { return m_received; }

    void send(const Message& message);
    /// Returns the next segment that may be sent, if any, and counts it as sent.
    std::optional<Segment> take_segment(Time now);
    /// Tells the listener of the messages that have been acknowledged.
    void retire();

    /// Takes in a segment. `bytes` may be only its start if payloads are not carried. If the
    /// segment is out of order, returns the SACK block that it has become part of.
    std::optional<Block> receive(Block block, std::vector<std::byte> bytes);
    /// Hands the bytes that have arrived in order to the listener.
    void deliver();
    /// How many bytes deliver() would hand over, and how many messages they would complete.
    std::pair<std::uint64_t, std::uint32_t> deliverable() const;

private:
    struct Outgoing {
        std::uint64_t begin;
        Message message;

        std::uint64_t end() const { return begin + sizeof(Preamble) + message.preamble.length; }
    };

    struct Incoming {
        std::uint64_t end;
        std::vector<std::byte> bytes;
    };

    const Context& m_context;
    Socket m_socket;
    Sender m_sender;
    std::deque<Outgoing> m_outgoing;

    std::uint64_t m_received = 0;
    Ranges m_early;
    /// The segments not yet delivered, by their offset in the stream.
    std::map<std::uint64_t, Incoming> m_undelivered;
    // The message that is being delivered.
    Preamble m_preamble;
    std::uint64_t m_landing = 0;
    std::uint64_t m_message_end = 0;
};

}  // namespace hcasim::host::tcp
