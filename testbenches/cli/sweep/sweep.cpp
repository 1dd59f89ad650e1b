#include "testbenches/cli/commands.h"
#include "testbenches/cli/output/output_file.h"
#include "testbenches/cli/output/terminal.h"
#include "testbenches/cli/sweep/comparison.h"
#include "testbenches/cli/sweep/runner.h"
#include "testbenches/cli/sweep/search.h"

namespace hcasim::cli {

int sweep(const Arguments& arguments) {
    if (arguments.searched || arguments.goal) {
        return search(arguments);
    }
    if (arguments.axes.empty()) {
        throw InputError("sweep needs --vary KEY=A,B,C, --search KEY=A..B or --seeds N");
    }
    const Grid grid = make_grid(arguments);
    check_outputs(arguments, grid.inputs);
    catch_interrupts();
    SweepRunner runner(arguments, grid);
    if (!runner.run()) {
        return kInterrupted;
    }
    const std::vector<Json> runs = runner.results();
    runner.throw_if_all_refused(runs);
    write_comparison(arguments, runs);
    runner.forget();
    return std::ranges::all_of(runs, [](const Json& run) { return run["status"] == "ok"; })
               ? kSuccess
               : kRunFailed;
}

}  // namespace hcasim::cli
