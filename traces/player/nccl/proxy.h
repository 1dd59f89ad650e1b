#pragma once

#include <deque>

#include "traces/player/nccl/collnet_end.h"
#include "traces/player/nccl/receiver.h"
#include "traces/player/nccl/sender.h"

namespace hcasim::traces::nccl {

/// The thread that drives an adapter for the GPUs that use it. It has a core of its own, and serves
/// all their connections in turn.
class Proxy : Pinned {
public:
    Proxy(const ProxyContext& context, const Planner& planner, const PlayerSettings& settings,
          host::Driver& driver);

    /// Registers its memory and connects its QPs. `gpu_key` is that of the payload's region, after
    /// which no other may have been registered.
    host::Task<> open(host::ProtectionDomain pd, std::uint32_t gpu_key);
    void start();
    bool awaits_completions() const { return m_context.outstanding > 0; }

    Inlet& inlet(std::uint32_t index);
    Outlet& outlet(std::uint32_t index, bool is_relayed);

private:
    host::Task<> connect(std::uint32_t index, host::QpInit shared);
    host::Task<> connect_flush(host::QpInit shared);
    host::Task<> run();
    void complete(const hca_cqe& cqe);
    void on_offer(std::uint64_t address, std::uint32_t length);
    void on_landing(std::uint64_t address, std::uint32_t length);

    ProxyContext m_context;
    const Planner& m_planner;
    const PlayerSettings& m_settings;
    host::Driver& m_driver;
    host::CompletionQueue* m_cq = nullptr;
    std::vector<std::unique_ptr<Proxied>> m_ends;
    /// The receivers whose GPU looks for flags, by the end of their buffers.
    std::map<std::uint64_t, std::pair<std::uint64_t, Receiver*>> m_watched;
    host::Task<> m_task;
};

}  // namespace hcasim::traces::nccl
