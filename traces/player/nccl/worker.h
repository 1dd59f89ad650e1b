#pragma once

#include <coroutine>

#include "traces/libraries/nccl/checker.h"
#include "traces/player/nccl/device.h"

namespace hcasim::traces::nccl {

/// What a worker needs from its kernel.
struct Assignment {
    Device& device;
    const Plan& plan;
    /// Null without --payload, and without --fast.
    Checker* checker;
    Pacer* pacer;
    /// Called when data first comes, and with the total so far when the worker has been busy.
    Callback<> on_first_data;
    Callback<Time> on_busy;
};

/// The threads of a channel that carry out one routine, a slice at a time.
///
/// A slice starts when its sources have data and its destinations have room. It lasts until the
/// threads have loaded and stored it, and the scale-up links have carried it.
class Worker : Pinned {
public:
    /// Tells the proxies of the operation. `on_end` may not destroy the worker at once.
    Worker(const Assignment& assignment, const Routine& routine, Callback<> on_end);

    void start();
    /// A rank that it is waiting for, if it waits for one.
    std::optional<std::uint32_t> awaited_peer() const;

private:
    template <class End>
    struct Wired {
        End* end;
        Route route;
        std::vector<ScaleUpNetwork::Link*> links;
    };

    /// Suspends the worker until resume() is called, unless `is_ready`.
    struct Pause {
        bool await_ready() const { return is_ready; }
        void await_suspend(std::coroutine_handle<> task) const { *handle = task; }
        void await_resume() const {}

        bool is_ready;
        std::coroutine_handle<>* handle;
    };

    host::Task<> run();
    Pause news() { return {false, &m_awaits_news}; }
    Pause parts() { return {m_parts_left == 0, &m_awaits_parts}; }
    void on_news();
    void on_part_done();
    void on_carried();
    void wait_until(Time when);

    bool can_begin() const;
    bool has_all() const;
    bool sends() const;
    Time lead_in(Time waited) const;
    Time lead_out() const;
    double weight_for(std::uint64_t slice) const;
    std::uint64_t first_pass() const;
    Time fence() const;
    void move(std::uint64_t bytes);
    template <class End>
    void load_links(const Wired<End>& port, double wire_bytes);
    void begin_outlets();
    void finish_slice(Time began);
    void make_pieces();
    void use_pieces();
    void count(const Route& route, bool is_outward, Time began);
    void on_cut(std::uint64_t first, std::uint64_t end);
    void expect(std::uint64_t first, std::uint64_t end, int sign);
    void detach();

    const Assignment& m_assignment;
    Device& m_device;
    const Routine& m_routine;
    Callback<> m_on_end;
    std::vector<Wired<Inlet>> m_ins;
    std::vector<Wired<Outlet>> m_outs;
    Strand* m_strand = nullptr;
    Strand::Runner m_runner;

    /// The slice that is under way.
    Step m_step;
    Slice m_slice;
    double m_weight = 1;
    /// When the threads and the links are done with it, and when the last slice was fenced.
    Time m_copied_at;
    Time m_carried_at;
    Time m_fenced_at;
    Time m_busy;
    /// With --payload, what the steps of this loop have kept, by offset.
    std::map<std::uint64_t, std::vector<std::byte>> m_kept;

    std::uint32_t m_parts_left = 0;
    std::coroutine_handle<> m_awaits_news;
    std::coroutine_handle<> m_awaits_parts;
    Callback<> m_on_part_done = Callback<>::to<&Worker::on_part_done>(this);
    host::Task<> m_task;
};

}  // namespace hcasim::traces::nccl
