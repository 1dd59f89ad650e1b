#pragma once

#include <array>
#include <deque>

#include "host_if/platform/memory.h"
#include "host_if/tcp/counters.h"
#include "host_if/tcp/sender.h"

namespace hcasim::host::tcp {

/// What leads each message in the stream.
struct Preamble {
    std::uint64_t length = 0;
    /// The program's own.
    std::array<std::byte, 56> note{};
};

struct Message {
    Preamble preamble;
    /// Of its bytes, in the sender's memory.
    std::uint64_t address = 0;
    std::uint64_t id = 0;
};

/// A connection, as both of its ends name it.
struct Socket {
    std::uint32_t peer = 0;
    std::uint16_t number = 0;

    auto operator<=>(const Socket&) const = default;
};

/// The program.
class Listener {
public:
    /// Where the bytes of a message that has begun to arrive are to go.
    virtual std::uint64_t place(Socket socket, const Preamble& preamble) = 0;
    virtual void on_message(Socket socket, const Preamble& preamble, std::uint64_t address) = 0;
    virtual void on_acknowledged(Socket socket, std::uint64_t id) = 0;

protected:
    ~Listener() = default;
};

/// The two streams of a connection. No segment holds parts of two messages.
class Connection {
public:
    struct Segment {
        Block block;
        /// If the segment begins a message.
        const Preamble* preamble = nullptr;
        // The rest of it.
        std::uint64_t address = 0;
        std::uint32_t length = 0;
        bool resent = false;
    };

    /// What it shares with the others of its host.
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
    /// The next that may go, which counts as sent.
    std::optional<Segment> take_segment(Time now);
    /// Tells the program of the messages that have been acknowledged.
    void retire();

    /// `bytes` are those of the block, or only its first if bytes are not carried. Gives the run
    /// that it has joined, if that is beyond a gap.
    std::optional<Block> receive(Block block, std::vector<std::byte> bytes);
    /// Hands what is in order to the program.
    void deliver();
    /// The bytes, and the messages' ends, that deliver() has to hand over.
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
    /// By where they begin.
    std::map<std::uint64_t, Incoming> m_undelivered;
    // The message that is being delivered.
    Preamble m_preamble;
    std::uint64_t m_landing = 0;
    std::uint64_t m_message_end = 0;
};

}  // namespace hcasim::host::tcp
