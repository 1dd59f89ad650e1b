#pragma once

#include "fabric/routing/routes.h"

namespace hcasim::fabric {

/// Whether a file in the folder holds forwarding tables, from ibroute, dump_fts or OpenSM.
bool is_folder_with_tables(const std::string& path);

/// Reads forwarding tables, matching switches and hosts by GUID, or else by name or LID. Throws
/// InputError.
Routes read_tables(const std::string& path, const Topology& topology);

/// The forwarding tables as OpenSM dumps them, and as its `file` engine reads them.
std::string tables_as_text(const Topology& topology, const Routes& routes);

}  // namespace hcasim::fabric
