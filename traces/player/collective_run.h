#pragma once

#include <map>

#include "traces/libraries/mpi/contents.h"
#include "traces/player/messenger.h"

namespace hcasim::traces {

/// What a CollectiveRun needs from its rank.
class CollectiveHost {
public:
    virtual Messenger& messenger() = 0;
    /// Starts to reduce `bytes`, and returns whether that takes time. If it does, the ticket comes
    /// back when the reduction is over.
    virtual bool add_up(std::uint64_t bytes, Ticket ticket) = 0;

protected:
    ~CollectiveHost() = default;
};

/// How --fast follows all the members of a collective, and leaves out work not yet begun.
class Shortcut {
public:
    virtual std::uint64_t pieces() const = 0;
    /// How many of a piece's `whole` transfers are to be carried out.
    virtual std::uint32_t size_of(std::uint32_t piece, std::uint32_t whole) const = 0;
    virtual bool has_short_messages() const = 0;

    virtual void on_posted(std::uint32_t piece, std::uint32_t transfers) = 0;
    virtual void on_send(std::uint32_t rank, std::uint32_t peer, std::uint64_t bytes) = 0;
    virtual void on_received(std::uint32_t rank) = 0;
    virtual void on_piece_over(std::uint32_t rank, bool was_replaced) = 0;

protected:
    ~Shortcut() = default;
};

/// One rank's progress through one collective.
class CollectiveRun {
public:
    /// `index` is the operation's index in this rank's program. `shortcut` is null without --fast.
    CollectiveRun(const CollectiveSchedule& schedule, const Operation& operation,
                  std::uint32_t index, std::uint32_t rank, CollectiveHost& host,
                  Shortcut* shortcut);

    void start() { open_pieces(); }
    void on_finished(Ticket ticket);
    bool done() const { return m_open.empty() && m_next_piece == pieces(); }

    const CollectiveSchedule& schedule() const { return m_schedule; }
    /// A rank that this one is waiting for.
    std::uint32_t awaited_peer() const;

private:
    struct OpenPiece {
        Piece piece;
        std::uint32_t size = 0;
        /// The first transfer that has not taken effect, and the first whose receive is not posted.
        std::uint32_t next = 0;
        std::uint32_t posted = 0;
        std::uint32_t receives_open = 0;
        std::uint32_t sends_open = 0;
        std::uint32_t last_receiver = 0;
        /// The data that has arrived but not yet taken effect, by transfer.
        std::map<std::uint32_t, std::vector<std::byte>> arrived;
        std::optional<Contents> contents;
        std::uint64_t bytes_received = 0;
    };

    std::uint64_t pieces() const {
        return m_shortcut != nullptr ? m_shortcut->pieces() : m_schedule.pieces();
    }
    void open_pieces();
    /// Carries out the piece's transfers as far as it can, and returns whether the piece is over.
    bool advance(std::uint32_t number, OpenPiece& open);
    void post_receives(std::uint32_t number, OpenPiece& open);
    std::uint32_t tag_of(std::uint32_t piece) const;

    CollectiveSchedule m_schedule;
    std::uint32_t m_number;
    std::uint32_t m_index;
    std::uint32_t m_rank;
    CollectiveHost& m_host;
    Shortcut* m_shortcut;
    std::optional<Pattern> m_total;
    std::map<std::uint64_t, OpenPiece> m_open;
    std::uint64_t m_next_piece = 0;
};

}  // namespace hcasim::traces
