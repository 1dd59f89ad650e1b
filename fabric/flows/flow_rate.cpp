#include "fabric/flows/flow_rate.h"

#include <algorithm>

#include "models/congestion/nscc.h"

namespace hcasim::fabric {
namespace {

/// DCQCN: a marked packet draws a CNP, unless the last was too recent.
class NotifiedRate final : public FlowRate {
public:
    explicit NotifiedRate(const Setting& setting)
        : m_setting(setting),
          m_interval(setting.parameters.notification_interval(setting.line_rate).in_ns()) {}

    void on_delivery(const Delivery& delivery) override {
        if (delivery.marked <= 0) {
            return;
        }
        const double gap = (delivery.end - delivery.start) * m_setting.mtu / delivery.bytes;
        const double chance = std::min(delivery.marked / delivery.bytes, 1.0);
        double time = std::max(delivery.start, m_quiet_until);
        while (time < delivery.end) {
            // The next packet comes within a gap, and then so many go by without a mark.
            time += gap * m_setting.random.uniform();
            time += gap * std::floor(std::log1p(-m_setting.random.uniform()) / std::log1p(-chance));
            if (time >= delivery.end) {
                return;
            }
            m_notifications.push(time_of(time + m_setting.round_trip));
            m_quiet_until = time + m_interval;
            time = m_quiet_until;
        }
    }

    double rate_at(double now_ns, double bytes) override {
        const Time now = time_of(now_ns);
        if (m_rate != kUnlimited && bytes > 0) {
            m_reaction->on_sent(now, static_cast<std::uint32_t>(bytes));
            m_is_stale = true;
        }
        while (true) {
            const Time notified = m_notifications.empty() ? Time::never() : m_notifications.front();
            if (std::min(notified, m_deadline) > now) {
                break;
            }
            if (!m_reaction) {
                m_reaction = congestion::make_reaction(m_setting.parameters, m_setting.line_rate);
            }
            if (m_deadline < notified) {
                m_reaction->on_deadline(m_deadline);
            } else {
                m_reaction->on_notification(m_notifications.take());
            }
            m_deadline = m_reaction->next_deadline();
            m_is_stale = true;
        }
        if (std::exchange(m_is_stale, false)) {
            const std::optional<Rate> rate = m_reaction->rate();
            m_rate =
                rate ? static_cast<double>(rate->bits_per_second()) / 8e9 * m_setting.payload_share
                     : kUnlimited;
            m_deadline = m_reaction->next_deadline();
        }
        return m_rate;
    }

    void resume_from(std::unique_ptr<congestion::Reaction> state) override {
        m_reaction = std::move(state);
        m_is_stale = m_reaction != nullptr;
        m_deadline = m_reaction ? m_reaction->next_deadline() : Time::never();
    }

    std::unique_ptr<congestion::Reaction> copy_of_state(double now) override {
        rate_at(now, 0);
        return m_reaction ? m_reaction->copy() : nullptr;
    }

private:
    Setting m_setting;
    double m_interval;
    double m_quiet_until = 0;
    double m_rate = kUnlimited;
    bool m_is_stale = false;
    Time m_deadline = Time::never();
    /// When each CNP that is on its way reaches the sender.
    Ring<Time> m_notifications;
    std::unique_ptr<congestion::Reaction> m_reaction;
};

/// NSCC: a window goes in each round trip, and each ACK moves the window.
class WindowedRate final : public FlowRate {
public:
    explicit WindowedRate(const Setting& setting)
        : m_setting(setting),
          m_nscc(setting.parameters.uet, setting.line_rate, setting.parameters.round_trip(),
                 setting.mtu) {}

    void on_delivery(const Delivery& delivery) override { m_deliveries.push(delivery); }

    double rate_at(double now, double /*bytes*/) override {
        while (!m_deliveries.empty() && m_deliveries.front().end + m_setting.round_trip <= now) {
            acknowledge(m_deliveries.take());
        }
        if (!m_deliveries.empty()) {
            m_delay = m_deliveries.at(m_deliveries.tail() - 1).delay;
        }
        return m_nscc.window() / (m_setting.round_trip + m_delay);
    }

private:
    void acknowledge(const Delivery& delivery) {
        const double bytes = m_setting.acknowledged;
        const Time now = time_of(delivery.end + m_setting.round_trip);
        const Time round_trip = time_of(m_setting.round_trip + delivery.delay);
        m_unacknowledged += delivery.bytes;
        while (m_unacknowledged >= bytes) {
            m_unacknowledged -= bytes;
            const bool is_marked =
                delivery.marked > 0 && m_setting.random.chance(delivery.marked / delivery.bytes);
            m_nscc.on_ack(now, round_trip, is_marked, static_cast<std::uint32_t>(bytes),
                          m_nscc.window());
        }
        m_delay = 0;
    }

    Setting m_setting;
    congestion::Nscc m_nscc;
    Ring<Delivery> m_deliveries;
    double m_unacknowledged = 0;
    double m_delay = 0;
};

}  // namespace

bool FlowRate::knows(const congestion::Parameters& parameters) {
    using enum congestion::Algorithm;
    const congestion::Algorithm algorithm = parameters.algorithm;
    return !parameters.own &&
           (algorithm == automatic || algorithm == none || algorithm == dcqcn || algorithm == nscc);
}

std::unique_ptr<FlowRate> FlowRate::make(const Setting& setting) {
    if (setting.parameters.uses_nscc()) {
        return std::make_unique<WindowedRate>(setting);
    }
    if (setting.parameters.signals().notifications) {
        return std::make_unique<NotifiedRate>(setting);
    }
    return nullptr;
}

}  // namespace hcasim::fabric
