// What the ends of connections between nodes have in common.
#pragma once

#include "host_if/driver.h"
#include "models/base/ring.h"
#include "traces/player/nccl/wire_rules.h"
#include "traces/player/network/clock.h"

namespace hcasim::traces::nccl {

class Proxied;

/// The receiver's offer of a slot, which it writes into the sender's host memory.
struct ClearToSend {
    std::uint64_t address = 0;
    std::uint32_t bytes = 0;
    std::uint32_t key = 0;
    /// The slice's number on its connection, from 1.
    std::uint64_t number = 0;
    std::array<std::byte, kClearToSendBytes - 24> padding{};
};

/// Where a proxy keeps things in host memory. It is the same in every host, as are the keys.
namespace area {

constexpr std::uint64_t kPartBytes = 1ULL << 40;
/// These three hold real bytes: the offers that have come, those being sent, and what is flushed.
constexpr std::uint64_t kOffers = 1ULL << 56;
constexpr std::uint64_t kStaging = kOffers + kPartBytes;
constexpr std::uint64_t kFlushed = kStaging + kPartBytes;
/// LL's send buffers, whose flags the proxy reads.
constexpr std::uint64_t kLlBuffers = kFlushed + kPartBytes;

constexpr std::uint64_t offer_offset(std::uint32_t end, std::uint64_t slice) {
    return (std::uint64_t{end} * kSteps + slice % kSteps) * kClearToSendBytes;
}

}  // namespace area

/// What a proxy's ends share.
struct ProxyContext {
    /// Lets the GPU see a counter that the proxy writes now.
    void tell_gpu(const Callback<>& callback) const {
        alarm.at(cpu->now() + options.flag_latency, callback);
    }
    void post(host::QueuePair& qp, std::span<const host::SendRequest> requests);
    void post_receive(host::QueuePair& qp, std::uint64_t id, std::span<const hca_sge> list);
    /// Records a message whose data was posted at `posted`, and has now been acknowledged.
    void note_message(std::uint32_t peer, Time posted, std::uint64_t bytes,
                      std::uint16_t label) const;

    std::uint32_t rank;
    const Options& options;
    const WireRules& rules;
    Tally& tally;
    const Clock& clock;
    Alarm& alarm;
    host::Memory& memory;
    Time relay_latency;
    host::Cpu* cpu = nullptr;
    host::Signal* signal = nullptr;
    host::QueuePair* flush_qp = nullptr;
    /// The keys of GPU memory, of the areas with real bytes, and of LL's send buffers.
    std::uint32_t gpu_key = 0;
    std::uint32_t control_key = 0;
    std::uint32_t ll_key = 0;
    /// The completions that are still to come.
    std::uint64_t outstanding = 0;
    /// The ends that may have something to post, in the order of their turns.
    Ring<Proxied*> turns;
};

/// The slots of an end's buffer.
struct Buffer {
    static Buffer at(std::uint64_t address, std::uint32_t slot_bytes) {
        return {address, round_up(slot_bytes, 4096)};
    }

    std::uint64_t slot(std::uint64_t slice) const { return address + slice % kSteps * stride; }
    std::uint64_t end() const { return address + kSteps * stride; }

    /// Writes a slice's real bytes, if it has any, with its protocol's flags among them.
    void store(host::Memory& memory, std::uint64_t number, const Slice& slice) const;
    /// Adds a slot's bytes to those of `slice`, if it has any.
    void add_to(host::Memory& memory, std::uint64_t number, Slice& slice) const;

    std::uint64_t address;
    std::uint64_t stride;
};

/// One end of a connection between nodes, as its proxy sees it.
class Proxied : Pinned {
public:
    /// What a work request is for.
    enum class Purpose : std::uint8_t { data, offer, flush };

    /// Its index, slot and purpose make up a work request's id.
    struct RequestId {
        std::uint32_t end;
        std::uint16_t slot;
        Purpose purpose;
        std::uint8_t unused = 0;
    };

    Proxied(ProxyContext& context, const End& end, std::uint32_t index)
        : m_context(context), m_end(end), m_index(index) {}
    virtual ~Proxied() = default;

    /// The QPs to make for it.
    virtual host::QpInit qp_init() const = 0;
    void add_qp(host::QueuePair* qp) { m_qps.push_back(qp); }
    const End& end() const { return m_end; }

    /// Takes up a new operation, or posts one message, and asks for another turn if it has more.
    void take_turn();
    void ask_for_turn();
    virtual void on_completion(RequestId id, const hca_cqe& cqe) = 0;

protected:
    virtual bool can_post() const = 0;
    virtual void post() = 0;
    void add_operation();
    std::uint64_t id_for(std::uint64_t slice, Purpose purpose) const;

    ProxyContext& m_context;
    End m_end;
    std::uint32_t m_index;
    std::vector<host::QueuePair*> m_qps;

private:
    std::uint32_t m_new_operations = 0;
    bool m_awaits_turn = false;
};

}  // namespace hcasim::traces::nccl
