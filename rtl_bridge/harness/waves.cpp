#include "rtl_bridge/harness/waves.h"

#include <algorithm>
#include <utility>

#include "rtl_bridge/device/wave_file.h"

namespace hcasim::rtl {
namespace {

/// Calls `visit` with the bytes of each input that the module has.
template <class Visit>
void for_each_input(const Pins& pins, Visit visit) {
    for (std::uint8_t* pin :
         {pins.clk, pins.cmd_valid, pins.cmd_tag, pins.ask_ready, pins.res_ready}) {
        if (pin != nullptr) {
            visit(std::as_writable_bytes(std::span(pin, 1)));
        }
    }
    if (pins.now != nullptr) {
        visit(std::as_writable_bytes(std::span(pins.now, 1)));
    }
    visit(pins.cmd);
    visit(pins.answer);
}

}  // namespace

Waves::Waves(Calendar& calendar, Time from, Time until, Sink sink)
    : m_calendar(calendar),
      m_from(from),
      m_until(until),
      m_sink(std::move(sink)),
      m_file(std::make_unique<WaveFile>()) {
    calendar.keep_in_step();
}

Waves::~Waves() {
    m_file->close();
}

void Waves::add(const std::string& name, const Design& design, Device& device) {
    std::unique_ptr<Device>& twin = m_twins[&device] = design.make_twin(*m_file, name);
    twin->reset();
}

void Waves::add(const std::string& name, kernel::QueueTap& queue_tap) {
    QueueProbe* probe = m_probes.emplace_back(QueueProbe::make(*m_file, name)).get();
    queue_tap.watch_status([this, probe](const kernel::QueueStatus& status) {
        queue(m_calendar.now(), [probe, status] { probe->show(status); });
    });
}

void Waves::open() {
    m_file->open();
}

void Waves::sample(Device& device, Time when) {
    if (is_after_window(when)) {
        return;
    }
    m_has_seen_clock = m_has_seen_clock || (m_zero && when - *m_zero >= m_from);
    std::vector<std::byte> inputs;
    for_each_input(device.pins(), [&inputs](std::span<const std::byte> pin) {
        inputs.insert(inputs.end(), pin.begin(), pin.end());
    });
    queue(when, [twin = m_twins.at(&device).get(), inputs = std::move(inputs)] {
        const std::byte* next = inputs.data();
        for_each_input(twin->pins(), [&next](std::span<std::byte> pin) {
            std::copy_n(next, pin.size(), pin.begin());
            next += pin.size();
        });
        twin->eval();
    });
}

void Waves::queue(Time when, std::function<void()> change) {
    if (!is_after_window(when)) {
        m_pending.emplace(when, std::move(change));
        replay_before(m_calendar.now());
    }
}

void Waves::replay_before(Time limit) {
    while (!m_pending.empty() && m_pending.begin()->first < limit) {
        const Time when = m_pending.begin()->first;
        const std::optional<Time> shown =
            m_zero && when - *m_zero >= m_from ? std::optional{when - *m_zero} : std::nullopt;
        if (shown > m_from) {
            dump_start();
        }
        while (!m_pending.empty() && m_pending.begin()->first == when) {
            m_pending.extract(m_pending.begin()).mapped()();
        }
        if (shown) {
            m_has_started = true;
            m_file->dump(*shown);
        }
    }
}

/// A block whose clock is stopped when the window opens still has values to show.
void Waves::dump_start() {
    if (!std::exchange(m_has_started, true)) {
        m_file->dump(m_from);
    }
}

bool Waves::finish() {
    replay_before(Time::never());
    dump_start();
    m_file->close();
    m_file->copy_to(m_sink);
    // The model's queues go on calling, and nothing more may be recorded.
    m_zero = Time{};
    m_until = Time::ps(-1);
    return m_has_seen_clock;
}

}  // namespace hcasim::rtl
