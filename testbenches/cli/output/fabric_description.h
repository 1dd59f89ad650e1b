#pragma once

#include <nlohmann/json_fwd.hpp>

#include "fabric/plan/plan.h"

namespace hcasim::cli {

nlohmann::ordered_json describe_topology(const fabric::Topology& topology);
nlohmann::ordered_json describe_routes(const fabric::Graph& graph, const fabric::Routes& routes);
/// With the routes in `tables`, or if that is empty, any that its folder has. Throws InputError.
/// An empty `format` is told from the content.
nlohmann::ordered_json describe_topology_file(const std::string& path, const std::string& tables,
                                              std::string_view format = {});

/// Of what describe_routes() gives.
/// Of an Ethernet fabric's switches: an entry for the ports that are alike.
nlohmann::ordered_json describe_headroom(const fabric::Plan& plan);

std::string headroom_table(const nlohmann::ordered_json& headroom);
std::string route_table(const nlohmann::ordered_json& routes);

}  // namespace hcasim::cli
