#include <algorithm>
#include <array>

#include "models/base/text.h"
#include "traces/readers/calls/goal.h"
#include "traces/readers/calls/nccl_messages.h"
#include "traces/readers/calls/readers.h"
#include "traces/readers/common/format.h"

namespace hcasim::traces {
namespace {

Likeness like_goal(std::string_view beginning) {
    const std::string word = lower_case(first_word(beginning));
    if (word == "num_ranks") {
        return Likeness::certain;
    }
    return word == "rank" ? Likeness::possible : Likeness::none;
}

Likeness like_liballprof(std::string_view beginning) {
    const std::string word = lower_case(first_word(beginning));
    return word.starts_with("mpi_") && std::ranges::count(word, ':') >= 2 ? Likeness::certain
                                                                          : Likeness::none;
}

Likeness like_nccl_log(std::string_view beginning) {
    return has_nccl_heading(beginning) ? Likeness::certain : Likeness::none;
}

Reading read_schedule(Source& source) {
    TextFile file = source.open(0);
    return {read_goal(file)};
}

}  // namespace

std::span<const Format> call_formats() {
    static constexpr auto kFormats = std::to_array<Format>({
        {"goal", like_goal, read_schedule},
        {.name = "liballprof",
         .recognise = like_liballprof,
         .read = read_liballprof,
         .has_several_files = true},
        {.name = "nccl-log",
         .recognise = like_nccl_log,
         .read = read_nccl_log,
         .has_several_files = true,
         .is_own_line = has_nccl_heading},
    });
    return kFormats;
}

}  // namespace hcasim::traces
