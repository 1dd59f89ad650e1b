// The adapter in someone else's TLM-2.0 platform, with a checker on each of its sockets:
//
//     Cpu ---> checker ---> bar  Hca  dma ---> checker ---> memory

#include <iostream>
#include <optional>
#include <vector>

#include "models/hca/hca.h"
#include "models/kernel/base_protocol_checker.h"
#include "models/kernel/kernel.h"
#include "models/pcie/link.h"
#include "program.h"

namespace {

using namespace hcasim;

/// Whether it saw no violation, and only the chosen kind of transport.
bool report(const kernel::BaseProtocolChecker& checker, bool blocking) {
    std::cout << checker.name() << ": " << checker.blocking_transactions() << " blocking and "
              << checker.non_blocking_transactions() << " non-blocking transactions\n";
    const std::vector<std::string> violations = checker.violations();
    for (const std::string& violation : violations) {
        std::cout << violation << '\n';
    }
    const std::uint64_t others =
        blocking ? checker.non_blocking_transactions() : checker.blocking_transactions();
    return violations.empty() && others == 0;
}

}  // namespace

int sc_main(int argc, char** argv) {
    const std::string mode = argc == 2 ? argv[1] : "";
    if (mode != "blocking" && mode != "non-blocking") {
        std::cerr << "usage: foreign_platform blocking|non-blocking\n";
        return 2;
    }
    const bool blocking = mode == "blocking";

    // No quantum, because other processes call into the adapter.
    kernel::Kernel kernel("kernel");
    wire::PacketPool packets;
    const hca::Parameters parameters;
    hca::Hca adapter("adapter", kernel.calendar(), packets, parameters, 0);

    std::vector<unsigned char> ram(example::kRamBytes);
    example::Cpu cpu("cpu", ram, blocking, example::copy_by_rdma);
    kernel::BaseProtocolChecker bar_checker("bar_checker");
    bar_checker.insert(cpu.socket, adapter.bar);

    kernel::BaseProtocolChecker dma_checker("dma_checker");
    std::optional<example::BlockingMemory> blocking_memory;
    std::optional<example::HandshakeMemory> handshake_memory;
    if (blocking) {
        adapter.pcie().use_blocking_transport();
        dma_checker.insert(adapter.dma, blocking_memory.emplace("memory", ram).socket);
    } else {
        dma_checker.insert(adapter.dma, handshake_memory.emplace("memory", ram).socket);
    }

    // With a limit, because a CPU that polls in vain would never stop.
    sc_core::sc_start(1, sc_core::SC_MS);

    std::cout << (cpu.finished() ? "The copy is correct.\n" : "The program did not finish.\n");
    const bool bar_is_clean = report(bar_checker, blocking);
    const bool dma_is_clean = report(dma_checker, blocking);
    const bool met_back_pressure = blocking || handshake_memory->held_back() > 0;
    if (!met_back_pressure) {
        std::cout << "The memory never held a request back.\n";
    }
    return cpu.finished() && bar_is_clean && dma_is_clean && met_back_pressure ? 0 : 1;
}

int main(int argc, char** argv) {
    return kernel::run_sc_main(argc, argv);
}
