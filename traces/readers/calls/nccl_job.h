#pragma once

#include <deque>
#include <map>

#include "traces/readers/calls/nccl_messages.h"
#include "traces/readers/common/reading.h"

namespace hcasim::traces {

/// The GPUs and communicators that a log's Init lines tell of. Everything here throws InputError.
class NcclJob {
public:
    /// One GPU's end of a communicator.
    struct Handle {
        std::uint32_t gpu = 0;
        std::uint32_t communicator = 0;
        bool is_complete = false;
    };

    NcclJob(const Source& source, GraphBuilder& builder) : m_source(source), m_builder(builder) {}

    void read_init(const NcclMessage& message, const TextFile& file);
    /// The handle that a call's line names. Null if no Init line has told of it.
    const Handle* find(const NcclMessage& message) const;
    /// Makes up a handle for a call that has no Init line, and states only its communicator's size.
    const Handle& guess(const NcclMessage& message, const TextFile& file);

    std::size_t gpus() const { return m_gpus.size(); }
    const std::string& name_of(std::uint32_t gpu) const { return m_gpus[gpu].name; }
    std::size_t communicators() const { return m_communicators.size(); }
    std::uint32_t size_of(std::uint32_t communicator) const {
        return m_communicators[communicator].size;
    }

    /// Sets the graph's number of ranks, and returns each GPU's rank.
    std::vector<std::uint32_t> number_ranks();
    Group group_of(std::uint32_t number, const std::vector<std::uint32_t>& ranks);

private:
    struct Communicator {
        std::uint32_t size = 0;
        /// The member GPUs, by their rank in the communicator.
        std::map<std::uint32_t, std::uint32_t> gpus;
    };

    struct Gpu {
        std::string name;
        std::string host;
        std::uint32_t device = 0;
        /// How many communicators of each size the GPU has made. It pairs those that have no id.
        std::map<std::uint32_t, std::uint32_t> communicators;
    };

    struct Process {
        std::string host;
        /// The process's handles, by the communicator's address.
        std::map<std::string, Handle, std::less<>> handles;
        /// Indices in m_gpus, by CUDA device.
        std::map<std::uint32_t, std::uint32_t> gpus;
    };

    const Handle* find(const NcclMessage& message, std::string_view address) const;
    Process& process_of(const NcclMessage& message, std::uint32_t device, std::uint32_t rank);
    std::uint32_t gpu_of(Process& process, std::string_view pid, std::uint32_t device);
    std::string identity_of(const NcclMessage& message, std::uint32_t gpu, std::uint32_t size);
    std::uint32_t join(const std::string& identity, std::uint32_t size, std::uint32_t rank,
                       std::uint32_t gpu);
    bool is_connected() const;
    std::uint32_t largest() const;

    const Source& m_source;
    GraphBuilder& m_builder;
    std::deque<Gpu> m_gpus;
    std::vector<Communicator> m_communicators;
    /// The processes by pid, and then by the host's name reversed, since other output can spoil
    /// only the start of the name.
    std::map<std::string, std::map<std::string, Process>, std::less<>> m_processes;
    /// Indices in m_communicators, by identity_of() and size.
    std::map<std::pair<std::string, std::uint32_t>, std::vector<std::uint32_t>> m_identities;
    std::uint32_t m_guessed = 0;
};

}  // namespace hcasim::traces
