#include "host_if/exec/common/options.h"

#include "models/base/parameters.h"

namespace hcasim::host::programs {

void Options::declare(ParameterTable& table) {
    const Time day = Time::seconds(86400);
    table.add("exec.idle_limit", idle_limit, {Time::us(1), day},
              "The programs have stalled when, for so much simulated time, no adapter writes to "
              "memory and no process starts or ends");
    table.add("exec.patience", patience, {Time::ms(1), day},
              "They then get so much real time, for what they await from outside the simulation");
    table.add("exec.system_call", system_call, {Time::ns(1), Time::ms(1)},
              "For a verbs call that goes through the kernel, beside the adapter's command");
    table.add("exec.part_id", part_id, {0, 0xFFFF},
              "The device's vendor_part_id. perftest uses inline data and ibv_wr_* only on parts "
              "that it knows, such as this one, ConnectX-7's");
}

}  // namespace hcasim::host::programs
