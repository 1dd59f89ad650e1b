#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/base/time.h"

namespace hcasim::bench::script {

using Value = std::variant<std::uint64_t, std::string>;

/// One key and value of a record. Expectations and the JSON use the same keys.
struct Field {
    std::string key;
    Value value;
};

/// Something that a host's software saw while it ran a verbs script.
struct Record {
    enum class Kind : std::uint8_t { completion, event, refused, state, reply };

    Kind kind = Kind::completion;
    Time time;
    std::uint32_t host = 0;
    /// The verbs object concerned, by its name in the script.
    std::string object;
    /// The line of the statement that caused the record. An event has none.
    std::optional<std::uint32_t> line;
    std::vector<Field> fields;
    /// Set for a completion or event that fails the run unless an expectation takes it.
    bool is_error = false;

    const Value* find(std::string_view key) const;
};

/// The fields as a script would write them: key=value, with spaces between.
std::string to_text(const std::vector<Field>& fields);
nlohmann::ordered_json to_json(const std::vector<Record>& records);

}  // namespace hcasim::bench::script
