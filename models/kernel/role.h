// How a stage calls on others outside the flow of its queues. A role is a small abstract class.
#pragma once

#include <concepts>
#include <tuple>

#include "models/base/pinned.h"

namespace hcasim::kernel {

/// Refers to whoever plays a role. Stages call each other in cycles, so that one may be made later
/// than the holder of the link. A link has no default, so leaving one out fails to compile.
template <class Role>
class Link {
public:
    explicit Link(Role* const& player) : m_player(&player) {}

    Role* operator->() const { return *m_player; }
    /// False for an optional role that nobody plays, such as that of firmware.
    explicit operator bool() const { return *m_player != nullptr; }

private:
    Role* const* m_player;
};

/// The place of one player of these roles. It gives out links before it is filled.
template <class... Roles>
class Seat : Pinned {
public:
    template <class Player>
    Player& fill(Player& player) {
        m_roles = {static_cast<Roles*>(&player)...};
        return player;
    }

    template <class Role>
    requires(std::same_as<Role, Roles> || ...) operator Link<Role>() const {
        return Link<Role>(std::get<Role*>(m_roles));
    }

private:
    std::tuple<Roles*...> m_roles{};
};

}  // namespace hcasim::kernel
