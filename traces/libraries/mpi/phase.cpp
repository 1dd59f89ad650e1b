#include "traces/libraries/mpi/phase.h"

#include <algorithm>
#include <bit>
#include <optional>

namespace hcasim::traces {
namespace {

using Action = Transfer::Action;

/// A member's place in a tree. Each subtree is a run of members.
struct Family {
    std::optional<std::uint32_t> parent;
    std::vector<std::uint32_t> children;
    Blocks subtree;
};

/// The lowest bit of a member's number gives its height, so the odd ones are the leaves.
Family in_binary_tree(std::uint32_t member, std::uint32_t size) {
    const std::uint32_t height = member == 0 ? std::bit_ceil(size) : member & -member;
    const std::uint32_t first = member == 0 ? 0 : member - height + 1;
    Family family{.subtree = {first, std::min(member + height, size) - first}};
    if (member != 0) {
        const std::uint32_t above = (member - height) | height << 1;
        family.parent = above < size ? above : member - height;
        if (height > 1) {
            family.children.push_back(member - height / 2);
        }
    }
    std::uint32_t step = height / 2;
    while (step > 0 && member + step >= size) {
        step /= 2;
    }
    if (step > 0) {
        family.children.push_back(member + step);
    }
    return family;
}

/// An even number of members is mirrored, and an odd number moved on by one.
Family in_other_binary_tree(std::uint32_t member, std::uint32_t size) {
    const auto renamed = [size](std::uint32_t number, std::uint32_t shift) {
        return size % 2 == 0 ? size - 1 - number : (number + shift) % size;
    };
    Family family = in_binary_tree(renamed(member, size - 1), size);
    if (family.parent) {
        family.parent = renamed(*family.parent, 1);
    }
    for (std::uint32_t& child : family.children) {
        child = renamed(child, 1);
    }
    return family;
}

Family family_of(TreeShape shape, std::uint32_t member, std::uint32_t size) {
    if (shape == TreeShape::binary) {
        return in_binary_tree(member, size);
    }
    if (shape == TreeShape::other_binary) {
        return in_other_binary_tree(member, size);
    }
    // In these a subtree starts at its root.
    std::uint32_t end = size;
    std::uint32_t parent = member - 1;
    if (member != 0 && shape != TreeShape::chain) {
        end = std::min(member + (shape == TreeShape::star ? 1 : member & -member), size);
        parent = shape == TreeShape::star ? 0 : member & (member - 1);
    }
    Family family{member == 0 ? std::nullopt : std::optional(parent), {}, {member, end - member}};
    for (std::uint32_t step = 1; member + step < end && (shape != TreeShape::chain || step == 1);
         step = shape == TreeShape::binomial ? 2 * step : step + 1) {
        family.children.push_back(member + step);
    }
    return family;
}

}  // namespace

Phase::Phase(std::vector<Transfer> transfers)
    : m_size(static_cast<std::uint32_t>(transfers.size())),
      m_distinct(m_size),
      m_at([list = std::move(transfers)](std::uint32_t index) { return list[index]; }) {}

Phase Phase::ring(const Team& team, bool clockwise) {
    Phase phase(2 * (team.size - 1), [team, clockwise](std::uint32_t index) {
        // It starts a share back, so that each member ends with its own.
        const std::uint32_t back = (index + 1) / 2 + 1;
        const bool sends = index % 2 == 0;
        return Transfer{sends ? Action::send : Action::add,
                        team.position(team.ahead(sends == clockwise ? 1 : team.size - 1)),
                        team.shares(team.ahead(clockwise ? team.size - back : back))};
    });
    phase.m_distinct = std::min(phase.m_size, 2U);
    return phase;
}

Phase Phase::direct(const Team& team) {
    const Phase all = exchange(team, true);
    return {all.size(), [all](std::uint32_t index) {
                Transfer transfer = all.at(index);
                transfer.action = transfer.is_send() ? Action::send : Action::add;
                return transfer;
            }};
}

Phase Phase::exchange(const Team& team, bool at_once) {
    const std::uint32_t others = team.size - 1;
    return {2 * others, [team, others, at_once](std::uint32_t index) {
                const std::uint32_t steps = (at_once ? index % others : index / 2) + 1;
                if (at_once ? index < others : index % 2 == 0) {
                    return Transfer{Action::send, team.position(team.ahead(steps)),
                                    team.shares(team.ahead(steps))};
                }
                return Transfer{Action::keep, team.position(team.ahead(team.size - steps)),
                                team.shares(team.own)};
            }};
}

Phase Phase::pass_on(const Team& team) {
    const Blocks all = team.shares(0, team.size);
    return Phase({{Action::send, team.position(team.ahead(1)), all},
                  {Action::keep, team.position(team.ahead(team.size - 1)), all}});
}

/// With an odd number, the lower half's last member has no partner, and only sends.
Phase Phase::halving(const Team& team) {
    std::vector<Transfer> transfers;
    for (std::uint32_t first = 0, count = team.size; count > 1;) {
        const std::uint32_t upper = count / 2;
        const std::uint32_t lower = count - upper;
        const std::uint32_t middle = first + lower;
        const Blocks low = team.shares(first, lower);
        const Blocks high = team.shares(middle, upper);
        if (team.own < middle) {
            const std::uint32_t partner = std::min(team.own + lower, middle + upper - 1);
            transfers.push_back({Action::send, team.position(partner), high});
            if (partner == team.own + lower) {
                transfers.push_back({Action::add, team.position(partner), low});
            }
            count = lower;
        } else {
            transfers.push_back({Action::send, team.position(team.own - lower), low});
            transfers.push_back({Action::add, team.position(team.own - lower), high});
            if (lower > upper && team.own == middle + upper - 1) {
                transfers.push_back({Action::add, team.position(middle - 1), high});
            }
            first = middle;
            count = upper;
        }
    }
    return Phase(std::move(transfers));
}

Phase Phase::reduce(const Team& team, TreeShape shape, Blocks blocks) {
    const Family family = family_of(shape, team.own, team.size);
    std::vector<Transfer> transfers;
    for (const std::uint32_t child : family.children) {
        transfers.push_back({Action::add, team.position(child), blocks});
    }
    if (family.parent) {
        transfers.push_back({Action::send, team.position(*family.parent), blocks});
    }
    return Phase(std::move(transfers));
}

Phase Phase::gather(const Team& team, TreeShape shape) {
    const Family family = family_of(shape, team.own, team.size);
    std::vector<Transfer> transfers;
    for (const std::uint32_t child : family.children) {
        const Blocks below = family_of(shape, child, team.size).subtree;
        transfers.push_back(
            {Action::copy, team.position(child), team.shares(below.first, below.count)});
    }
    if (family.parent) {
        transfers.push_back({Action::send, team.position(*family.parent),
                             team.shares(family.subtree.first, family.subtree.count)});
    }
    return Phase(std::move(transfers));
}

Phase Phase::reversed() const {
    Phase phase(m_size, [forward = *this](std::uint32_t index) {
        Transfer transfer = forward.at(forward.size() - 1 - index);
        transfer.action = transfer.is_send() ? Action::copy : Action::send;
        return transfer;
    });
    phase.m_distinct = m_distinct;
    return phase;
}

}  // namespace hcasim::traces
