#include "testbenches/cli/output/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace hcasim::cli {
namespace {

volatile std::sig_atomic_t interrupt_flag = 0;
std::atomic<std::chrono::steady_clock::time_point> first_interrupt;

constexpr std::string_view kClearLine = "\r\033[K";

void note_interrupt(int /*signal*/) {
    interrupt_flag = 1;
}

void end_at_second_interrupt(int signal) {
    // `timeout` signals the process and then its group, and that is one interrupt.
    constexpr std::chrono::milliseconds kSameInterrupt{20};
    const auto now = std::chrono::steady_clock::now();
    if (interrupt_flag == 0) {
        first_interrupt = now;
        interrupt_flag = 1;
    } else if (now - first_interrupt.load() > kSameInterrupt) {
        _exit(128 + signal);
    }
}

void handle_interrupts(void (*handler)(int)) {
    struct sigaction action {};
    action.sa_handler = handler;
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
}

}  // namespace

void catch_interrupts() {
    handle_interrupts(end_at_second_interrupt);
}

void outlast_interrupts() {
    handle_interrupts(note_interrupt);
}

bool interrupted() {
    return interrupt_flag != 0;
}

ProgressBar::ProgressBar(std::string label)
    : m_label(std::move(label)), m_enabled(isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
    if (m_drawn) {
        std::fputs(kClearLine.data(), stderr);
    }
}

void ProgressBar::draw(const bench::Progress& progress) {
    if (progress.setting_up) {
        m_drawn = true;
        fmt::print(stderr, "{}{}: making connections", kClearLine, m_label);
    } else {
        draw(progress.delivered, readable(progress.sim_time) + " simulated");
    }
}

void ProgressBar::draw(double share, std::string_view remark) {
    constexpr std::size_t kWidth = 30;
    if (m_enabled) {
        m_drawn = true;
        const std::string filled(static_cast<std::size_t>(share * kWidth), '#');
        fmt::print(stderr, "{}{} [{:<{}}] {:3.0f}%  {}", kClearLine, m_label, filled, kWidth,
                   share * 100, remark);
    }
}

}  // namespace hcasim::cli
