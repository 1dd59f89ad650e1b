#pragma once

#include <map>
#include <vector>

#include "models/base/callback.h"
#include "traces/libraries/nccl/routine.h"

namespace hcasim::traces::nccl {

/// For --fast: the routines, over all the members, that pass data to each other. They leave out
/// the same steps, from a part that none of them has reached.
class Strand {
public:
    /// One routine's progress.
    struct Runner {
        /// Called with the first step that is left out, and the one at which the routine goes on.
        Callback<std::uint64_t, std::uint64_t> on_cut;
        /// The steps that it has taken since the pace was last disturbed, if `epoch` is current.
        std::uint64_t steps = 0;
        std::uint64_t epoch = 0;
    };

    /// With `is_wire_bound`, each hop is between nodes.
    Strand(const Routine& routine, bool is_wire_bound);

    /// Steps are left out in multiples of this: whole loops, or single steps of a long ring.
    std::uint32_t unit() const { return m_unit; }
    /// A long ring's loop ends with a step that only receives. That takes no hop, and is not
    /// counted.
    bool counts(std::uint64_t position) const { return counted(position + 1) > counted(position); }
    /// The step that follows `position`. A routine calls it as it goes there.
    std::uint64_t advance(std::uint64_t position);
    /// Whether a long ring has begun its last loop, whose chunks are shorter.
    bool is_in_last_loop() const { return m_unit < m_steps && m_furthest >= last_loop(); }

    /// How many steps could be left out.
    std::uint64_t room() const;
    /// Leaves out up to `steps`, and returns how many.
    std::uint64_t cut(std::uint64_t steps);
    const std::map<std::uint64_t, std::uint64_t>& gaps() const { return m_gaps; }

    std::vector<Runner*> runners;
    bool crosses_nodes = false;
    /// When its routines had together taken one more unit each, since the pace was last disturbed.
    std::vector<Time> beats;
    std::uint64_t steps_of_beat = 0;
    std::uint64_t epoch = 0;
    /// The steps that earlier skips should have left out, beyond those that they did.
    double owed = 0;

private:
    std::uint64_t last_loop() const { return (m_loops - 1) * m_steps; }
    std::uint64_t counted(std::uint64_t position) const {
        return position - (m_unit < m_steps ? position / m_steps : 0);
    }
    std::uint64_t first_free() const;

    std::uint64_t m_loops;
    std::uint32_t m_steps;
    std::uint32_t m_unit;
    /// The steps and loops at the end that stay, for their slots may have been offered to the
    /// sender.
    std::uint64_t m_kept_steps;
    std::uint64_t m_kept_loops;
    std::uint64_t m_furthest = 0;
    /// The first step of each part that is left out, and the step after it.
    std::map<std::uint64_t, std::uint64_t> m_gaps;
};

}  // namespace hcasim::traces::nccl
