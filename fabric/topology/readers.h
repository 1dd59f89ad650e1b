#pragma once

#include "fabric/topology/topology.h"
#include "models/base/text_file.h"

namespace hcasim::fabric {

// Each throws InputError.

/// Its default form, what it prints with `--ports`, and ibsim's net files.
Topology read_ibnetdiscover(TextFile& file);
/// HPCC's and SimAI's.
Topology read_link_list(TextFile& file);
Topology read_htsim_tiers(TextFile& file);
Topology read_slurm_switches(TextFile& file);

using Reader = Topology (*)(TextFile&);

/// By how the file starts. Null if it is none of them.
Reader reader_for(const TextFile& file);

}  // namespace hcasim::fabric
