#pragma once

#include <map>
#include <string>
#include <vector>

#include "traces/player/activity.h"
#include "traces/player/exposure.h"
#include "traces/player/fast_forward.h"
#include "traces/player/nccl/streams.h"
#include "traces/player/observer.h"

namespace hcasim::traces {

/// What all the jobs of a run share.
struct Scene {
    Clock& clock;
    ScaleUpNetwork& scale_up;
    /// Null without --fast.
    FastForward* fast = nullptr;
    /// Collects the remote events for other partitions. Null in a run of one process.
    std::vector<RemoteEvent>* events = nullptr;
};

/// What a rank has done so far.
struct RankSummary {
    bool finished = false;
    /// When the last operation so far finished. `path` is the critical path to that instant.
    Time last_finish;
    Path path;
    Activity activity;
    host::PayloadTotals payload;
    std::uint64_t still_expected = 0;
    std::uint64_t unmatched_messages = 0;
    host::tcp::Counters tcp;
};

/// What a job's ranks share besides the fabric.
struct Playback {
    Scene scene;
    const Graph& graph;
    PlayerSettings settings;
    Scheduler& scheduler;
    Whereabouts& whereabouts;
    Observer observer;
    Tally tally;
    Meter meter{settings, whereabouts};
    /// Empty if the job does not use NCCL.
    std::optional<nccl::Runtime> nccl;
    /// Where each flow lands in its destination's memory.
    std::vector<std::uint64_t> flow_addresses;
    /// Fires a trigger. Its arguments are the rank that fires it, and the trigger's index.
    Callback<std::uint32_t, std::uint32_t> fire_trigger;
};

/// Runs one rank's program. Computation runs beside the core that drives the adapter, as a GPU's
/// does, so it never delays a message.
class Rank final : public CollectiveHost, Participant, Pinned {
public:
    /// The rank's computation takes `slowness` times as long as the trace says.
    Rank(Playback& playback, host::Driver& driver, std::uint32_t rank, double slowness);

    Messenger& messenger() override { return m_messenger; }
    const Messenger& messenger() const { return m_messenger; }
    Region region() const { return m_cpu.region(); }
    bool add_up(std::uint64_t bytes, Ticket ticket) override;

    /// Opens the adapter, and makes the connections of both libraries.
    host::Task<> open(const RankConnections& plan);
    /// Plays the program from now on, and then goes on serving the adapter.
    host::Task<> run();
    /// Lets a flow start at `when`: its start time, or the time that follows from its trigger.
    void release_at(Time when, std::uint32_t operation);

    bool finished() const { return m_unfinished == 0 && !awaits_completions(); }
    Time last_finish() const { return m_last_finish; }
    RankSummary summary() const;
    /// For each of Graph::labels, how long the rank has waited for it and computed nothing.
    std::vector<Time> exposed() const { return m_exposure.totals(m_last_chain); }
    /// When the last event that needs no message is due, such as the end of a computation.
    Time busy_until() const;
    /// A sentence for each operation that has started and cannot finish.
    std::vector<std::string> waits() const;

private:
    struct Ready {
        std::uint32_t index = 0;
        /// The critical path to whatever the operation waited for longest.
        Cause cause;
        Exposure::SharedChain chain;
    };

    struct Running {
        Cause cause;
        Exposure::SharedChain chain;
        Time start;
        /// Null if the operation waits for no other rank, or has met none yet.
        Observer::SharedMeeting meeting;
    };

    struct ComputeStream {
        /// The critical path to the end of the last computation that the stream has begun.
        Path path;
        Ring<Ready> waiting;
        bool is_busy = false;
    };

    bool step();
    void start(const Ready& ready);
    void start_message(std::uint32_t index);
    void queue_compute(const Ready& ready);
    void start_compute(ComputeStream& stream, Time earliest);
    Time duration_of(std::uint32_t index) const;
    void start_collective(std::uint32_t index);
    void launch(std::uint32_t index, const CollectiveSchedule& schedule, Shortcut* shortcut,
                bool is_resumed) override;
    void launch(std::uint32_t index, const nccl::Plan& plan, nccl::Pacer* pacer,
                bool is_resumed) override;
    void end_unsent(std::uint32_t index) override { on_whole_finished(index); }
    void on_whole_finished(std::uint32_t index);
    void on_matched(std::uint32_t index);
    bool awaits_completions() const;
    void finish_collective(std::uint32_t index);
    void note_message(const Operation& message, int change) const;
    void delay_until(Time when, Ticket ticket);
    void on_message_finished(Ticket ticket);
    void review_collective(std::uint32_t index);
    void note_start(std::uint32_t index);
    FastForward::Call call_of(std::uint32_t index);
    FastForward* fast_forward() const;
    void finish(std::uint32_t index);
    void release_successors(std::uint32_t index, bool on_start, const Path& cause,
                            const Exposure::SharedChain& chain);
    void schedule(Time when, const Event& event, std::uint32_t argument);
    void wake();

    void on_released(std::uint64_t index);
    void on_compute_start(std::uint64_t index);
    void on_compute_end(std::uint64_t index);
    void on_delay_over(std::uint64_t slot);

    const Operation& operation(std::uint32_t index) const { return m_program.operations()[index]; }
    Time now() const { return m_playback.scene.clock.now(); }
    /// The workload's time on this rank's CPU core, which may be ahead of now().
    Time core_now() const { return m_cpu.now() + m_playback.scene.clock.skipped(); }
    std::string describe_wait(std::uint32_t index) const;

    Playback& m_playback;
    const Program& m_program;
    host::Driver& m_driver;
    host::Cpu& m_cpu;
    std::uint32_t m_rank;
    double m_slowness;
    Messenger m_messenger;
    /// Null if the job does not use NCCL.
    std::unique_ptr<nccl::Streams> m_nccl;

    std::vector<std::uint32_t> m_missing;
    std::size_t m_unfinished;
    Ring<Ready> m_ready;
    std::map<std::uint32_t, Running> m_running;
    std::map<std::uint32_t, CollectiveRun> m_collectives;
    std::map<std::uint16_t, ComputeStream> m_streams;
    Slots<Ticket> m_delayed;
    Time m_adder_free;

    Activity m_activity;
    Exposure m_exposure;
    Exposure::SharedChain m_last_chain;
    Path m_path;
    Time m_outset;
    Time m_busy_until;
    Time m_last_finish;
    Event m_released;
    Event m_compute_start;
    Event m_compute_end;
    Event m_delay_over;
};

}  // namespace hcasim::traces
