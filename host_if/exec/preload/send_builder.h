#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "host_if/exec/preload/verbs.h"

namespace hcasim::host::preload {

/// A QP, with the list that the ibv_wr_*() calls are putting together for it.
struct SendBuilder {
    struct Send {
        ibv_send_wr request{};
        std::vector<ibv_sge> list;
        std::vector<char> inline_data;
    };

    /// Installs the ibv_wr_*() functions in a QP.
    static void equip(ibv_qp_ex& qp);

    ibv_qp_ex base{};
    std::mutex building;
    std::deque<Send> sends;
};

}  // namespace hcasim::host::preload
