#include "fabric/plan/buffer_plan.h"

#include <fmt/format.h>

#include "fabric/plan/plan.h"
#include "models/base/error.h"

namespace hcasim::fabric {
namespace {

constexpr std::uint32_t kUsualReserve = 2048;
constexpr double kUsualAlpha = 1.0 / 8;
/// Fitted with DCQCN's defaults.
constexpr std::uint64_t kUsualKmax = 2'000'000;
constexpr std::uint64_t kKmaxOverKmin = 20;

std::uint32_t clipped(std::uint64_t bytes) {
    return static_cast<std::uint32_t>(std::min(bytes, Bytes::gib(2).count()));
}

PortBuffer plan_port(const Plan& plan, std::uint32_t node, std::uint32_t cable_index,
                     link::Cells cells) {
    const SwitchSettings& own = plan.settings_of(node);
    const CableEnd peer = plan.topology.cables[cable_index].far_from(node);
    const CablePlan cable = plan.cable_plan(cable_index, plan.initial_changes);
    const std::uint32_t frame = plan.link.largest_frame();
    const Time delay = cable.latency * 2 + plan.latency_of(node) +
                       plan.link_of(peer).dcb.response_time(cable.rate);
    const std::uint32_t needed = clipped(link::headroom_needed(cable.rate, delay, frame, cells));

    HeadroomRow row{.reserve = kUsualReserve, .headroom = needed, .alpha = kUsualAlpha};
    if (!own.buffer.headroom_table.empty()) {
        row = plan.headroom_table(own.buffer.headroom_table).row_for(cable.rate, cable.metres);
    }
    return {.reserve = own.buffer.reserve.value_or(Bytes{row.reserve}).count32(),
            .headroom = own.link.headroom.value_or(Bytes{row.headroom}).count32(),
            .xon_offset =
                own.buffer.xon_offset.value_or(Bytes{row.xon_offset.value_or(2 * frame)}).count32(),
            .alpha = static_cast<float>(own.buffer.alpha.value_or(row.alpha)),
            .headroom_needed = needed};
}

void plan_marking(const Plan& plan, const SwitchSettings& own, Rate rate,
                  std::uint64_t pause_threshold, PortBuffer& port) {
    const EcnParameters& ecn = own.ecn;
    const bool is_uet = plan.link.framing.is_uet();
    const auto product = static_cast<std::uint64_t>(
        congestion::bytes_in(plan.link.rate, plan.congestion.round_trip()));
    port.trim_above = clipped(own.buffer.trim_above.value_or(Bytes{product + 1}).count());
    const Bytes usual{is_uet ? std::uint64_t{port.trim_above} * 4 / 5
                             : usual_marking(rate, pause_threshold).second};
    port.kmax = clipped(ecn.kmax.value_or(std::max(usual, ecn.kmin.value_or(usual))).count());
    port.kmin = clipped(ecn.kmin.value_or(Bytes{port.kmax / (is_uet ? 4 : kKmaxOverKmin)}).count());
    if (port.kmin > port.kmax) {
        throw InputError("ecn.kmin: it is above ecn.kmax");
    }
}

void share_out(const BufferParameters& given, const std::string& name, std::uint32_t frame,
               BufferPlan& buffer) {
    buffer.lossy_pool = given.lossy_pool.value_or(Bytes{0}).count();
    const std::uint64_t set_apart = std::min(buffer.reserves + buffer.lossy_pool, buffer.size);
    const std::uint64_t rest = buffer.size - set_apart;
    buffer.headroom_pool =
        given.headroom_pool.value_or(Bytes{std::min(buffer.headrooms, rest / 4 * 3)}).count();
    if (rest < buffer.headroom_pool + 2 * std::uint64_t{buffer.cells.taken_by(frame)}) {
        throw InputError(fmt::format(
            "buffer.size: {} has {} bytes, and its reserves, lossy pool and headroom pool take {}",
            name, with_commas(buffer.size),
            with_commas(buffer.reserves + buffer.lossy_pool + buffer.headroom_pool)));
    }
    buffer.pool = rest - buffer.headroom_pool;
}

}  // namespace

std::uint64_t BufferPlan::pause_threshold(std::uint32_t port) const {
    const double alpha = ports[port].alpha;
    const auto share = static_cast<std::uint64_t>(static_cast<double>(pool) * alpha / (1 + alpha));
    return fixed != 0 ? fixed : ports[port].reserve + share;
}

std::uint64_t BufferPlan::size_needed() const {
    return reserves + lossy_pool + divide_up(headrooms, 3) * 4;
}

std::pair<std::uint64_t, std::uint64_t> usual_marking(Rate rate, std::uint64_t pause_threshold) {
    const std::uint64_t scaled =
        std::max(kUsualKmax, kUsualKmax * (rate.bits_per_second() / 1'000'000'000) / 400);
    const std::uint64_t kmax = std::min(scaled, pause_threshold);
    return {kmax / kKmaxOverKmin, kmax};
}

BufferPlan plan_buffer(const Plan& plan, std::uint32_t node) {
    const SwitchSettings& own = plan.settings_of(node);
    const SwitchProfile& profile = plan.parameters.buffer_profile();
    const std::vector<std::uint32_t>& cables = plan.cables_of(node);
    const std::uint64_t ports = std::max<std::uint64_t>(cables.size(), profile.ports);
    const Bytes usual_size{profile.buffer.count() * ports / profile.ports};
    BufferPlan buffer{.cells = {own.buffer.cell.value_or(Bytes{profile.cell_bytes}).count32(),
                                own.buffer.small_frames},
                      .size = own.buffer.size.value_or(usual_size).count(),
                      .fixed = own.buffer.fixed.value_or(Bytes{0}).count32(),
                      .lossy_alpha = own.buffer.lossy_alpha,
                      .ports = std::vector<PortBuffer>(cables.size())};
    for (std::uint32_t port = 0; port < cables.size(); ++port) {
        if (cables[port] != kNone) {
            const PortBuffer& planned = buffer.ports[port] =
                plan_port(plan, node, cables[port], buffer.cells);
            buffer.reserves += std::uint64_t{planned.reserve} * plan.link.lanes;
            buffer.headrooms +=
                std::uint64_t{planned.headroom} * plan.paused_priorities(node, port);
        }
    }
    share_out(own.buffer, plan.topology.switches[node].name, plan.link.largest_frame(), buffer);
    for (std::uint32_t port = 0; port < cables.size(); ++port) {
        if (cables[port] != kNone) {
            plan_marking(plan, own, plan.cable_plan(cables[port], plan.initial_changes).rate,
                         buffer.pause_threshold(port), buffer.ports[port]);
        }
    }
    return buffer;
}

}  // namespace hcasim::fabric
