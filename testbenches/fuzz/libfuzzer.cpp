#include <cstdint>

#include "testbenches/fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    hcasim::fuzz::HCASIM_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
    return 0;
}

/// SystemC's library refers to it, but libFuzzer has the main().
extern "C" int sc_main(int /*argc*/, char** /*argv*/) {
    return 0;
}
