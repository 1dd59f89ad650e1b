#include "host_if/exec/common/process.h"

#include <fmt/format.h>
#include <sys/uio.h>

#include "host_if/exec/common/refusal.h"

namespace hcasim::host::programs {
namespace {

bool copy_with(decltype(process_vm_readv) copy, const Process& process, const void* address,
               std::span<const std::byte> bytes) {
    if (bytes.empty() || !process.lifeline.is_open()) {
        return bytes.empty();
    }
    const iovec here{const_cast<std::byte*>(bytes.data()), bytes.size()};
    const iovec there{const_cast<void*>(address), bytes.size()};
    const ssize_t count = copy(process.id, &here, 1, &there, 1, 0);
    if (count < 0 && (errno == EPERM || errno == ENOSYS)) {
        throw SimulationError(fmt::format(
            "host{}: the adapter cannot reach its program's memory: {}. It needs the right that a "
            "debugger has over its own children",
            process.host, std::strerror(errno)));
    }
    return count == static_cast<ssize_t>(bytes.size());
}

}  // namespace

bool Process::read(const void* address, std::span<std::byte> bytes) const {
    return copy_with(process_vm_readv, *this, address, bytes);
}

bool Process::write(const void* address, std::span<const std::byte> bytes) const {
    return copy_with(process_vm_writev, *this, address, bytes);
}

void Process::check(bool was_there) {
    require(was_there, "a call was given a pointer to nothing", EFAULT);
}

}  // namespace hcasim::host::programs
