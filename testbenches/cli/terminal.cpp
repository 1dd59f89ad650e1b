#include "testbenches/cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

namespace hcasim::cli {
namespace {

volatile std::sig_atomic_t interrupt_flag = 0;

constexpr std::string_view kClearLine = "\r\033[K";

}  // namespace

void catch_interrupts() {
    struct sigaction action {};
    action.sa_handler = [](int /*signal*/) {
        interrupt_flag = 1;
    };
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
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
