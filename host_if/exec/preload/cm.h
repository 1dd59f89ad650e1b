// What the parts of the librdmacm stand-in share. Functions that give an int give an errno.
#pragma once

#include <optional>

#include "host_if/exec/preload/verbs.h"

namespace hcasim::host::preload {

struct CmId {
    rdma_cm_id base{};
    std::uint32_t number = 0;
    /// It was made without a channel, so each call waits for its own event.
    bool is_synchronous = false;
    ibv_sa_path_rec path{};
    /// Of the request that made it.
    rdma_conn_param requested{};
    /// For the QPs of a listener that rdma_create_ep() made.
    std::optional<ibv_qp_init_attr> qp_wanted;
};

inline CmId& whole_of(rdma_cm_id* id) {
    return *reinterpret_cast<CmId*>(id);
}

/// The context and the domain that a process's identifiers share. Null, with errno, on failure.
ibv_pd* shared_domain();
/// Takes an identifier through one call, and notes what the kernel then knows of its route.
int cm_call(rdma_cm_id* id, programs::CmCall& arguments);
int move_qp(rdma_cm_id* id, ibv_qp_state state);
/// After a call that causes an event: a synchronous identifier waits for it.
int finish(rdma_cm_id* id, int error);

}  // namespace hcasim::host::preload
