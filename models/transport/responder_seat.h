#pragma once

#include "models/transport/responder.h"

namespace hcasim::transport {

/// Another implementation of one QP's Responder, such as RTL.
class ResponderStandIn {
public:
    virtual void open(const Attributes& attributes, Psn expected, std::uint32_t msn) = 0;
    virtual void configure(const Attributes& attributes) = 0;
    virtual void shut_down() = 0;

    virtual ResponderActions on_request(const wire::TransportHeader& request,
                                        ResponderResources& resources) = 0;
    virtual void on_atomic_done(std::uint64_t original_value) = 0;
    virtual Response next_response(ResponderResources& resources) = 0;

    virtual ResponderState state() const = 0;
    /// The time at which the stand-in's latest result is ready, which may be later than the call.
    virtual Time ready_at() const = 0;

protected:
    ~ResponderStandIn() = default;
};

/// Holds a QP's responder, and forwards each call to the model or to a stand-in that replaces it.
class ResponderSeat {
public:
    /// Replaces the model with a stand-in. Call it before open().
    void give_to(ResponderStandIn& stand_in) { m_stand_in = &stand_in; }
    const ResponderStandIn* stand_in() const { return m_stand_in; }

    void open(const Attributes& attributes, Psn expected, std::uint32_t msn = 0) {
        if (taken()) {
            m_stand_in->open(attributes, expected, msn);
        } else {
            m_model = {attributes, expected, msn};
        }
    }

    void configure(const Attributes& attributes) {
        taken() ? m_stand_in->configure(attributes) : m_model.configure(attributes);
    }

    void shut_down() { taken() ? m_stand_in->shut_down() : m_model.shut_down(); }

    ResponderActions on_request(const wire::TransportHeader& request,
                                ResponderResources& resources) {
        return taken() ? m_stand_in->on_request(request, resources)
                       : m_model.on_request(request, resources);
    }

    void on_atomic_done(std::uint64_t original_value) {
        taken() ? m_stand_in->on_atomic_done(original_value)
                : m_model.on_atomic_done(original_value);
    }

    Response next_response(ResponderResources& resources) {
        return taken() ? m_stand_in->next_response(resources) : m_model.next_response(resources);
    }

    /// Always asks the model, since a stand-in uses go-back-N and so holds no packets.
    bool wants_held() const { return m_model.wants_held(); }

    bool can_respond() const {
        return taken() ? m_stand_in->state().can_respond : m_model.can_respond();
    }

    ResponderState state() const { return taken() ? m_stand_in->state() : m_model.state(); }
    bool operator==(const ResponderSeat&) const = default;

private:
    bool taken() const { return m_stand_in != nullptr; }

    ResponderStandIn* m_stand_in = nullptr;
    Responder m_model;
};

}  // namespace hcasim::transport
