#include "traces/player/network/scale_up.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hcasim::traces {

ScaleUpNetwork::ScaleUpNetwork(Calendar& calendar, const ServerOptions& options)
    : m_calendar(calendar),
      m_latency(options.latency),
      m_ps_per_byte(8e12 / static_cast<double>(options.rate.bits_per_second()) /
                    options.efficiency),
      m_next_segment(calendar.event<&ScaleUpNetwork::send_segment>(this)),
      m_arrive(calendar.event<&ScaleUpNetwork::arrive>(this)) {}

/// Gives when it starts. A short message takes its time away from the long ones.
Time ScaleUpNetwork::Direction::occupy(Time earliest, Time duration, bool is_short) {
    const Time start = std::max(earliest, is_short ? short_lane : long_lane);
    long_lane = std::max(long_lane, start) + duration;
    short_lane = is_short ? start + duration : short_lane;
    return start;
}

ScaleUpNetwork::Gpu& ScaleUpNetwork::gpu_of(std::uint32_t host) {
    const auto [entry, is_new] = m_gpus.try_emplace(host);
    Gpu& gpu = entry->second;
    if (is_new) {
        Profiler& profiler = m_calendar.profiler();
        profiler.set_place("host" + std::to_string(host));
        gpu.out.probe = profiler.add("scale-up link, out", ProbeKind::server);
        gpu.in.probe = profiler.add("scale-up link, in", ProbeKind::server);
    }
    return gpu;
}

/// Gives when the last byte arrives.
Time ScaleUpNetwork::carry(Gpu& source, std::uint32_t destination, std::uint64_t bytes,
                           bool is_short) {
    const Time duration =
        Time::ps(std::llround(static_cast<double>(bytes) * m_ps_per_byte)) + Time::ps(1);
    const Time leaves = source.out.occupy(m_calendar.now(), duration, is_short);
    Direction& in = gpu_of(destination).in;
    const Time end = in.occupy(leaves + m_latency, duration, is_short) + duration;
    m_calendar.profiler().busy(source.out.probe, duration);
    m_calendar.profiler().busy(in.probe, duration);
    m_busy_until = std::max(m_busy_until, end);
    return end;
}

void ScaleUpNetwork::send(std::uint32_t source, std::uint32_t destination, std::uint64_t bytes,
                          bool is_short, std::function<void()> on_arrival) {
    Gpu& gpu = gpu_of(source);
    const std::uint32_t arrival = m_arrivals.add(std::move(on_arrival));
    m_bytes += bytes;
    if (is_short) {
        schedule(carry(gpu, destination, bytes, true), m_arrive, std::uint64_t{arrival});
        return;
    }
    Ring<Message>& queue = gpu.queues[destination];
    if (queue.empty()) {
        gpu.turns.push(destination);
    }
    queue.push({bytes, arrival});
    if (!std::exchange(gpu.is_sending, true)) {
        send_segment(&gpu);
    }
}

void ScaleUpNetwork::send_segment(Gpu* source) {
    // Under a microsecond on the slowest of these links.
    constexpr std::uint64_t kSegmentBytes = 256 << 10;
    if (source->turns.empty()) {
        source->is_sending = false;
        return;
    }
    const std::uint32_t destination = source->turns.take();
    Ring<Message>& queue = source->queues[destination];
    const std::uint64_t bytes = std::min(queue.front().bytes_left, kSegmentBytes);
    const Time end = carry(*source, destination, bytes, false);
    queue.front().bytes_left -= bytes;
    if (queue.front().bytes_left == 0) {
        schedule(end, m_arrive, std::uint64_t{queue.take().arrival});
    }
    if (!queue.empty()) {
        source->turns.push(destination);
    }
    schedule(source->out.long_lane, m_next_segment, source);
}

void ScaleUpNetwork::arrive(std::uint64_t arrival) {
    m_arrivals.take(static_cast<std::uint32_t>(arrival))();
}

}  // namespace hcasim::traces
