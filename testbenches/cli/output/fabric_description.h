#pragma once

#include <nlohmann/json_fwd.hpp>

#include "fabric/plan/plan.h"

namespace hcasim::cli {

nlohmann::ordered_json describe_topology(const fabric::Topology& topology);
nlohmann::ordered_json describe_routes(const fabric::Graph& graph, const fabric::Routes& routes);
/// Describes a topology file, with the routes in `tables` or, if that is empty, any that its folder
/// has. An empty `format` is detected from the content. Throws InputError.
nlohmann::ordered_json describe_topology_file(const std::string& path, const std::string& tables,
                                              std::string_view format = {});

/// The recommended and configured PFC headroom of an Ethernet fabric's switch ports, with one entry
/// for each set of ports that are alike.
nlohmann::ordered_json describe_headroom(const fabric::Plan& plan);

std::string headroom_table(const nlohmann::ordered_json& headroom);
/// Formats the JSON that describe_routes() gives.
std::string route_table(const nlohmann::ordered_json& routes);

}  // namespace hcasim::cli
