// The patterns that collectives are made of. Each is given in the direction that reduces or
// gathers; run backwards, it distributes.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace hcasim::traces {

/// A range of blocks. A collective's buffer has one block for each member.
struct Blocks {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
};

/// One send or receive of a member in a collective.
struct Transfer {
    enum class Action : std::uint8_t {
        send,
        /// The receives: `copy` overwrites the blocks, `add` reduces into them, and `keep` takes
        /// the data as a result of its own.
        copy,
        add,
        keep,
    };

    Action action = Action::send;
    /// The other member's position, which Seating turns into a rank.
    std::uint32_t peer = 0;
    Blocks blocks;

    bool is_send() const { return action == Action::send; }
};

/// The members that take part in one phase. They have evenly spaced positions, and equal shares of
/// a range of blocks.
struct Team {
    std::uint32_t size = 1;
    std::uint32_t own = 0;
    std::uint32_t first_position = 0;
    std::uint32_t stride = 1;
    /// The first member's share. The others' shares follow it in order.
    Blocks share{0, 1};

    std::uint32_t position(std::uint32_t member) const { return first_position + member * stride; }
    std::uint32_t ahead(std::uint32_t steps) const { return (own + steps) % size; }

    Blocks shares(std::uint32_t first, std::uint32_t count = 1) const {
        return {share.first + first * share.count, count * share.count};
    }
};

enum class TreeShape : std::uint8_t {
    chain,
    star,
    binomial,
    binary,
    /// The second of the double binary tree: its inner members are the first one's leaves.
    other_binary,
};

/// One member's transfers in one pattern, in order. Long lists are worked out on demand.
class Phase {
public:
    // Three reduce-scatters: each leaves a member with the sum of its own share.
    static Phase ring(const Team& team, bool clockwise = true);
    static Phase direct(const Team& team);
    static Phase halving(const Team& team);
    /// Sums `blocks` up a tree to its root, which is member 0 in every shape but other_binary.
    static Phase reduce(const Team& team, TreeShape shape, Blocks blocks);
    /// Gathers every member's share up a tree to member 0.
    static Phase gather(const Team& team, TreeShape shape);
    /// An all-to-all: each member sends every other that member's share, at once or one at a time.
    static Phase exchange(const Team& team, bool at_once);
    /// Each member sends all the blocks to the next, as in sendrecv.
    static Phase pass_on(const Team& team);

    /// This phase run backwards, which distributes what the phase would reduce or gather.
    Phase reversed() const;

    std::uint32_t size() const { return m_size; }
    Transfer at(std::uint32_t index) const { return m_at(index); }
    /// How many transfers from the start are enough to meet all of the phase's peers.
    std::uint32_t distinct() const { return m_distinct; }

private:
    Phase(std::uint32_t size, std::function<Transfer(std::uint32_t)> at)
        : m_size(size), m_distinct(size), m_at(std::move(at)) {}
    explicit Phase(std::vector<Transfer> transfers);

    std::uint32_t m_size;
    std::uint32_t m_distinct;
    std::function<Transfer(std::uint32_t)> m_at;
};

}  // namespace hcasim::traces
