#pragma once

#include <memory>
#include <systemc>
#include <tlm>
#include <utility>

#include "models/base/error.h"
#include "models/base/pinned.h"

namespace hcasim::kernel {

/// The TLM-2.0 protocol between two stages: non-blocking transport of an `Item`, by value.
template <class Item>
struct Protocol {
    using tlm_payload_type = Item;          // NOLINT(readability-identifier-naming)
    using tlm_phase_type = tlm::tlm_phase;  // NOLINT(readability-identifier-naming)
};

/// While one lasts, the links that are made have no socket objects, and connect() gives each end
/// the other's interface. They work alike, but are missing from SystemC's hierarchy, whose upkeep
/// would be half the time that a cluster takes to build.
class WithoutSockets : Pinned {
public:
    explicit WithoutSockets(bool applies) : m_outer(std::exchange(state(), applies)) {}
    ~WithoutSockets() { state() = m_outer; }

    static bool applies() { return state(); }

private:
    static bool& state() {
        static bool applies = false;
        return applies;
    }

    bool m_outer;
};

template <class Item>
class Target;

/// The initiator's end of such a link. The socket itself is large and never touched after
/// elaboration, so it lives apart from the state that each packet uses.
template <class Item>
class Initiator : public tlm::tlm_bw_transport_if<Protocol<Item>> {
public:
    using Socket = tlm::tlm_initiator_socket<32, Protocol<Item>>;

    explicit Initiator(const char* name) {
        if (!WithoutSockets::applies()) {
            m_socket = std::make_unique<Socket>(name);
            m_socket->bind(*this);
        }
    }

    void bind(Target<Item>& target) {
        if (m_socket && target.m_socket) {
            m_socket->bind(*target.m_socket);
        }
        m_target = &target;
        target.m_initiator = this;
    }

protected:
    tlm::tlm_sync_enum forward(Item& item, tlm::tlm_phase phase, sc_core::sc_time& delay) {
        return m_target->nb_transport_fw(item, phase, delay);
    }

private:
    void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) final {}

    tlm::tlm_fw_nonblocking_transport_if<Item>* m_target = nullptr;
    std::unique_ptr<Socket> m_socket;
};

/// The target's end.
template <class Item>
class Target : public tlm::tlm_fw_transport_if<Protocol<Item>> {
public:
    using Socket = tlm::tlm_target_socket<32, Protocol<Item>>;

    explicit Target(const char* name) {
        if (!WithoutSockets::applies()) {
            m_socket = std::make_unique<Socket>(name);
            m_socket->bind(*this);
        }
    }

protected:
    void backward(Item& item, tlm::tlm_phase phase) {
        sc_core::sc_time delay;
        m_initiator->nb_transport_bw(item, phase, delay);
    }

private:
    friend class Initiator<Item>;

    void b_transport(Item& /*item*/, sc_core::sc_time& /*delay*/) final {
        fail_invariant("stages use non-blocking transport");
    }

    bool get_direct_mem_ptr(Item& /*item*/, tlm::tlm_dmi& /*dmi*/) final { return false; }
    unsigned transport_dbg(Item& /*item*/) final { return 0; }

    tlm::tlm_bw_nonblocking_transport_if<Item>* m_initiator = nullptr;
    std::unique_ptr<Socket> m_socket;
};

template <class Item>
void connect(Initiator<Item>& from, Target<Item>& to) {
    from.bind(to);
}

}  // namespace hcasim::kernel
