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

/// A record and an expectation of it use the same keys, which are also the JSON's.
struct Field {
    std::string key;
    Value value;
};

/// Something that a host's software saw.
struct Record {
    enum class Kind : std::uint8_t { completion, event, refused, state, reply };

    Kind kind = Kind::completion;
    Time time;
    std::uint32_t host = 0;
    /// As the script names it.
    std::string object;
    /// Of the statement that caused it. An event has none.
    std::optional<std::uint32_t> line;
    std::vector<Field> fields;
    /// A completion or event that fails the run unless an expectation takes it.
    bool is_error = false;

    const Value* find(std::string_view key) const;
};

/// As a script would write them: key=value, with spaces between.
std::string to_text(const std::vector<Field>& fields);
nlohmann::ordered_json to_json(const std::vector<Record>& records);

}  // namespace hcasim::bench::script
