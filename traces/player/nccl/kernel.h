#pragma once

#include <functional>
#include <list>

#include "traces/player/nccl/worker.h"

namespace hcasim::traces::nccl {

/// One member's run of one operation. Each of its channels is a block of threads.
class Kernel : Pinned {
public:
    struct Launch {
        /// The same in all members, and different for each operation.
        std::uint64_t seed = 0;
        /// Null without --fast.
        Pacer* pacer = nullptr;
        /// Set if the time to launch has been spent already.
        bool is_resumed = false;
        /// Called when data first comes, and at the end, when it may destroy the kernel.
        std::function<void()> on_first_data;
        std::function<void()> on_end;
    };

    Kernel(Device& device, const Plan& plan, Launch launch);

    /// A rank that it is waiting for, or else its own.
    std::uint32_t awaited_peer() const;

private:
    /// One channel's routines, and the workers of its present batch.
    struct Block : Pinned {
        Block(Kernel& own_kernel, std::span<const Routine> own_routines)
            : kernel(own_kernel), routines(own_routines) {}

        void prepare_batch();
        void start_batch();
        void on_worker_end();
        void on_batch_end();

        Kernel& kernel;
        /// Those that have no worker yet.
        std::span<const Routine> routines;
        std::list<Worker> workers;
        std::size_t workers_left = 0;
        Callback<> batch_end = Callback<>::to<&Block::on_batch_end>(this);
    };

    void start();
    void end();
    void on_first_data();
    void on_busy(Time total);

    Plan m_plan;
    Launch m_launch;
    std::optional<Checker> m_checker;
    Assignment m_assignment;
    std::vector<Routine> m_routines;
    std::list<Block> m_blocks;
    std::size_t m_blocks_left = 0;
    /// For how long the busiest worker has been busy.
    Time m_busiest;
    Callback<> m_start = Callback<>::to<&Kernel::start>(this);
};

}  // namespace hcasim::traces::nccl
