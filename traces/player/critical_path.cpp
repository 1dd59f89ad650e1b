#include "traces/player/critical_path.h"

#include <algorithm>
#include <utility>

namespace hcasim::traces {

void Path::stretch(Time until) {
    (last_was_collective ? collectives : messages) += until - std::exchange(end, until);
}

void Path::extend(Kind kind, std::uint32_t rank, std::uint32_t operation, Time until) {
    Step step{rank, operation, end, std::max(until - end, Time{})};
    end += step.duration;
    last_rank = rank;
    if (kind == Kind::compute) {
        compute += step.duration;
    } else {
        last_was_collective = kind == Kind::collective;
        (last_was_collective ? collectives : messages) += step.duration;
    }
    for (Step& kept : longest) {
        if (step.duration > kept.duration) {
            std::swap(step, kept);
        }
    }
}

}  // namespace hcasim::traces
