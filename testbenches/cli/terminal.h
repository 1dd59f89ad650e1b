#pragma once

#include <string>

#include "testbenches/simulation.h"

namespace hcasim::cli {

/// From now on Ctrl-C, or SIGTERM, only sets the flag that interrupted() reads.
void catch_interrupts();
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
