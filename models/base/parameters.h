#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "models/base/text.h"
#include "models/base/units.h"

namespace hcasim {

/// A setting as TOML and JSON hold it. Quantities are text, with their unit.
using ParameterValue = std::variant<bool, std::uint64_t, double, std::string>;

std::string to_string(const ParameterValue& value);

struct Parameter {
    std::string key;
    std::string help;
    /// The values that the parameter takes, in words.
    std::string range;
    std::function<ParameterValue()> get;
    /// Parses and stores a value. On a bad one it throws InputError, and changes nothing.
    std::function<void(std::string_view)> set;
};

template <class Value>
struct Range {
    Value least;
    Value most;
    bool power_of_two = false;
};

/// Binds keys to the fields of parameter structs. A field's default is its initialiser, and its
/// type is its unit. Files, `--set`, validation and the reference page all work from this table.
class ParameterTable {
public:
    /// The parameters whose keys share their first part, such as `pcie`.
    struct Section {
        std::string name;
        std::vector<const Parameter*> parameters;
    };

    /// Adds a numeric parameter: std::uint32_t, std::uint64_t, double, Time, Bytes or Rate.
    template <class Value>
    void add(const std::string& key, Value& field, std::type_identity_t<Range<Value>> range,
             const std::string& help);

    /// Adds a numeric parameter that also takes `auto`, which leaves the field empty.
    template <class Value>
    void add(const std::string& key, std::optional<Value>& field,
             std::type_identity_t<Range<Value>> range, const std::string& help);

    /// Adds a list of numbers, with commas. The word `absent`, if there is one, leaves it empty.
    template <class Value>
    void add_list(const std::string& key, std::vector<Value>& list,
                  std::type_identity_t<Range<Value>> range, const std::string& absent,
                  const std::string& help) {
        add_any_list(key, list, range, absent, help);
    }

    /// The same, where each may be `auto`.
    template <class Value>
    void add_list(const std::string& key, std::vector<std::optional<Value>>& list,
                  std::type_identity_t<Range<Value>> range, const std::string& absent,
                  const std::string& help) {
        add_any_list(key, list, range, absent, help);
    }

    void add(const std::string& key, bool& field, const std::string& help);

    /// Adds a text parameter, such as a path. The word `absent` leaves the field empty.
    void add_text(const std::string& key, std::string& field, const std::string& absent,
                  const std::string& range, const std::string& help);

    /// Adds a parameter that is an enumeration. `names` are in the order of the enumerators.
    template <class Enum>
    void add_choice(const std::string& key, Enum& field, const std::vector<std::string>& names,
                    const std::string& help) {
        const auto get = [&field, names]() -> ParameterValue {
            return names[static_cast<std::size_t>(field)];
        };
        const auto set_field = [&field, names](std::string_view text) {
            field = static_cast<Enum>(choose(text, names));
        };
        add({key, help, list_of(names), get, set_field});
    }

    void add(Parameter parameter);

    /// Throws InputError for an unknown key or a bad value.
    void set(std::string_view key, std::string_view text) const;
    const Parameter& at(std::string_view key) const;
    const std::vector<Parameter>& all() const { return m_parameters; }
    std::vector<Section> sections() const;

private:
    template <class Item, class Value>
    void add_any_list(const std::string& key, std::vector<Item>& list, Range<Value> range,
                      const std::string& absent, const std::string& help);
    static std::string list_of(const std::vector<std::string>& names);

    std::vector<Parameter> m_parameters;
};

}  // namespace hcasim
