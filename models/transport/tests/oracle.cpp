#include "models/transport/tests/oracle.h"

#include <algorithm>
#include <cstring>

namespace hcasim::transport::test {

void Oracle::execute(const WorkRequest& request) {
    Buffer& local = m_buffers.emplace_back(
        pattern(static_cast<std::uint32_t>(m_buffers.size()), request.length));
    const auto remote = m_memory.begin() + static_cast<std::ptrdiff_t>(request.remote_address);
    switch (request.operation) {
    case Operation::write_with_immediate:
        m_deliveries.push_back({Status::success, request.length, request.immediate});
        [[fallthrough]];
    case Operation::write:
        std::copy(local.begin(), local.end(), remote);
        break;
    case Operation::read:
        std::copy_n(remote, request.length, local.begin());
        break;
    case Operation::compare_swap:
    case Operation::fetch_add: {
        std::copy_n(remote, 8, local.begin());
        std::uint64_t word = word_at(local);
        if (request.operation == Operation::fetch_add) {
            word += request.swap_or_add;
        } else if (word == request.compare) {
            word = request.swap_or_add;
        }
        std::memcpy(&*remote, &word, sizeof word);
        ++m_atomics;
        break;
    }
    default:
        m_deliveries.push_back({Status::success, request.length, request.immediate, local});
    }
}

std::string Oracle::check_progress(const Connection& link) const {
    if (link.responder.state().failed) {
        return "the responder has failed";
    }
    if (link.target.atomics_executed > m_atomics ||
        link.target.deliveries.size() > m_deliveries.size()) {
        return "a request was executed twice";
    }
    if (link.completions.empty()) {
        return "";
    }
    const std::size_t newest = link.completions.size() - 1;
    if (link.completions[newest] != Status::success) {
        return "a request failed";
    }
    if (link.responder.state().msn <= newest) {
        return "a request completed before it was executed";
    }
    return link.buffers[newest] == m_buffers[newest] ? "" : "a request completed with wrong data";
}

std::string Oracle::check_end(const Connection& link) const {
    if (link.completions != std::vector(m_buffers.size(), Status::success)) {
        return "stuck: not every request has completed";
    }
    if (link.target.memory != m_memory || link.buffers != m_buffers) {
        return "memory is wrong";
    }
    if (link.target.deliveries != m_deliveries) {
        return "the receives are wrong";
    }
    const bool counts_agree =
        link.target.atomics_executed == m_atomics && link.responder.state().msn == m_buffers.size();
    return counts_agree && link.target.held.empty() ? "" : "the responder's counts are wrong";
}

}  // namespace hcasim::transport::test
