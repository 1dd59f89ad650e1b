// What nccl-tests and perftest have measured, as read from their output.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/io/text_file.h"
#include "testbenches/config/config_file.h"

namespace hcasim::cli {

/// One row of a table.
struct Sample {
    std::uint32_t line = 0;
    std::uint64_t bytes = 0;
    /// The time of one collective, a latency, or the time between two messages.
    double time_us = 0;
    /// Why the row is set aside. Empty if it is used.
    std::string flaw;
};

/// One table: a test at several sizes.
struct Series {
    bool is_collective() const { return command == "collective"; }

    std::string file;
    /// The command and the subject that simulate it, such as "perf" and "write_bw".
    std::string command;
    std::string subject;
    /// For a collective. The GPUs in each host are 0 if the log does not list them.
    std::uint32_t ranks = 0;
    std::uint32_t gpus_per_host = 0;
    /// What the log says of the cluster, and of this test alone.
    std::vector<bench::Setting> of_cluster;
    std::vector<bench::Setting> of_test;
    std::vector<Sample> samples;
};

/// What the user has said, for a log that does not.
struct Hints {
    std::optional<std::uint32_t> ranks;
    std::string collective;
};

/// Reads every table in a log, whatever else it holds, and marks the outliers. Throws InputError.
std::vector<Series> read_series(const std::string& path, const Hints& hints);

// Each gives nothing if the file is not its program's output.
std::vector<Series> read_nccl_tests(TextFile file, const Hints& hints);
std::vector<Series> read_perftest(TextFile file);

/// The word as a finite number that is not negative, or nothing.
std::optional<double> number_in(std::string_view word);

}  // namespace hcasim::cli
