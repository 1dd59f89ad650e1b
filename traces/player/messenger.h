#pragma once

#include <memory>
#include <unordered_map>

#include "models/base/ring.h"
#include "traces/player/endpoint.h"
#include "traces/player/matcher.h"
#include "traces/player/slots.h"

namespace hcasim::traces {

/// Names a message to its owner when it finishes.
struct Ticket {
    enum class Side : std::uint8_t { send, receive, flow_arrival };

    /// The operation, or for a flow's arrival the flow.
    std::uint32_t owner = 0;
    std::uint32_t step = 0;
    Side side = Side::send;
};

/// Tagged messages over verbs.
///
/// A short message is one SEND with its tag as immediate data, and is finished for its sender once
/// posted. A long one is an RDMA WRITE with immediate into a buffer that the receiver names: in
/// answer to a request-to-send or, in a collective, where it knows what is coming, unasked.
class Messenger : Pinned {
public:
    Messenger(host::Driver& driver, std::uint32_t rank, const PlayerSettings& settings,
              Tally& tally);

    Endpoint& endpoint() { return *m_endpoint; }
    const Endpoint& endpoint() const { return *m_endpoint; }
    Matcher& matcher() { return m_envelopes; }

    void send(Ticket ticket, std::uint32_t peer, std::uint32_t tag, std::uint64_t bytes);
    /// `bytes` matters only in a collective. Otherwise the message decides.
    void receive(Ticket ticket, Envelope wanted, std::uint64_t bytes);
    /// Plain WRITEs. With `announce`, the last carries immediate data that names that flow.
    void write(Ticket ticket, std::uint32_t peer, std::uint64_t address, std::uint64_t bytes,
               std::optional<std::uint32_t> announce);

    /// Handles one completion. Returns false if there was none.
    bool poll();
    /// Messages that have finished, for the owner to take.
    Ring<Ticket>& finished() { return m_finished; }

    bool awaits_completions() const { return !m_in_flight.empty(); }
    std::size_t unmatched_messages() const { return m_envelopes.unmatched_messages(); }

private:
    /// The rendezvous protocol's message.
    struct Control {
        enum class Type : std::uint32_t { request_to_send, clear_to_send, offer };

        Type type = Type::request_to_send;
        std::uint32_t tag = 0;
        std::uint32_t send_slot = 0;
        std::uint32_t landing_slot = 0;
        std::uint64_t bytes = 0;
        std::uint64_t address = 0;
    };

    struct LongSend {
        Ticket ticket;
        std::uint32_t peer = 0;
        std::uint64_t bytes = 0;
    };

    struct Landing {
        Ticket ticket;
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
    };

    /// A message that has arrived: whole, or as a request to send it.
    struct Arrival {
        std::uint32_t source = 0;
        std::optional<Control> request;
    };

    /// A WQE that carries a message's last bytes.
    struct InFlight {
        Time posted;
        std::optional<Ticket> ticket;
    };

    struct EagerCounts {
        std::uint64_t sent = 0;
        std::uint64_t received = 0;
    };

    bool is_eager(std::uint64_t bytes) const;
    void count(std::uint64_t bytes);
    void send_eagerly(Ticket ticket, std::uint32_t peer, std::uint32_t tag, std::uint64_t bytes);
    void send_control(std::uint32_t peer, const Control& control);
    void name_landing(Ticket ticket, std::uint32_t peer, Control control);
    void write_data(const LongSend& send, std::uint64_t address,
                    std::optional<std::uint32_t> immediate);
    void write_to_landing(std::uint32_t send_slot, const Control& landing);

    void on_sent(const hca_cqe& cqe);
    void on_written(const hca_cqe& cqe);
    void on_eager(const hca_cqe& cqe);
    void on_control(std::uint32_t peer, const Control& control);
    void on_arrival(Envelope envelope, const Arrival& arrival);
    void deliver(std::uint32_t receive, std::uint32_t arrival);

    host::Driver& m_driver;
    std::uint32_t m_rank;
    const PlayerSettings& m_settings;
    Tally& m_tally;
    std::unique_ptr<Endpoint> m_endpoint;
    Ring<Ticket> m_finished;

    Matcher m_envelopes;
    Slots<Ticket> m_receives;
    Slots<Arrival> m_arrivals;
    /// Pairs a collective's long sends with the buffers that have been offered for them.
    Matcher m_offer_matcher;
    Slots<Control> m_offers;
    Slots<LongSend> m_long_sends;
    Slots<Landing> m_landings;
    Slots<InFlight> m_in_flight;
    std::unordered_map<std::uint32_t, EagerCounts> m_eager_counts;
};

}  // namespace hcasim::traces
