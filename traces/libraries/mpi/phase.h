// The patterns that collectives are made of. Each is given in the direction that reduces or
// gathers; run backwards, it distributes.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace hcasim::traces {

/// A buffer has one block for each member.
struct Blocks {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
};

struct Transfer {
    enum class Action : std::uint8_t {
        send,
        /// These receive: into the buffer, onto it, or into a result of their own.
        copy,
        add,
        keep,
    };

    Action action = Action::send;
    /// A position, as are the members of a Team.
    std::uint32_t peer = 0;
    Blocks blocks;

    bool is_send() const { return action == Action::send; }
};

/// Members at evenly spaced positions, with equal shares of some blocks.
struct Team {
    std::uint32_t size = 1;
    std::uint32_t own = 0;
    std::uint32_t first_position = 0;
    std::uint32_t stride = 1;
    /// The first member's.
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

/// One member's transfers, in order. Long ones are worked out as they are needed.
class Phase {
public:
    // Each leaves a member with the sum of its own share.
    static Phase ring(const Team& team, bool clockwise = true);
    static Phase direct(const Team& team);
    static Phase halving(const Team& team);
    /// The root, which is member 0 in all but other_binary, gets the sum of these blocks.
    static Phase reduce(const Team& team, TreeShape shape, Blocks blocks);
    /// Member 0 gets each member's share.
    static Phase gather(const Team& team, TreeShape shape);
    /// Each sends each other its share: all at once, or to one after another.
    static Phase exchange(const Team& team, bool at_once);
    static Phase pass_on(const Team& team);

    /// From a sum or a collection back out to the members.
    Phase reversed() const;

    std::uint32_t size() const { return m_size; }
    Transfer at(std::uint32_t index) const { return m_at(index); }
    /// So many at its start show all its peers.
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
