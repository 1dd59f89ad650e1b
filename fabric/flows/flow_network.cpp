#include "fabric/flows/flow_network.h"

#include <algorithm>

namespace hcasim::fabric {
namespace {

/// Less than this is an error of rounding.
constexpr double kLeastBytes = 1e-3;
/// Beyond this, a step would outlast the intervals of congestion control.
constexpr double kMostLengthening = 4;
constexpr double kWeightOfAWait = 1.0 / 1024;

double chance_of_mark(const Trunk& trunk, double queued) {
    if (trunk.kmax == 0 || queued <= trunk.kmin) {
        return 0;
    }
    return queued > trunk.kmax ? 1 : trunk.pmax * (queued - trunk.kmin) / (trunk.kmax - trunk.kmin);
}

}  // namespace

FlowNetwork::FlowNetwork(Network& network, const FlowAdapter& adapter)
    : m_network(network),
      m_plan(network.plan()),
      m_profiler(network.calendar().profiler()),
      m_adapter(adapter),
      m_trunks(network),
      m_sources(m_plan.topology.host_count()),
      m_active(m_trunks.ranks()),
      m_timer(network.calendar(), Callback<>::to<&FlowNetwork::step>(this)),
      m_longest_step(kMostLengthening * adapter.least_latency) {}

Flow* FlowNetwork::add(const FlowId& id, FlowOwner& owner) {
    const std::vector<Trunk*> path = m_trunks.path_of(id);
    if (path.empty()) {
        return nullptr;
    }
    for (const Trunk* trunk : path) {
        // A step may not overrun a buffer of fixed size.
        if (trunk->far != nullptr && trunk->alpha == 0) {
            m_longest_step = std::min(m_longest_step, trunk->reserve / trunk->rate / 2);
        }
    }
    Source& source = m_sources[id.source];
    if (m_profiler.enabled() && source.rate_limit == Probe::unclaimed) {
        m_profiler.set_place("host" + std::to_string(id.source));
        source.rate_limit = m_plan.congestion.uses_nscc()
                                ? m_profiler.add("congestion window", ProbeKind::window_shortage)
                                : m_profiler.add("rate limit", ProbeKind::rate_shortage);
    }
    Flow& flow = m_flows.emplace_back(owner, path, id.source);
    flow.m_control =
        FlowRate::make({m_plan.congestion, m_network.port_at(CableEnd::host(id.source))->rate(),
                        m_plan.link.mtu, m_trunks.payload_share(), m_adapter.acknowledged,
                        2 * flow.latency() + m_adapter.round_trip,
                        Random(m_plan.parameters.seed, Stream::flows, m_flows.size())});
    return &flow;
}

void FlowNetwork::send(Flow& flow, Time posted, double bytes) {
    if (is_idle()) {
        m_start = m_network.now().in_ns();
        m_timer.set(m_network.now() + next_step());
    }
    Source& source = m_sources[flow.m_source];
    if (flow.m_messages.empty()) {
        if (source.flows.empty()) {
            m_senders.push_back(&source);
        }
        source.flows.push(&flow);
    }
    flow.m_messages.push({posted.in_ns(), bytes});
}

void FlowNetwork::add_backlog(Flow& flow, double bytes) {
    send(flow, m_network.now(), bytes);
    flow.m_has_backlog = true;
    flow.m_arrived = -bytes;
}

double FlowNetwork::delay_of(const Flow& flow) const {
    return flow.delay() + (m_sources[flow.m_source].flows.empty() ? 0 : m_adapter.lead);
}

/// A step is worked out at its end, when all that was posted in it is known. That is soon enough
/// if nothing can come of it sooner. A longer step makes some messages late, so it is only for many
/// senders whose messages each take many steps.
Time FlowNetwork::next_step() {
    constexpr std::size_t kManySenders = 64;
    constexpr double kStepsOfAMessage = 32;
    const double allowed = m_senders.size() < kManySenders ? 0 : m_mean_wait / kStepsOfAMessage;
    m_lengthening = std::clamp(allowed / m_adapter.least_latency, 1.0, kMostLengthening);
    return time_of(std::min(m_lengthening * m_adapter.least_latency, m_longest_step));
}

void FlowNetwork::step() {
    if (m_has_stopped) {
        return;
    }
    m_end = m_network.now().in_ns();
    for (std::size_t level = m_active.size(); level > 0; --level) {
        const std::span trunks(m_active[level - 1]);
        for (std::size_t index = 0; index < trunks.size(); ++index) {
            warm(trunks.subspan(index));
            plan(*trunks[index]);
        }
    }
    for (std::size_t index = 0; index < m_senders.size(); ++index) {
        warm(std::span(m_senders).subspan(index));
        run(*m_senders[index]);
    }
    std::erase_if(m_senders, [](const Source* source) { return source->flows.empty(); });
    bool has_more = !m_senders.empty();
    for (std::vector<Trunk*>& trunks : m_active) {
        std::size_t kept = 0;
        for (std::size_t index = 0; index < trunks.size(); ++index) {
            warm(std::span(trunks).subspan(index));
            Trunk* trunk = trunks[index];
            serve(*trunk);
            trunk->is_active = !trunk->batches.empty();
            trunks[kept] = trunk;
            kept += trunk->is_active ? 1 : 0;
        }
        trunks.resize(kept);
        has_more = has_more || kept > 0;
    }
    m_start = m_end;
    if (has_more) {
        m_timer.set(m_network.now() + next_step());
    }
    on_step();
}

// A large network outgrows the caches. Each of these loads what the next few of a list will touch,
// one more pointer deep as each comes nearer.

void FlowNetwork::warm(std::span<Trunk* const> next) {
    if (next.size() <= 6) {
        return;
    }
    prefetch<sizeof(Trunk) / kCacheLineBytes>(next[6]);
    prefetch(next[4]->arrivals.data());
    if (!next[4]->batches.empty()) {
        prefetch(&next[4]->batches.front());
        prefetch<3>(&next[4]->parcels.front());
    }
    for (const Hop* hop : next[2]->arrivals) {
        prefetch<2>(std::prev(hop));
    }
    for (const Hop* hop : next[1]->arrivals) {
        prefetch(std::prev(hop)->trunk);
        prefetch<2>(next[1]->far != nullptr ? static_cast<void*>(std::next(hop)->trunk)
                                            : hop->flow);
    }
}

void FlowNetwork::warm(std::span<Source* const> next) {
    constexpr std::uint32_t kMostFlows = 8;
    if (next.size() <= 6) {
        return;
    }
    prefetch(next[6]);
    prefetch(&next[4]->flows.front());
    for (std::uint32_t index = 0; index < std::min(next[2]->flows.size(), kMostFlows); ++index) {
        prefetch<3>(next[2]->flows.at(next[2]->flows.head() + index));
    }
    for (std::uint32_t index = 0; index < std::min(next[1]->flows.size(), kMostFlows); ++index) {
        const Flow& flow = *next[1]->flows.at(next[1]->flows.head() + index);
        prefetch(&flow.m_messages.front());
        prefetch<2>(flow.m_hops.data());
        if (flow.m_control) {
            prefetch<3>(flow.m_control.get());
        }
    }
}

// Adapters

void FlowNetwork::run(Source& source) {
    Trunk& trunk = *source.flows.front()->m_hops.front().trunk;
    const double rate = budget_of(trunk) / (m_end - m_start);
    source.clock = std::max(source.clock, m_start);
    double sent = 0;
    while (rate > 0 && source.clock < m_end && !source.flows.empty()) {
        if (Flow* flow = next_turn(source)) {
            sent += take_turn(source, *flow, rate);
        }
    }
    account(trunk, sent);
}

/// A scheduler works ahead of the wire, so a new message waits for what others have been granted.
/// If no flow is ready, moves the clock on to when one is.
Flow* FlowNetwork::next_turn(Source& source) {
    if (source.in_turn > 0) {
        return source.flows.front();
    }
    Flow* first = source.flows.front();
    for (std::uint32_t left = source.flows.size(); left > 0; --left) {
        Flow* flow = source.flows.front();
        if (flow->ready_at() <= source.clock &&
            flow->m_messages.front().posted + m_adapter.lead <= source.clock) {
            return flow;
        }
        first = flow->ready_at() < first->ready_at() ? flow : first;
        source.flows.push(source.flows.take());
    }
    if (first->ready_at() > source.clock) {
        const double until = std::min(first->ready_at(), m_end);
        if (first->m_messages.front().posted <= source.clock) {
            m_profiler.busy(source.rate_limit, time_of(until - source.clock));
        }
        source.clock = until;
        return nullptr;
    }
    while (source.flows.front() != first) {
        source.flows.push(source.flows.take());
    }
    return first;
}

double FlowNetwork::take_turn(Source& source, Flow& flow, double rate) {
    if (flow.m_control && std::exchange(flow.m_limit_until, m_end) != m_end) {
        flow.m_limit =
            flow.m_control->rate_at((m_start + m_end) / 2, std::exchange(flow.m_sent_in_step, 0));
    }
    // Alone, a flow has the rest of the step as one turn.
    const double turn = m_adapter.turn * m_lengthening;
    const double rest = (m_end - source.clock) * rate;
    const bool is_alone = source.flows.size() == 1 && flow.m_limit >= rate;
    const double left = flow.m_messages.front().bytes - flow.m_sent;
    const double bytes =
        std::min({left, rest, is_alone ? rest : std::max(turn - source.in_turn, 1.0)});
    if (flow.m_sent == 0 && !flow.m_has_backlog) {
        flow.m_owner.on_first_byte(source.clock);
    }
    flow.m_next_turn = std::max(flow.m_next_turn + bytes / flow.m_limit, source.clock);
    source.clock = bytes == rest ? m_end : source.clock + bytes / rate;
    flow.m_sent += bytes;
    flow.m_sent_in_step += bytes;
    forward(flow.m_hops.front(), bytes, 0, true);
    if (bytes == left) {
        const double wait = source.clock - flow.m_messages.take().posted + flow.delay();
        m_mean_wait = std::lerp(m_mean_wait, wait, kWeightOfAWait);
        flow.m_sent = 0;
        if (!std::exchange(flow.m_has_backlog, false)) {
            forward_end(flow.m_hops.front(), source.clock);
        }
    }
    source.in_turn += bytes;
    if (bytes == left || source.in_turn >= turn - kLeastBytes) {
        source.in_turn = 0;
        source.flows.pop();
        if (!flow.m_messages.empty()) {
            source.flows.push(&flow);
        }
    }
    return bytes;
}

// Trunks

/// From the destinations back, since room in a buffer comes from what leaves it in the same step.
void FlowNetwork::plan(Trunk& trunk) const {
    trunk.budget = budget_of(trunk);
    double left = trunk.budget;
    std::uint32_t next = trunk.parcels.head();
    for (std::uint32_t index = trunk.batches.head(); index != trunk.batches.tail() && left > 0;
         ++index) {
        const Trunk::Batch& batch = trunk.batches.at(index);
        const double share = std::min(left / batch.bytes, 1.0);
        for (const std::uint32_t end = next + batch.parcels; next != end; ++next) {
            const Trunk::Parcel& parcel = trunk.parcels.at(next);
            std::prev(parcel.hop)->trunk->draining += parcel.bytes * share;
        }
        left -= batch.bytes;
    }
}

/// How unevenly the packets that come in this step fall on the trunk's ports, as a multiple of how
/// they did in the trial. A switch that chooses by its queues sends evenly, but pays no heed to
/// where each packet goes next.
double FlowNetwork::scatter_of(Trunk& trunk) const {
    if (m_plan.parameters.routing != Routing::adaptive) {
        return 1;
    }
    if (trunk.near->switches.size() == 1) {
        return 0;
    }
    for (const Hop* hop : trunk.arrivals) {
        std::prev(hop)->trunk->brought += hop->bytes;
    }
    double scattered = 0;
    for (const Hop* hop : trunk.arrivals) {
        Trunk& input = *std::prev(hop)->trunk;
        const double brought = std::exchange(input.brought, 0);
        scattered += brought * (1 - brought / std::max(input.sent, brought + kLeastBytes));
    }
    // In the trial, half of what a leaf sends goes to each other leaf.
    return 2 * scattered / trunk.arriving;
}

double FlowNetwork::budget_of(Trunk& trunk) const {
    const double length = m_end - m_start;
    double budget = trunk.rate * length * (1 - trunk.loss);
    if (trunk.near == nullptr || trunk.far == nullptr) {
        const bool is_shared = trunk.opposite != nullptr && trunk.opposite->sent_until >= m_start;
        const double load =
            is_shared ? std::min(trunk.opposite->sent / length / m_adapter.two_way_rate, 1.0) : 0;
        budget = std::min(budget,
                          std::lerp(m_adapter.one_way_rate, m_adapter.two_way_rate, load) * length);
    }
    if (trunk.far != nullptr) {
        budget = std::min(budget, trunk.limit() - trunk.held + std::exchange(trunk.draining, 0));
    }
    return std::max(budget, 0.0);
}

void FlowNetwork::account(Trunk& trunk, double sent) {
    if (m_profiler.enabled()) [[unlikely]] {
        m_profiler.busy(trunk.wire, time_of(sent / trunk.rate));
    }
    trunk.sent = sent;
    trunk.sent_until = m_end;
    if (trunk.near != nullptr) {
        trunk.near->held -= sent;
    }
    if (trunk.far != nullptr) {
        trunk.far->held += sent;
        trunk.held += sent;
    } else {
        m_delivered += sent;
    }
}

void FlowNetwork::serve(Trunk& trunk) {
    if (trunk.ports > 1 && m_adapter.loss_in_spreading > 0 && trunk.arriving > kLeastBytes) {
        trunk.loss = m_adapter.loss_in_spreading * scatter_of(trunk);
    }
    const double budget = trunk.batches.empty() ? budget_of(trunk) : trunk.budget;
    if (trunk.batches.empty() && trunk.arriving <= budget + kLeastBytes) {
        for (Hop* hop : trunk.arrivals) {
            forward(*hop, std::exchange(hop->bytes, 0), std::exchange(hop->marked, 0), true);
        }
        for (const Trunk::End& end : trunk.arriving_ends) {
            forward_end(*end.hop, end.time);
        }
        account(trunk, trunk.arriving);
    } else {
        enqueue(trunk);
        const double sent = dequeue(trunk, budget);
        if (trunk.far != nullptr && !trunk.batches.empty()) {
            const double lost = (m_end - m_start) * (1 - trunk.loss) - budget / trunk.rate;
            m_profiler.busy(trunk.blocked, time_of(std::max(lost, 0.0)));
        }
        release_ends(trunk, budget, sent);
        account(trunk, sent);
    }
    trunk.arrivals.clear();
    trunk.arriving_ends.clear();
    trunk.arriving = 0;
}

/// What comes in a step is taken to come evenly.
void FlowNetwork::enqueue(Trunk& trunk) const {
    for (Hop* hop : trunk.arrivals) {
        trunk.parcels.push({hop, std::exchange(hop->bytes, 0), std::exchange(hop->marked, 0)});
    }
    if (!trunk.arrivals.empty()) {
        trunk.batches.push({static_cast<std::uint32_t>(trunk.arrivals.size()), trunk.arriving});
    }
    if (trunk.arriving_ends.size() > 1) {
        std::ranges::stable_sort(trunk.arriving_ends, {}, &Trunk::End::time);
    }
    for (Trunk::End end : trunk.arriving_ends) {
        const double share = std::clamp((end.time - m_start) / (m_end - m_start), 0.0, 1.0);
        end.place = trunk.served + trunk.queued + trunk.arriving * share;
        trunk.ends.push(end);
    }
    trunk.queued += trunk.arriving;
}

double FlowNetwork::dequeue(Trunk& trunk, double budget) {
    const double queued_before = trunk.queued - trunk.arriving;
    trunk.queued = std::max(trunk.queued - budget, 0.0);
    // Pauses come and go, so the rate that counts is the mean over a packet's wait.
    const double length = m_end - m_start;
    trunk.mean_rate = trunk.delay == 0 ? trunk.rate : trunk.mean_rate;
    trunk.mean_rate =
        std::lerp(trunk.mean_rate, budget / length, length / (trunk.delay + 2 * length));
    trunk.delay = trunk.queued / trunk.mean_rate;
    m_longest_wait = std::max(m_longest_wait, trunk.near != nullptr ? trunk.delay : 0);
    const double chance = chance_of_mark(trunk, (queued_before + trunk.queued) / 2);
    double sent = 0;
    while (!trunk.batches.empty() && sent < budget) {
        Trunk::Batch& batch = trunk.batches.front();
        const bool is_whole = batch.bytes <= budget - sent + kLeastBytes;
        const bool is_new = trunk.batches.size() == 1 && !trunk.arrivals.empty();
        const double share = is_whole ? 1 : (budget - sent) / batch.bytes;
        for (std::uint32_t index = 0; index < batch.parcels; ++index) {
            Trunk::Parcel& parcel = trunk.parcels.at(trunk.parcels.head() + index);
            const double bytes = parcel.bytes * share;
            const double marked = parcel.marked * share;
            parcel.bytes -= bytes;
            parcel.marked -= marked;
            m_marked += (bytes - marked) * chance;
            forward(*parcel.hop, bytes, marked + (bytes - marked) * chance, is_new);
        }
        sent += batch.bytes * share;
        batch.bytes -= batch.bytes * share;
        if (!is_whole) {
            break;
        }
        for (std::uint32_t left = trunk.batches.take().parcels; left > 0; --left) {
            trunk.parcels.pop();
        }
    }
    if (trunk.batches.empty()) {
        trunk.queued = 0;
        trunk.delay = 0;
    }
    return sent;
}

void FlowNetwork::release_ends(Trunk& trunk, double budget, double sent) {
    while (!trunk.ends.empty() &&
           (trunk.batches.empty() || trunk.ends.front().place <= trunk.served + sent)) {
        const Trunk::End end = trunk.ends.take();
        const double share = std::min((end.place - trunk.served) / std::max(budget, 1.0), 1.0);
        forward_end(*end.hop, std::max(end.time, std::lerp(m_start, m_end, share)));
    }
    trunk.served = trunk.batches.empty() ? 0 : trunk.served + sent;
}

/// The bytes leave the hop's trunk. With `is_passing`, they came in this step.
void FlowNetwork::forward(Hop& hop, double bytes, double marked, bool is_passing) {
    if (hop.trunk->near != nullptr) {
        Trunk& input = *std::prev(&hop)->trunk;
        input.held -= bytes;
        input.draining += is_passing ? bytes : 0;
    }
    if (bytes <= 0) {
        return;
    }
    if (hop.trunk->far == nullptr) {
        hop.flow->m_arrived += bytes;
        if (FlowRate* control = hop.flow->m_control.get();
            control != nullptr && (marked > 0 || m_plan.congestion.uses_nscc())) {
            control->on_delivery({m_start, m_end, bytes, marked, hop.flow->delay()});
        }
        return;
    }
    Hop& next = *std::next(&hop);
    if (next.bytes == 0) {
        next.trunk->arrivals.push_back(&next);
        activate(*next.trunk);
    }
    next.bytes += bytes;
    next.marked += marked;
    next.trunk->arriving += bytes;
}

void FlowNetwork::forward_end(Hop& hop, double time) {
    if (hop.trunk->far == nullptr) {
        hop.flow->m_owner.on_last_byte(time);
        return;
    }
    Hop& next = *std::next(&hop);
    next.trunk->arriving_ends.push_back({&next, time});
    activate(*next.trunk);
}

void FlowNetwork::activate(Trunk& trunk) {
    if (!std::exchange(trunk.is_active, true)) {
        m_active[trunk.rank].push_back(&trunk);
    }
}

}  // namespace hcasim::fabric
