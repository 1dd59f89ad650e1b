#pragma once

#include "cpu.h"

namespace example {

constexpr std::size_t kRamBytes = 1 << 20;

/// Brings up a QP that is connected to itself, and copies a buffer with an RDMA WRITE. It knows the
/// adapter only from models/abi. Throws if anything goes wrong.
void copy_by_rdma(Cpu& cpu);

}  // namespace example
