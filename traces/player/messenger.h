#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "models/base/ring.h"
#include "traces/player/matcher.h"
#include "traces/player/network/clock.h"
#include "traces/player/network/links.h"
#include "traces/player/network/slots.h"

namespace hcasim::traces {

class FastForward;

/// Tells a rank which of its messages or delays has finished.
struct Ticket {
    enum class Side : std::uint8_t {
        send,
        receive,
        flow_arrival,
        /// A receive has found its message: `piece` is the source, and `step` the tag.
        match,
        // A collective's launch delay is over, or its time to reduce what it received.
        launch,
        sum,
        /// An operation is over as a whole: NCCL's kernel has ended, or --fast has sent nothing.
        whole,
    };

    /// The operation's index in the program, or for `flow_arrival` the flow's in the graph.
    std::uint32_t owner = 0;
    std::uint32_t piece = 0;
    std::uint32_t step = 0;
    Side side = Side::send;
    /// Set if --fast measures the pace of the whole collective, and not of this message.
    bool is_short = false;
};

/// Tagged messages over verbs.
///
/// A short message is one SEND with its tag as immediate data, and is finished for its sender once
/// posted, unless the send queue is full. A long one is an RDMA WRITE with immediate into a buffer
/// that the receiver names: in answer to a request-to-send or, in a collective, where it knows what
/// is coming, unasked.
class Messenger : Pinned {
public:
    /// `fast` is null without --fast.
    Messenger(host::Driver& driver, std::uint32_t rank, const Program& program,
              const PlayerSettings& settings, Whereabouts& whereabouts, Tally& tally,
              const Clock& clock, FastForward* fast);

    Endpoint& endpoint() { return m_links.endpoint(); }
    const Endpoint& endpoint() const { return m_links.endpoint(); }
    Matcher& matcher() { return m_envelopes; }

    /// Sends a tagged message. With --payload a collective gives its own `data`, and other messages
    /// hold a pattern.
    void send(Ticket ticket, std::uint32_t peer, std::uint32_t tag, std::uint64_t bytes,
              std::span<const std::byte> data = {});
    /// Sends a message that the receiver takes in at once, whether or not a receive waits for it.
    void send_buffered(Ticket ticket, std::uint32_t peer, std::uint32_t tag, std::uint64_t bytes);
    /// Posts a receive. `bytes` matters only in a collective; otherwise the sender sets the size.
    void receive(Ticket ticket, Envelope wanted, std::uint64_t bytes);
    /// Sends a flow as plain WRITEs. With `announce`, the last names that flow in its immediate.
    void write(Ticket ticket, std::uint32_t peer, std::uint64_t address, std::uint64_t bytes,
               std::optional<std::uint32_t> announce);

    /// Handles one completion. Returns false if there was none.
    bool poll();
    /// Messages that have finished, for the owner to take.
    Ring<Ticket>& finished() { return m_finished; }

    bool carries_bytes() const { return m_settings.payload; }
    /// What a collective's finished receive brought, if bytes are carried.
    std::vector<std::byte> take_bytes(Ticket ticket);
    /// Counts a collective's check of a result that it made from `bytes` received bytes.
    void note_result(bool is_right, std::uint64_t bytes);

    bool awaits_completions() const { return !m_in_flight.empty(); }
    std::size_t unmatched_messages() const { return m_envelopes.unmatched_messages(); }

private:
    /// The rendezvous protocol's message.
    struct Control {
        enum class Type : std::uint16_t {
            request_to_send,
            request_to_buffer,
            clear_to_send,
            offer
        };

        Type type = Type::request_to_send;
        /// That of the message, which its protocol's messages take too.
        std::uint16_t traffic_class = 0;
        std::uint32_t tag = 0;
        std::uint32_t send_slot = 0;
        std::uint32_t landing_slot = 0;
        std::uint64_t bytes = 0;
        std::uint64_t address = 0;
    };

    struct Outgoing {
        Ticket ticket;
        std::uint32_t peer = 0;
        std::uint64_t bytes = 0;
        /// The address of a collective's data. Other messages have none.
        std::optional<std::uint64_t> buffer;
    };

    /// A buffer that this rank has named for a long message to be written into.
    struct Landing {
        /// The receive's ticket. Empty while a buffered message has no receive.
        std::optional<Ticket> ticket;
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
        std::uint32_t stripes_left = 1;
        bool is_collective = false;
    };

    /// A message that has arrived: whole, or as a request to send it.
    struct Arrival {
        Envelope envelope;
        std::optional<Control> request;
        std::vector<std::byte> data;
        /// A buffered message's slot in m_landings.
        std::optional<std::uint32_t> landing;
    };

    /// A message whose data has been posted.
    struct InFlight {
        Time posted;
        Outgoing message;
        std::uint32_t stripes_left = 1;
        bool is_eager = false;
        bool is_finished = false;
    };

    struct EagerCounts {
        std::uint64_t sent = 0;
        std::uint64_t received = 0;
        std::uint64_t completed = 0;
    };

    bool is_eager(std::uint64_t bytes) const;
    std::uint8_t class_of(Ticket ticket, std::uint32_t peer) const;
    void count(std::uint64_t bytes);
    EagerCounts& eager_counts(std::uint32_t peer, std::uint8_t traffic_class) {
        return m_eager_counts[peer + traffic_class * kMaxRanks];
    }
    void send_eagerly(const Outgoing& message, std::uint32_t tag);
    void send_control(std::uint32_t peer, const Control& control);
    std::uint32_t name_landing(std::optional<Ticket> ticket, std::uint32_t peer, Control control);
    void write_data(const Outgoing& send, std::uint64_t address,
                    std::optional<std::uint32_t> immediate, std::uint32_t stripes);
    Time now() const { return m_driver.cpu().now(); }
    void write_to_landing(std::uint32_t send_slot, const Control& landing);

    void finish_landing(std::uint32_t slot, std::uint32_t peer);
    void on_sent(std::uint64_t id);
    void on_written(const hca_cqe& cqe);
    void on_eager(const hca_cqe& cqe);
    void on_control(std::uint32_t peer, const Control& control);
    void on_arrival(Arrival arrival);
    std::vector<std::byte> read(std::uint64_t address, std::uint64_t bytes) const;
    void finish_receive(Ticket ticket, std::vector<std::byte> data);
    void deliver(std::uint32_t receive, std::uint32_t arrival);

    host::Driver& m_driver;
    std::uint32_t m_rank;
    const Program& m_program;
    const PlayerSettings& m_settings;
    Tally& m_tally;
    const Clock& m_clock;
    FastForward* m_fast;
    Links m_links;
    Ring<Ticket> m_finished;

    Matcher m_envelopes;
    Slots<Ticket> m_receives;
    Slots<Arrival> m_arrivals;
    /// Pairs a collective's long sends with the buffers that have been offered for them.
    Matcher m_offer_matcher;
    Slots<Control> m_offers;
    Slots<Outgoing> m_long_sends;
    Slots<Landing> m_landings;
    Slots<InFlight> m_in_flight;
    std::unordered_map<std::uint32_t, EagerCounts> m_eager_counts;
    /// The data of finished receives until take_bytes(), by the ticket's owner, piece and step.
    std::map<std::array<std::uint32_t, 3>, std::vector<std::byte>> m_received;
};

}  // namespace hcasim::traces
