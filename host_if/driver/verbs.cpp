#include "host_if/driver/verbs.h"

#include "models/base/parameters.h"

namespace hcasim::host {

void QpPolicy::declare(ParameterTable& table) {
    table.add_choice(
        "transport.recovery", recovery, {"go-back-n", "selective"},
        "How lost packets are resent. With adaptive or spray routing the default is selective");
    table.add("transport.service_level", service_level, {0, 15},
              "The SL, or PCP, of every connection. auto is 0 on InfiniBand and 3 on Ethernet");
    table.add("transport.dscp", dscp, {0, 63},
              "Their DSCP. auto is 26 for level 3, and else 8 times the level");
    table.add("transport.pkey", pkey, {0, 0xFFFF},
              "The partition of every connection. Without its top bit, as a limited member");
    table.add("transport.timeout", timeout, {0, 31},
              "The ACK timeout is 4.096 us times 2 to this power. 0 turns it off");
    table.add("transport.retry_count", retry_count, {0, 7},
              "Retries without progress before a request fails");
    table.add("transport.rnr_retry", rnr_retry, {0, 7}, "The same for RNR NAKs. 7 is unlimited");
    table.add("transport.min_rnr_timer", min_rnr_timer, {0, 31},
              "The code of the delay that an RNR NAK asks for: 1 is 10 us, 12 is 640 us");
    table.add("transport.max_rd_atomic", max_rd_atomic, {1, HCA_MAX_RD_ATOMIC},
              "Reads and atomics outstanding on a QP");
    table.add("transport.first_psn", first_psn, {0, 0xFFFFFF},
              "Where each connection's PSNs start");
}

}  // namespace hcasim::host
