#include "traces/player/solos.h"

#include <bit>

namespace hcasim::traces {
namespace {

/// A longer collective is sooner over if its steps are skipped.
constexpr std::uint64_t kMostMessages = 300'000;
/// Those that keep meeting others are left to Phases, which reuses them together.
constexpr std::int64_t kMostMeetings = 2;

/// An early member can only fill its buffers, so it matters little just how early it is.
Time rounded_lead(Time lead, Time duration) {
    const std::int64_t unit = std::max<std::int64_t>(duration.in_ps() / 256, 1);
    const auto units = static_cast<std::uint64_t>(std::min(lead, duration).in_ps() / unit);
    return Time::ps(static_cast<std::int64_t>(std::bit_floor(units)) * unit);
}

}  // namespace

Solos::Solos(Clock& clock, Phases& phases)
    : m_clock(clock), m_phases(phases), m_due(clock.calendar().event<&Solos::on_due>(this)) {}

/// In the other collectives, a member may finish before the last has started. Where GPUs share an
/// adapter, any message may cross their links.
bool Solos::suits(const nccl::Runtime& runtime, const nccl::Plan& plan, const Phases::Shape& shape,
                  const Traffic& whole) const {
    const auto meetings = m_meetings.find(shape);
    return runtime.planner.system().gpus_per_adapter == 1 && plan.layout().shape.nodes == 1 &&
           !has_root(plan.collective()) && plan.collective() != Collective::sendrecv &&
           whole.messages <= kMostMessages &&
           (meetings == m_meetings.end() || meetings->second < kMostMeetings);
}

Solos::Known& Solos::know(const nccl::Runtime& runtime, const nccl::Plan& plan,
                          const Phases::Shape& shape, const std::vector<Time>& leads) {
    const Key key{&runtime.planner, std::get<Collective>(shape), std::get<3>(shape), plan.split(),
                  leads};
    const auto entry = m_known.find(key);
    return entry != m_known.end()
               ? entry->second
               : m_known.emplace(key, Known{{runtime, plan, leads}}).first->second;
}

void Solos::begin(const std::shared_ptr<SharedCollective>& collective, const Phases::Shape& shape,
                  const nccl::Runtime& runtime, const nccl::Plan& plan) {
    const Time now = m_clock.now();
    const auto run = std::make_shared<Run>(Run{collective, shape, now});
    m_runs[collective.get()] = run;
    const std::vector<std::uint32_t>& ranks = plan.layout().members.ranks;
    const auto is_shared = [&](std::uint32_t rank) {
        return m_gpus[runtime.planner.host_of(rank)].users > 1;
    };
    if (std::ranges::any_of(ranks, is_shared)) {
        send(*run);
        return;
    }
    std::vector<Time> leads(ranks.size());
    const Time duration = std::ranges::max(know(runtime, plan, shape, leads).rehearsal.finishes);
    for (std::uint32_t place = 0; place < ranks.size(); ++place) {
        leads[place] =
            rounded_lead(now - std::min(collective->members()[place].start, now), duration);
    }
    run->known = &know(runtime, plan, shape, leads);
    for (std::uint32_t place = 0; place < ranks.size(); ++place) {
        m_gpus[runtime.planner.host_of(ranks[place])].solo = run;
        m_clock.schedule(now + run->known->rehearsal.finishes[place], m_due,
                         m_endings.add({run, place}));
    }
}

void Solos::on_due(std::uint64_t slot) {
    const auto [run, place] = m_endings.take(static_cast<std::uint32_t>(slot));
    if (!run->collective->is_sending()) {
        run->collective->end_unsent(place);
    }
}

/// With the share that it has yet to do.
void Solos::send(Run& run) {
    double done = 0;
    if (run.known != nullptr) {
        done = (m_clock.now() - run.start).in_ns() /
               std::ranges::max(run.known->rehearsal.finishes).in_ns();
    }
    m_phases.note_message(+1);
    run.collective->send(1 - std::min(done, 1.0));
}

void Solos::end(const SharedCollective& collective) {
    const std::shared_ptr<Run> run = m_runs.extract(&collective).mapped();
    m_meetings[run->shape] += collective.is_sending() ? 1 : -1;
    if (collective.is_sending()) {
        m_phases.note_message(-1);
    } else {
        ++run->known->uses;
    }
}

void Solos::occupy(std::uint32_t host, int change) {
    Gpu& gpu = m_gpus[host];
    gpu.users += change;
    if (const std::shared_ptr<Run> run = change > 0 ? gpu.solo.lock() : nullptr;
        run && run->collective->can_be_sent()) {
        send(*run);
    }
}

std::uint64_t Solos::count() const {
    std::uint64_t total = 0;
    for (const auto& [key, known] : m_known) {
        total += known.uses;
    }
    return total;
}

void Solos::add_latencies(Histogram& latency) const {
    for (const auto& [key, known] : m_known) {
        if (known.uses > 0) {
            latency.merge(known.rehearsal.latency, known.uses);
        }
    }
}

}  // namespace hcasim::traces
