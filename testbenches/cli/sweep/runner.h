#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>

#include "testbenches/cli/sweep/grid.h"

namespace hcasim::cli {

/// Runs a grid's points as processes. Each leaves its result in a folder, which is how a sweep that
/// was interrupted goes on.
class SweepRunner {
public:
    SweepRunner(const Arguments& arguments, Grid own_grid);

    /// Gives false if it was interrupted, and says so.
    bool run();
    /// A point that ran several fabrics gives a run for each.
    std::vector<Json> results() const;
    /// If every run was refused, it forgets them and throws the first one's InputError.
    void throw_if_all_refused(const std::vector<Json>& runs) const;
    void forget() const;

private:
    std::string path_of(std::size_t point, std::string_view kind) const;
    pid_t start(std::size_t point) const;
    void keep(std::size_t point, int status) const;
    void stop_all() const;

    Grid m_grid;
    std::uint64_t m_files;
    std::size_t m_at_once;
    std::filesystem::path m_folder;
    std::map<pid_t, std::size_t> m_running;
};

}  // namespace hcasim::cli
