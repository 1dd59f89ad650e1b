#pragma once

#include <string>

#include "testbenches/simulation.h"

namespace hcasim::cli {

/// From now on Ctrl-C, or SIGTERM, only sets the flag that interrupted() reads. A second one ends
/// the process at once.
void catch_interrupts();
/// For a child, whose parent passes interrupts on again and again, and takes it along when it ends.
void outlast_interrupts();
bool interrupted();

/// A line on standard error that is redrawn, and gone at the end. Only on a terminal.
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
