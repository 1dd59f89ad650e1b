#include "models/congestion/algorithms.h"

namespace hcasim::congestion {

std::unique_ptr<Reaction> make_reaction(const Parameters& parameters, Rate line_rate) {
    if (parameters.own) {
        return parameters.own->make(line_rate);
    }
    const Time round_trip = parameters.round_trip();
    switch (parameters.algorithm) {
    case Algorithm::ibcc:
        return make_ibcc(parameters.ibcc, line_rate);
    case Algorithm::dcqcn:
        return make_dcqcn(parameters.dcqcn, line_rate);
    case Algorithm::timely:
        return make_timely(parameters.timely, line_rate, round_trip);
    case Algorithm::hpcc:
        return make_hpcc(parameters.hpcc, line_rate, round_trip);
    default:
        return nullptr;
    }
}

}  // namespace hcasim::congestion
