#include "traces/player/nccl/worker.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/byte_sum.h"
#include "models/base/random.h"

namespace hcasim::traces::nccl {

Worker::Worker(const Assignment& assignment, const Routine& routine, Callback<> on_end)
    : m_assignment(assignment), m_device(assignment.device), m_routine(routine), m_on_end(on_end) {
    const Plan& plan = assignment.plan;
    Runtime& runtime = m_device.runtime;
    const auto links_of = [&runtime](const Route& route) {
        std::vector<ScaleUpNetwork::Link*> links;
        links.reserve(route.loads.size());
        for (const Load& load : route.loads) {
            links.push_back(
                &runtime.scale_up.link(runtime.planner.host_of(load.rank), load.is_outward));
        }
        return links;
    };
    for (const Route& route : runtime.planner.routes_of(plan, m_device.rank, routine, false)) {
        Inlet& inlet = m_device.inlet(plan.layout(), routine.ins[m_ins.size()], route);
        inlet.on_data = Callback<>::to<&Worker::on_news>(this);
        m_ins.push_back({&inlet, route, links_of(route)});
    }
    for (const Route& route : runtime.planner.routes_of(plan, m_device.rank, routine, true)) {
        Outlet& outlet = m_device.outlet(plan.layout(), routine.outs[m_outs.size()], route);
        outlet.on_room = Callback<>::to<&Worker::on_news>(this);
        outlet.announce();
        m_outs.push_back({&outlet, route, links_of(route)});
    }
    m_slice.protocol = routine.format.protocol;
    m_slice.label = assignment.plan.label;

    if (assignment.pacer != nullptr) {
        m_runner.on_cut = Callback<std::uint64_t, std::uint64_t>::to<&Worker::on_cut>(this);
        m_strand = &assignment.pacer->join(routine, m_runner);
        m_strand->crosses_nodes |=
            std::ranges::any_of(m_outs, [](const auto& port) { return port.route.is_far; });
    }
    expect(0, routine.length(), +1);
    if (m_strand != nullptr) {
        for (const auto& [first, end] : m_strand->gaps()) {
            on_cut(first, end);
        }
    }
}

void Worker::expect(std::uint64_t first, std::uint64_t end, int sign) {
    for (std::size_t port = 0; port < m_ins.size(); ++port) {
        if (m_ins[port].route.is_far) {
            const std::uint64_t slices =
                m_routine.slices_before(end, port) - m_routine.slices_before(first, port);
            m_ins[port].end->expect(sign * static_cast<std::int64_t>(slices), m_routine.format);
        }
    }
}

void Worker::on_cut(std::uint64_t first, std::uint64_t end) {
    expect(first, end, -1);
}

void Worker::start() {
    m_task = run();
    m_task.start();
}

host::Task<> Worker::run() {
    if (m_assignment.plan.choice().algorithm == Algorithm::direct) {
        // The threads first read their batch, and divide it among themselves.
        wait_until(m_device.alarm.now() + m_device.pass_time());
        co_await parts();
    }
    for (std::uint64_t position = 0; position < m_routine.length();) {
        const Step step = m_routine.at(position);
        if (position % m_routine.steps == 0) {
            m_kept.clear();
        }
        for (std::uint32_t number = 0; number < m_routine.format.slices; ++number) {
            m_step = m_routine.format.slice_of(step, number);
            m_slice.bytes = m_step.extent.total();
            const Time idle_since = m_device.alarm.now();
            while (!can_begin()) {
                co_await news();
            }
            if (position == 0 && number == 0) {
                m_assignment.on_first_data();
            }
            m_weight = weight_for(position * m_routine.format.slices + number);
            const Time began = m_device.alarm.now();
            m_device.occupy(m_routine.share);
            wait_until(began + lead_in(began - idle_since));
            co_await parts();
            const std::uint64_t first = first_pass();
            if (first < m_slice.bytes) {
                move(first);
                wait_until(m_copied_at);
                co_await parts();
                begin_outlets();
            }
            move(first < m_slice.bytes ? m_slice.bytes - first : m_slice.bytes);
            // While the links are the limit, one warp fences and the others go on.
            wait_until(m_copied_at + fence());
            co_await parts();
            m_device.occupy(-m_routine.share);
            while (!has_all()) {
                co_await news();
            }
            finish_slice(began);
            wait_until(m_device.alarm.now() + lead_out());
            co_await parts();
        }
        position = m_strand == nullptr ? position + 1
                                       : m_assignment.pacer->advance(*m_strand, m_runner, position);
    }
    wait_until(m_fenced_at);
    co_await parts();
    detach();
    m_on_end();
}

// Waiting

void Worker::on_news() {
    if (const std::coroutine_handle<> task = std::exchange(m_awaits_news, {})) {
        task.resume();
    }
}

void Worker::on_part_done() {
    if (--m_parts_left == 0) {
        std::exchange(m_awaits_parts, {}).resume();
    }
}

void Worker::on_carried() {
    m_carried_at = m_device.alarm.now();
    on_part_done();
}

void Worker::wait_until(Time when) {
    if (when > m_device.alarm.now()) {
        ++m_parts_left;
        m_device.alarm.at(when, m_on_part_done);
    }
}

bool Worker::can_begin() const {
    for (std::size_t port = 0; port < m_outs.size(); ++port) {
        if (m_step.sends_to(port) && !m_outs[port].end->has_room(m_routine.format)) {
            return false;
        }
    }
    for (std::size_t port = 0; port < m_ins.size(); ++port) {
        if (m_step.receives_from(port) && !m_ins[port].end->has_begun(m_slice)) {
            return false;
        }
    }
    return true;
}

bool Worker::has_all() const {
    for (std::size_t port = 0; port < m_ins.size(); ++port) {
        if (m_step.receives_from(port) && !m_ins[port].end->has_all(m_slice)) {
            return false;
        }
    }
    return true;
}

std::optional<std::uint32_t> Worker::awaited_peer() const {
    if (!m_awaits_news) {
        return std::nullopt;
    }
    for (std::size_t port = 0; port < m_ins.size(); ++port) {
        if (m_routine.ins[port].kind == Port::Kind::peer && m_step.receives_from(port) &&
            !m_ins[port].end->has_all(m_slice)) {
            return m_routine.ins[port].number;
        }
    }
    for (std::size_t port = 0; port < m_outs.size(); ++port) {
        if (m_routine.outs[port].kind == Port::Kind::peer && m_step.sends_to(port) &&
            !m_outs[port].end->has_room(m_routine.format)) {
            return m_routine.outs[port].number;
        }
    }
    return std::nullopt;
}

// A slice's time

/// LL128 loads a whole pass into registers before it stores any, however little there is. Half of
/// that is the input, which it loads while it waits. A scatter stores to one head after another. A
/// load that the switch adds up goes to the others and back.
Time Worker::lead_in(Time waited) const {
    if (m_slice.bytes == 0) {
        return {};
    }
    if (m_slice.protocol == Protocol::ll128) {
        return m_device.pass_time() - std::min(waited, m_device.pass_time() / 2);
    }
    const Time latency = m_device.runtime.scale_up.latency();
    if (!m_outs.empty() && m_routine.outs.front().kind == Port::Kind::fan_in) {
        return latency * m_routine.outs.front().number;
    }
    const bool loads_through_switch = !m_ins.empty() && !m_ins.front().links.empty();
    return loads_through_switch ? latency * 2 : Time{};
}

/// LL128's warps meet at a barrier after each slice, once their stores have gone there and back.
Time Worker::lead_out() const {
    const bool has_barrier = sends() && m_slice.protocol == Protocol::ll128;
    return has_barrier ? m_device.runtime.scale_up.latency() * 2 : Time{};
}

/// Channels get uneven shares of a busy link, so they drift apart. The share is a hash, so that an
/// operation takes the same time whenever it runs. LL128's barriers keep its channels in step.
double Worker::weight_for(std::uint64_t slice) const {
    if (m_slice.protocol == Protocol::ll128) {
        return 1;
    }
    const std::uint32_t local = m_assignment.plan.layout().seat_of(m_device.rank).local;
    const double draw = static_cast<double>(mix(mix(local, m_routine.strand), slice)) / 0x1p63 - 1;
    return std::pow(m_device.options.unevenness, draw);
}

std::uint64_t Worker::first_pass() const {
    return m_slice.protocol == Protocol::simple || m_outs.empty()
               ? m_slice.bytes
               : static_cast<std::uint64_t>(pass_bytes(m_slice.protocol) * m_routine.share);
}

bool Worker::sends() const {
    return !m_outs.empty() && m_step.outs != 0 && m_slice.bytes > 0;
}

Time Worker::fence() const {
    return sends() && m_slice.protocol == Protocol::simple ? m_device.options.fence : Time{};
}

/// A channel's threads load and store at the same time, so the larger of the two sets the pace.
void Worker::move(std::uint64_t bytes) {
    const auto data = static_cast<double>(bytes);
    const auto wire = static_cast<double>(Line::of(m_slice.protocol).wire_bytes(bytes));
    double loaded = (m_step.reads_input ? data : 0) + (m_step.recalls ? data : 0);
    double stored = m_step.writes_output || m_step.keeps ? data : 0;
    for (std::size_t port = 0; port < m_ins.size(); ++port) {
        if (m_step.receives_from(port)) {
            loaded += wire * m_ins[port].route.copies;
            load_links(m_ins[port], wire);
        }
    }
    for (std::size_t port = 0; port < m_outs.size(); ++port) {
        if (m_step.sends_to(port)) {
            stored += wire * m_outs[port].route.copies;
            load_links(m_outs[port], wire);
        }
    }
    const Time duration = m_device.time_to_copy(std::max(loaded, stored), m_routine.share);
    m_copied_at = m_device.alarm.now() + duration;
    m_busy += duration;
}

template <class End>
void Worker::load_links(const Wired<End>& port, double wire_bytes) {
    // LL's stores are short. NCCL's tuner has it reach 141 of the 185 GB/s that an H100's link
    // would give it, and about the same share on the other GPUs.
    constexpr double kLlLinkEfficiency = 0.76;
    wire_bytes /= m_slice.protocol == Protocol::ll ? kLlLinkEfficiency : 1;
    const bool is_reduced = port.route.id.is_fan() && port.route.id.is_second;
    for (std::size_t link = 0; link < port.links.size() && wire_bytes > 0; ++link) {
        ++m_parts_left;
        port.links[link]->carry(wire_bytes * port.route.loads[link].share, is_reduced, m_weight,
                                Callback<>::to<&Worker::on_carried>(this));
    }
}

void Worker::begin_outlets() {
    for (std::size_t port = 0; port < m_outs.size(); ++port) {
        if (m_step.sends_to(port)) {
            m_outs[port].end->begin();
        }
    }
}

// A slice's data

void Worker::finish_slice(Time began) {
    m_fenced_at = std::max({m_fenced_at, m_device.alarm.now(), m_carried_at + fence()});
    m_busy += lead_in({}) + lead_out() + fence();
    m_assignment.on_busy(m_busy);

    make_pieces();
    for (std::size_t port = 0; port < m_ins.size(); ++port) {
        if (m_step.receives_from(port)) {
            m_ins[port].end->take(m_slice);
            count(m_ins[port].route, false, began);
        }
    }
    use_pieces();
    for (std::size_t port = 0; port < m_outs.size(); ++port) {
        if (m_step.sends_to(port)) {
            m_outs[port].end->publish(m_slice, m_fenced_at);
            count(m_outs[port].route, true, began);
        }
    }
}

void Worker::make_pieces() {
    const Checker* checker = m_assignment.checker;
    m_slice.pieces.clear();
    for (std::uint32_t part = 0; checker != nullptr && part < m_step.extent.count; ++part) {
        Piece& piece = m_slice.pieces.emplace_back();
        piece.offset = checker->offset_of(m_step.extent, part);
        piece.bytes.resize(m_step.extent.bytes);
        if (m_step.reads_input) {
            checker->read_input(piece.offset, piece.bytes);
        }
        if (const auto kept = m_kept.find(piece.offset); m_step.recalls && kept != m_kept.end()) {
            add_bytes(kept->second, piece.bytes);
        }
    }
}

void Worker::use_pieces() {
    for (const Piece& piece : m_slice.pieces) {
        if (m_step.writes_output) {
            const std::uint32_t peer = m_ins.empty() ? m_device.rank : m_routine.ins.front().number;
            m_assignment.checker->write_output(piece.offset, piece.bytes, peer);
        }
        if (m_step.keeps) {
            std::vector<std::byte>& kept = m_kept[piece.offset];
            kept.resize(piece.bytes.size());
            add_bytes(piece.bytes, kept);
        }
    }
}

void Worker::count(const Route& route, bool is_outward, Time began) {
    Runtime& runtime = m_device.runtime;
    const Traffic traffic = runtime.rules.traffic_of(route, m_slice, is_outward);
    runtime.tally.messages += traffic.messages;
    runtime.tally.bytes += traffic.bytes;
    runtime.tally.protocol_messages += traffic.protocol_messages;
    runtime.scale_up.count(traffic.near_bytes);
    if (m_assignment.pacer != nullptr) {
        m_assignment.pacer->on_sent(traffic);
    }
    // A proxy notes its own messages.
    if (traffic.messages > 0 && !route.is_far) {
        const Time skipped = runtime.clock.skipped();
        const std::uint32_t peer = route.id.is_fan() ? m_device.rank : route.id.destination;
        runtime.tally.note_message({m_device.rank, peer, began + skipped,
                                    m_fenced_at + runtime.scale_up.latency() + skipped,
                                    traffic.bytes, m_slice.label});
    }
}

void Worker::detach() {
    for (const Wired<Inlet>& port : m_ins) {
        port.end->on_data = {};
    }
    for (const Wired<Outlet>& port : m_outs) {
        port.end->on_room = {};
    }
    if (m_strand != nullptr) {
        m_assignment.pacer->leave(m_routine, m_runner);
    }
}

}  // namespace hcasim::traces::nccl
