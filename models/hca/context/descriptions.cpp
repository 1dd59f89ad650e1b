// The transactions between stages, as a log shows them.

#include <fmt/format.h>

#include "models/hca/common/transactions.h"
#include "models/hca/context/queue_pair.h"

namespace hcasim::kernel {

template <>
std::string describe(hca::QueuePair* const& item) {
    return fmt::format("QP {}", item->number);
}

template <>
std::string describe(const hca::Grant& item) {
    return fmt::format("a turn of QP {}, with {} bytes on lane {}", item.qp->number, item.bytes,
                       item.lane);
}

template <>
std::string describe(wire::Packet* const& item) {
    return fmt::format("{} for QP {} of host {}", to_string(item->header), item->header.dest_qp,
                       item->destination);
}

template <>
std::string describe(const hca::ReadJob& item) {
    return fmt::format("{} bytes at {:#x}, of {}", item.source.length, item.source.address,
                       describe(item.packet));
}

template <>
std::string describe(hca::Completion* const& item) {
    return fmt::format("a CQE for CQ {}: QP {}, id {}, opcode {:#x}, status {}", item->cq,
                       item->cqe.qp, item->cqe.id, item->cqe.opcode, item->cqe.status);
}

template <>
std::string describe(const hca::WriteJob& item) {
    if (item.completion != nullptr) {
        return describe(item.completion);
    }
    return fmt::format("{} bytes for {:#x}, of {}", item.destination.length,
                       item.destination.address, describe(item.packet));
}

}  // namespace hcasim::kernel
