// The values within a profile's events. Each function throws InputError.
#pragma once

#include <nlohmann/json.hpp>

#include "traces/readers/gpu/profile.h"

namespace hcasim::traces::kineto {

using Json = nlohmann::json;

/// The member `key` of an object, or JSON's null if it is absent.
const Json& member_of(const Json& object, const char* key);
std::string_view text_in(const Json& object, const char* key);
double number_in(const Json& value);
/// The count at `key`. Empty if it is absent or negative: PyTorch writes -1 for unknown.
std::optional<std::uint64_t> count_in(const Json& object, const char* key, std::uint64_t most);

/// Fills in a call from the arguments of a `record_param_comms`, which its kernel repeats.
void read_call_arguments(const Json& args, Call& call, Profile& profile);
/// Works out a call's size from the shapes and types of its annotation's tensors.
void read_call_shapes(const Json& args, Call& call);
void read_distributed_info(const Json& info, Profile& profile);

}  // namespace hcasim::traces::kineto
