// The two ends of a link between stages. They call TLM-2.0's non-blocking interfaces directly, with
// an item by value. Sockets would carry nothing more, and double the time to build a cluster.
#pragma once

#include <systemc>
#include <tlm>

namespace hcasim::kernel {

template <class Item>
class Target;

template <class Item>
class Initiator : public tlm::tlm_bw_nonblocking_transport_if<Item> {
public:
    void bind(Target<Item>& target) {
        m_target = &target;
        target.m_initiator = this;
    }

protected:
    tlm::tlm_sync_enum forward(Item& item, tlm::tlm_phase phase, sc_core::sc_time& delay) {
        return m_target->nb_transport_fw(item, phase, delay);
    }

private:
    tlm::tlm_fw_nonblocking_transport_if<Item>* m_target = nullptr;
};

template <class Item>
class Target : public tlm::tlm_fw_nonblocking_transport_if<Item> {
protected:
    void backward(Item& item, tlm::tlm_phase phase) {
        sc_core::sc_time delay;
        m_initiator->nb_transport_bw(item, phase, delay);
    }

private:
    friend class Initiator<Item>;

    tlm::tlm_bw_nonblocking_transport_if<Item>* m_initiator = nullptr;
};

template <class Item>
void connect(Initiator<Item>& from, Target<Item>& to) {
    from.bind(to);
}

}  // namespace hcasim::kernel
