#pragma once

#include "models/transport/requester.h"

namespace hcasim::transport {

/// Another implementation of one QP's Requester, such as RTL. Unlike the model it keeps the QP's
/// timer itself, so its TimerActions are only for information. It tells its owner when to call
/// on_timeout().
class RequesterStandIn {
public:
    virtual void open(const Attributes& attributes, Psn first_psn, std::uint32_t first_index) = 0;
    virtual void configure(const Attributes& attributes, bool draining) = 0;
    virtual void flush() = 0;

    virtual bool can_send(SendQueue queue) = 0;
    virtual Transmission next_packet(SendQueue queue) = 0;
    virtual std::optional<SendCompletion> next_completion(SendQueue queue) = 0;
    virtual RequesterActions on_response(SendQueue queue,
                                         const wire::TransportHeader& response) = 0;
    virtual RequesterActions on_timeout() = 0;

    virtual RequesterState state() const = 0;
    /// The time at which the stand-in's latest result is ready, which may be later than the call.
    virtual Time ready_at() const = 0;

protected:
    ~RequesterStandIn() = default;
};

/// Holds a QP's requester, and forwards each call to the model or to a stand-in that replaces it.
class RequesterSeat {
public:
    /// Replaces the model with a stand-in. Call it before open().
    void give_to(RequesterStandIn& stand_in) { m_stand_in = &stand_in; }
    const RequesterStandIn* stand_in() const { return m_stand_in; }

    void open(const Attributes& attributes, Psn first_psn, std::uint32_t first_index = 0) {
        if (taken()) {
            m_stand_in->open(attributes, first_psn, first_index);
        } else {
            m_model = {attributes, first_psn, first_index};
        }
    }

    void configure(const Attributes& attributes, bool draining) {
        taken() ? m_stand_in->configure(attributes, draining)
                : m_model.configure(attributes, draining);
    }

    void flush() { taken() ? m_stand_in->flush() : m_model.flush(); }

    bool can_send(SendQueue queue) const {
        return taken() ? m_stand_in->can_send(queue) : m_model.can_send(queue);
    }

    Transmission next_packet(SendQueue queue) {
        return taken() ? m_stand_in->next_packet(queue) : m_model.next_packet(queue);
    }

    std::optional<SendCompletion> next_completion(SendQueue queue) {
        return taken() ? m_stand_in->next_completion(queue) : m_model.next_completion(queue);
    }

    RequesterActions on_response(SendQueue queue, const wire::TransportHeader& response) {
        return taken() ? m_stand_in->on_response(queue, response)
                       : m_model.on_response(queue, response);
    }

    RequesterActions on_timeout(SendQueue queue) {
        return taken() ? m_stand_in->on_timeout() : m_model.on_timeout(queue);
    }

    /// Always goes to the model: only UC and UD need it, and a stand-in serves only RC.
    void on_message_sent() { m_model.on_message_sent(); }
    /// The model itself, for Ultra Ethernet, which no stand-in serves.
    Requester& model() { return m_model; }
    const Requester& model() const { return m_model; }

    RequesterState state() const { return taken() ? m_stand_in->state() : m_model.state(); }
    bool operator==(const RequesterSeat&) const = default;

private:
    bool taken() const { return m_stand_in != nullptr; }

    RequesterStandIn* m_stand_in = nullptr;
    Requester m_model;
};

}  // namespace hcasim::transport
