#pragma once

#include "fabric/topology/topology.h"

namespace hcasim::fabric {

/// The syntax of the topologies that load_topology() generates, such as `fat-tree:K`, for help.
std::string topology_forms();

/// The names of the topology file formats, as `fabric.format` takes them.
std::vector<std::string> topology_format_names();

/// Generates or reads a topology. `spec` is one of topology_forms(), or the path of a file or of a
/// folder that has one. An empty `format` is detected from the content. Adapters have so
/// many `ports`, or else usual_ports(). Throws InputError.
Topology load_topology(std::string_view spec, std::string_view format = {},
                       std::optional<std::uint32_t> ports = {});

/// Reads a topology from a file or folder, even if the path looks like a generator's form.
Topology read_topology(const std::string& path, std::string_view format = {},
                       std::optional<std::uint32_t> ports = {});

/// The usual_ports() of a topology, which may be unnamed. Throws InputError.
std::uint32_t usual_ports_of(const std::string& spec, std::string_view format);

/// The GPU servers that the NVSwitches in a topology's file form, if any. Throws InputError.
std::optional<ScaleUpPlan> scale_up_of(const std::string& spec, std::string_view format);

/// The usual spelling of a generator's form, or a path unchanged. Throws InputError otherwise.
std::string canonical_spec(std::string_view spec);

/// Whether the file starts as a topology does, or the folder has such a file.
bool is_topology_file(const std::string& path);

/// The form of the smallest non-blocking tree of `radix`-port switches that holds `hosts`.
std::string smallest_tree(std::uint32_t hosts, std::uint32_t radix, std::uint32_t rails = 1);

}  // namespace hcasim::fabric
