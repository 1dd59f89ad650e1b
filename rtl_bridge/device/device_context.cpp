#include "rtl_bridge/device/verilated_device.h"

#include <fmt/format.h>
#include <unistd.h>
#include <verilated_cov.h>

#include <filesystem>
#include <utility>

namespace hcasim::rtl {

VerilatedBase::VerilatedBase() {
    // A thread pool would not survive the fork that starts a run.
    m_context.threads(1);
    m_context.traceEverOn(true);
    // Registers and RAMs power up as noise, the same each time, so a missing reset shows.
    constexpr int kRandomBits = 2;
    m_context.randReset(kRandomBits);
    m_context.randSeed(1);
}

std::string VerilatedBase::start_trace() {
    m_trace = std::make_unique<VerilatedVcdC>(static_cast<VerilatedVcdFile*>(this));
    trace_into(*m_trace);
    m_trace->open("");
    m_trace->flush();
    return std::exchange(m_text, {});
}

std::string VerilatedBase::changes() {
    m_trace->dump(++m_dumps);
    m_trace->flush();
    return std::exchange(m_text, {});
}

ssize_t VerilatedBase::write(const char* text, ssize_t length) {
    m_text.append(text, length);
    return length;
}

void VerilatedBase::prepare_to_end() {
    // A trace calls the module as it closes, and the module leaves whichever context is current.
    m_trace.reset();
    Verilated::threadContextp(&m_context);
}

void VerilatedBase::save_coverage() {
#ifdef HCASIM_RTL_COVERAGE_DIR
    std::filesystem::create_directories(HCASIM_RTL_COVERAGE_DIR);
    const std::string path =
        fmt::format("{}/{}-{}.dat", HCASIM_RTL_COVERAGE_DIR, getpid(), fmt::ptr(this));
    m_context.coveragep()->write(path.c_str());
#endif
}

namespace {

[[noreturn]] void stop_at(const char* file, int line, std::string_view cause) {
    const std::string name = std::filesystem::path(file == nullptr ? "" : file).filename();
    throw BlockFault(fmt::format("{} at {}:{}", cause, name, line));
}

}  // namespace
}  // namespace hcasim::rtl

// Verilator's own would end the process, and lose the run's results and waves.

void vl_stop(const char* filename, int linenum, const char* /*hier*/) {
    hcasim::rtl::stop_at(filename, linenum, "failed an assertion, or called $stop,");
}

void vl_finish(const char* filename, int linenum, const char* /*hier*/) {
    hcasim::rtl::stop_at(filename, linenum, "called $finish");
}

void vl_fatal(const char* filename, int linenum, const char* /*hier*/, const char* msg) {
    hcasim::rtl::stop_at(filename, linenum, fmt::format("was stopped by Verilator ({})", msg));
}
