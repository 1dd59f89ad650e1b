#include "testbenches/workloads/exec_workload.h"

namespace hcasim::bench {

// NOLINTBEGIN(performance-unnecessary-value-param): the real one keeps them.
std::unique_ptr<Workload> make_exec_workload(const host::programs::Options& /*options*/,
                                             host::programs::LineSink /*sink*/,
                                             std::function<bool()> /*interrupted*/) {
    throw InputError(
        "exec: this hcasim was built without it. It needs x86-64, libibverbs-dev and "
        "librdmacm-dev");
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace hcasim::bench
