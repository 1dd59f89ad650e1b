#pragma once

#include "traces/libraries/nccl/layout.h"
#include "traces/libraries/nccl/routine.h"

namespace hcasim::traces::nccl {

/// Whether NCCL makes the collective of sends and receives.
bool is_exchange(Collective collective);

/// How one operation is carried out. Every member works out the same.
class Plan {
public:
    /// The part of each block that one channel has.
    struct Part {
        /// The piece that starts `skip` bytes into the part, cut off at the part's end.
        Extent piece(std::uint64_t skip, std::uint64_t length) const {
            const std::uint64_t first = std::min(skip, bytes);
            return {offset + first, static_cast<std::uint32_t>(std::min(length, bytes - first))};
        }

        std::uint64_t offset = 0;
        std::uint64_t bytes = 0;
    };

    /// `root` is a rank. Throws InputError if NCCL_PROTO leaves no choice.
    Plan(const Layout& layout, Collective collective, std::uint32_t root, std::uint64_t bytes);
    /// An uneven all-to-all. Its blocks have room for the longest message.
    Plan(const Layout& layout, const Split& split);
    /// One message, to the other member of a communicator of two.
    static Plan message(const Layout& pair, std::uint32_t source, std::uint64_t bytes);
    /// The same algorithm and protocol, for `share` of the bytes.
    Plan shortened(double share) const;

    const Layout& layout() const { return *m_layout; }
    /// A barrier is an all-reduce of one element.
    Collective collective() const { return m_collective; }
    std::uint32_t root() const { return m_root; }
    const Choice& choice() const { return m_choice; }
    bool is_message() const { return m_is_message; }
    /// Whether NCCL_ALGO names no algorithm that this operation has, so that it was set aside.
    bool ignores_algo() const { return m_ignores_algo; }
    bool moves_nothing() const;

    /// How many blocks the buffer has: one for each member if they differ, and otherwise one.
    std::uint32_t blocks() const;
    std::uint64_t block_bytes() const { return m_block_bytes; }
    /// What one member of an exchange sends to another.
    std::uint64_t bytes_between(std::uint32_t source, std::uint32_t destination) const;
    const Split* split() const { return m_split; }
    Part part_of(std::uint32_t channel) const;
    /// The format of a connection that carries chunks of one step each.
    Format plain_format() const;

    /// One member's work, ordered by channel and batch.
    std::vector<Routine> routines(std::uint32_t rank) const;

    /// These are the operation's.
    std::uint8_t traffic_class = 0;
    std::uint16_t label = 0;

private:
    void divide();

    const Layout* m_layout;
    Collective m_collective;
    std::uint32_t m_root;
    const Split* m_split = nullptr;
    std::uint64_t m_block_bytes = 0;
    std::uint64_t m_part_bytes = 0;
    Choice m_choice;
    bool m_is_message = false;
    bool m_ignores_algo = false;
};

}  // namespace hcasim::traces::nccl
