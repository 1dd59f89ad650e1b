#pragma once

#include <span>

#include "models/base/message_buffer.h"
#include "models/base/pinned.h"

namespace hcasim::bench {

/// The MPI ranks that mpirun has started. Each of them must make the same calls in the same order.
class MpiWorld : Pinned {
public:
    /// Whether a launcher such as mpirun has started this process as one of several MPI ranks.
    static bool is_launched();
    /// Clears the launcher's environment variables, so that child processes do not take themselves
    /// for MPI ranks.
    static void forget_launcher();

    /// Throws InputError in a build without MPI.
    MpiWorld();
    ~MpiWorld();

    std::uint32_t size() const { return m_size; }
    /// This process's MPI rank.
    std::uint32_t own() const { return m_own; }

    /// Sends each MPI rank its buffer in `outgoing`, empties those buffers, and fills `incoming`
    /// with one from each rank.
    void exchange(std::span<MessageBuffer> outgoing, std::span<MessageBuffer> incoming) const;

    /// Sends `own` to every MPI rank, and returns what each has sent, indexed by rank.
    std::vector<MessageBuffer> gather(const MessageBuffer& own) const {
        std::vector<MessageBuffer> outgoing(m_size, own);
        std::vector<MessageBuffer> incoming(m_size);
        exchange(outgoing, incoming);
        return incoming;
    }

    template <class Value>
    std::vector<Value> gather_values(const Value& own) const {
        MessageBuffer buffer;
        buffer.put(own);
        std::vector<Value> all;
        for (MessageBuffer& theirs : gather(buffer)) {
            all.push_back(theirs.next<Value>());
        }
        return all;
    }

private:
    std::uint32_t m_size = 1;
    std::uint32_t m_own = 0;
};

}  // namespace hcasim::bench
