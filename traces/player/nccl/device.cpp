#include "traces/player/nccl/device.h"

#include <cmath>

namespace hcasim::traces::nccl {

Device::Device(Runtime& own_runtime, std::uint32_t own_rank, host::Driver* driver)
    : runtime(own_runtime),
      rank(own_rank),
      options(runtime.planner.system().options),
      alarm(runtime.clock.calendar()),
      m_profiler(runtime.clock.calendar().profiler()) {
    m_profiler.set_place("host" + std::to_string(runtime.planner.host_of(rank)));
    m_probe = m_profiler.add("NCCL channel", ProbeKind::server);
    if (driver != nullptr && !runtime.planner.connections().ends_of(rank).empty()) {
        const ProxyContext context{
            rank,          options, runtime.rules,    runtime.tally,
            runtime.clock, alarm,   driver->memory(), runtime.scale_up.latency()};
        proxy =
            &runtime.proxies.try_emplace(rank, context, runtime.planner, runtime.settings, *driver)
                 .first->second;
    }
}

Fifo& Device::fifo(const Layout& layout, const Port& port, const Route& route) {
    std::size_t writers = 1;
    std::size_t readers = 1;
    if (route.id.is_fan()) {
        const std::size_t members = layout.node(layout.seat_of(rank).node).size();
        writers = port.kind == Port::Kind::fan_in ? members : port.number;
        readers = port.kind == Port::Kind::fan_in ? port.number : members;
    }
    return runtime.fifos.try_emplace(route.id, alarm, runtime.scale_up.latency(), writers, readers)
        .first->second;
}

Inlet& Device::inlet(const Layout& layout, const Port& port, const Route& route) {
    if (route.is_far) {
        const EndPlace place = runtime.planner.connections().at(route.id).receiver;
        return runtime.proxies.at(place.proxy).inlet(place.index);
    }
    return fifo(layout, port, route).reader(route.id.is_fan() ? layout.seat_of(rank).local : 0);
}

Outlet& Device::outlet(const Layout& layout, const Port& port, const Route& route) {
    if (route.is_far) {
        const EndPlace place = runtime.planner.connections().at(route.id).sender;
        return runtime.proxies.at(place.proxy).outlet(place.index, route.is_relayed);
    }
    return fifo(layout, port, route).writer(route.id.is_fan() ? layout.seat_of(rank).local : 0);
}

Time Device::time_to_copy(double bytes, double share) const {
    const double crowding = std::max(m_channels_at_work / options.multiprocessors, 1.0);
    const auto bits_per_second = static_cast<double>(options.channel_rate.bits_per_second());
    return Time::ps(std::llround(8e12 * bytes * crowding / (share * bits_per_second)));
}

}  // namespace hcasim::traces::nccl
