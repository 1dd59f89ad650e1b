#pragma once

#include <set>

#include "traces/player/nccl/kernel.h"

namespace hcasim::traces::nccl {

/// One rank's use of NCCL. It has a stream for each communicator, and for its sends to and its
/// receives from each peer. A stream runs one kernel at a time, in the order of issue.
/// Operations are known by their indices in the rank's program.
class Streams : Pinned {
public:
    struct Listener {
        Callback<std::uint32_t> on_finished;
        /// A receive has found its message.
        Callback<std::uint32_t> on_matched;
    };

    Streams(Runtime& runtime, const Graph& graph, std::uint32_t rank, host::Driver& driver,
            Listener listener);

    Device& device() { return m_device; }
    const Device& device() const { return m_device; }
    bool carries_messages() const { return m_device.runtime.planner.order().pairs_messages(); }
    /// Starts the proxy, and the receives of messages that do not wait for one.
    void start();

    /// Returns whether it is the collective's turn. If not, pass_turn() gives it later.
    bool ask_for_turn(std::uint32_t collective);
    /// Call when a collective has finished. Gives the next of its communicator, if that has asked.
    std::optional<std::uint32_t> pass_turn(std::uint32_t collective);
    void launch(std::uint32_t collective, const Plan& plan, Pacer* pacer, bool is_resumed);
    /// Launches a collective, or leaves that to the runtime's Recurrences.
    void start_collective(std::uint32_t collective, const Plan& plan);
    /// A rank that a collective waits for. Nothing if it waits for its turn.
    std::optional<std::uint32_t> awaited_peer(std::uint32_t collective) const;

    /// Starts a send or a receive.
    void start_message(std::uint32_t index);

private:
    struct CollectiveStream {
        std::size_t next = 0;
        /// The collectives that have asked for their turn, by their numbers.
        std::map<std::uint32_t, std::uint32_t> waiting;
        std::optional<Kernel> kernel;
    };

    struct MessageStream {
        const Message& message() const { return (*messages)[next]; }
        std::uint32_t operation() const { return sends ? message().send : message().receive; }

        Order::Pair pair;
        bool sends = false;
        const std::vector<Message>* messages = nullptr;
        std::size_t next = 0;
        bool is_busy = false;
        bool has_data = false;
        std::unique_ptr<Kernel> kernel;
    };

    const Operation& operation(std::uint32_t index) const { return m_program.operations()[index]; }
    std::optional<std::uint32_t> take_turn(std::uint32_t group);
    MessageStream& stream_of(const Operation& message);
    void launch_kernel(std::uint32_t collective, const Plan& plan, Pacer* pacer, bool is_resumed,
                       std::function<void()> on_gone);
    void advance(MessageStream& stream);
    void launch_message(MessageStream& stream, const Plan& plan, Pacer* pacer,
                        std::function<void()> on_gone);
    void on_data(MessageStream& stream);
    Pacer* pacer_for(const Message& message, const Plan& plan);
    void on_message_end(MessageStream& stream);

    Device m_device;
    const Graph& m_graph;
    const Program& m_program;
    Listener m_listener;
    /// By group.
    std::map<std::uint32_t, CollectiveStream> m_collectives;
    std::map<Order::Pair, MessageStream> m_messages;
    /// The sends and receives that have started, and the receives whose data came before that.
    std::set<std::uint32_t> m_started;
    std::set<std::uint32_t> m_arrived;
};

}  // namespace hcasim::traces::nccl
