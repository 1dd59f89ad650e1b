#include "testbenches/results/cluster_counters.h"

namespace hcasim::bench {

void ClusterCounters::add(const ClusterCounters& more) {
    accumulate(hca, more.hca);
    accumulate(pcie, more.pcie);
    accumulate(fabric.link, more.fabric.link);
    accumulate(fabric.switches, more.fabric.switches);
    accumulate(faults, more.faults);
    accumulate(host, more.host);
}

std::vector<std::pair<const char*, std::uint64_t>> ClusterCounters::drops_by_cause() const {
    const link::Counters& link = fabric.link;
    return {{"buffer_full", link.rx_buffer_discards},
            {"headroom", link.rx_headroom_discards},
            {"reorder_buffer_full", hca.rx_reorder_discards},
            {"mtu", link.rx_oversize},
            {"watchdog", link.pfc_watchdog_discards},
            {"injected", faults.injected_drops},
            {"corrupt", hca.rx_icrc_errors + link.port_rcv_errors},
            {"no_route", fabric.switches.unroutable + hca.tx_dropped_sl},
            {"link_down", link.port_xmit_discards + hca.port_disabled_discards}};
}

}  // namespace hcasim::bench
