#pragma once

#include <string>

#include "testbenches/simulation.h"

namespace hcasim::cli {

/// From now on Ctrl-C, or SIGTERM, only sets the flag that interrupted() reads. A second one ends
/// the process at once.
void catch_interrupts();
/// For a child process: interrupts only set the flag, however many its parent passes on. The child
/// is killed when its parent ends.
void outlast_interrupts();
bool interrupted();

/// A progress line on standard error, if that is a terminal. It is erased at the end.
class ProgressBar : Pinned {
public:
    explicit ProgressBar(std::string label);
    ~ProgressBar();

    bool enabled() const { return m_enabled; }
    void draw(const bench::Progress& progress);
    void draw(double share, std::string_view remark);

private:
    std::string m_label;
    bool m_enabled;
    bool m_drawn = false;
};

}  // namespace hcasim::cli
