#include "models/base/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "models/base/error.h"

namespace hcasim {
namespace {

constexpr std::string_view kAuto = "auto";

/// Counts are read at full width, so that the range check sees what the user wrote.
template <class Value>
auto parse_value(std::string_view text) {
    if constexpr (std::is_same_v<Value, Time>) {
        return parse_time(text);
    } else if constexpr (std::is_same_v<Value, Bytes>) {
        return parse_bytes(text);
    } else if constexpr (std::is_same_v<Value, Rate>) {
        return parse_rate(text);
    } else if constexpr (std::is_same_v<Value, double>) {
        return parse_real(text);
    } else {
        return parse_count(text);
    }
}

template <class Value>
ParameterValue stored_form(Value value) {
    if constexpr (std::is_integral_v<Value>) {
        return std::uint64_t{value};
    } else if constexpr (std::is_same_v<Value, double>) {
        return value;
    } else {
        return to_string(value);
    }
}

template <class Value>
bool is_power_of_two(Value value) {
    if constexpr (std::is_integral_v<Value>) {
        return std::has_single_bit(value);
    } else if constexpr (std::is_same_v<Value, Bytes>) {
        return std::has_single_bit(value.count());
    } else {
        return false;
    }
}

template <class Value>
std::string describe(const Range<Value>& range) {
    return fmt::format("{} to {}{}", to_string(stored_form(range.least)),
                       to_string(stored_form(range.most)),
                       range.power_of_two ? ", a power of two" : "");
}

template <class Value>
Value parse_within(std::string_view text, const Range<Value>& range) {
    const auto value = parse_value<Value>(text);
    if (value < range.least || value > range.most ||
        (range.power_of_two && !is_power_of_two(value))) {
        throw InputError(
            fmt::format("{} is out of range: it takes {}", quote(text), describe(range)));
    }
    return static_cast<Value>(value);
}

bool parse_switch(std::string_view text) {
    const std::string word = lower_case(trimmed(text));
    if (word == "on" || word == "true" || word == "yes" || word == "1") {
        return true;
    }
    if (word == "off" || word == "false" || word == "no" || word == "0") {
        return false;
    }
    throw InputError(quote(text) + " is neither on nor off");
}

}  // namespace

std::string to_string(const ParameterValue& value) {
    return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

template <class Value>
void ParameterTable::add(const std::string& key, Value& field,
                         std::type_identity_t<Range<Value>> range, const std::string& help) {
    const auto get = [&field] {
        return stored_form(field);
    };
    const auto set_field = [&field, range](std::string_view text) {
        field = parse_within(text, range);
    };
    add({key, help, describe(range), get, set_field});
}

template <class Value>
void ParameterTable::add(const std::string& key, std::optional<Value>& field,
                         std::type_identity_t<Range<Value>> range, const std::string& help) {
    const auto get = [&field] {
        return field ? stored_form(*field) : ParameterValue{std::string(kAuto)};
    };
    const auto set_field = [&field, range](std::string_view text) {
        if (equal_ignoring_case(trimmed(text), kAuto)) {
            field.reset();
        } else {
            field = parse_within(text, range);
        }
    };
    add({key, help, "auto, or " + describe(range), get, set_field});
}

template <class Item, class Value>
void ParameterTable::add_any_list(const std::string& key, std::vector<Item>& list,
                                  Range<Value> range, const std::string& absent,
                                  const std::string& help) {
    // Each item is read and written as a parameter of its own would be.
    const auto parameter_for = [range](Item& item) {
        ParameterTable table;
        table.add("", item, range, "");
        return table.all().front();
    };
    const auto get = [&list, parameter_for, absent] {
        std::vector<std::string> texts;
        texts.reserve(list.size());
        for (Item& item : list) {
            texts.push_back(to_string(parameter_for(item).get()));
        }
        return ParameterValue{list.empty() ? absent : fmt::format("{}", fmt::join(texts, ","))};
    };
    const auto set_list = [&list, parameter_for, absent](std::string_view text) {
        std::vector<Item> items;
        if (absent.empty() || !equal_ignoring_case(trimmed(text), absent)) {
            for (const std::string_view part : split(text, ',')) {
                parameter_for(items.emplace_back()).set(part);
            }
        }
        list = std::move(items);
    };
    Item sample{};
    const std::string items = parameter_for(sample).range + ", with commas";
    add({key, help, absent.empty() ? items : fmt::format("{}; or {}", absent, items), get,
         set_list});
}

using Key = const std::string&;
template void ParameterTable::add_any_list(Key, std::vector<std::uint32_t>&, Range<std::uint32_t>,
                                           Key, Key);
template void ParameterTable::add_any_list(Key, std::vector<std::optional<std::uint32_t>>&,
                                           Range<std::uint32_t>, Key, Key);
template void ParameterTable::add_any_list(Key, std::vector<std::optional<Rate>>&, Range<Rate>, Key,
                                           Key);
template void ParameterTable::add(Key, std::uint32_t&, Range<std::uint32_t>, Key);
template void ParameterTable::add(Key, std::uint64_t&, Range<std::uint64_t>, Key);
template void ParameterTable::add(Key, double&, Range<double>, Key);
template void ParameterTable::add(Key, Time&, Range<Time>, Key);
template void ParameterTable::add(Key, Bytes&, Range<Bytes>, Key);
template void ParameterTable::add(Key, Rate&, Range<Rate>, Key);
template void ParameterTable::add(Key, std::optional<std::uint32_t>&, Range<std::uint32_t>, Key);
template void ParameterTable::add(Key, std::optional<double>&, Range<double>, Key);
template void ParameterTable::add(Key, std::optional<Time>&, Range<Time>, Key);
template void ParameterTable::add(Key, std::optional<Bytes>&, Range<Bytes>, Key);
template void ParameterTable::add(Key, std::optional<Rate>&, Range<Rate>, Key);

void ParameterTable::add(const std::string& key, bool& field, const std::string& help) {
    const auto get = [&field] {
        return ParameterValue{field};
    };
    const auto set_field = [&field](std::string_view text) {
        field = parse_switch(text);
    };
    add({key, help, "on, off", get, set_field});
}

void ParameterTable::add_text(const std::string& key, std::string& field, const std::string& absent,
                              const std::string& range, const std::string& help) {
    const auto set_field = [&field, absent](std::string_view text) {
        if (trimmed(text).empty() || printable(text) != text) {
            throw InputError(quote(text) +
                             " is empty, or has a control character or invalid UTF-8");
        }
        field = equal_ignoring_case(trimmed(text), absent) ? "" : text;
    };
    add({key, help, absent + ", or " + range,
         [&field, absent] { return ParameterValue{field.empty() ? absent : field}; }, set_field});
}

void ParameterTable::add(Parameter parameter) {
    m_parameters.push_back(std::move(parameter));
}

const Parameter& ParameterTable::at(std::string_view key) const {
    std::vector<std::string> keys;
    for (const Parameter& parameter : m_parameters) {
        if (equal_ignoring_case(parameter.key, key)) {
            return parameter;
        }
        keys.push_back(parameter.key);
    }
    throw InputError(fmt::format("unknown key {}{}", quote(key), suggestion(key, keys)));
}

void ParameterTable::set(std::string_view key, std::string_view text) const {
    const Parameter& parameter = at(key);
    try {
        parameter.set(text);
    } catch (const InputError& error) {
        throw error.at(parameter.key);
    }
}

std::vector<ParameterTable::Section> ParameterTable::sections() const {
    std::vector<Section> found;
    for (const Parameter& parameter : m_parameters) {
        const std::string name = parameter.key.substr(0, parameter.key.find('.'));
        auto section = std::find_if(found.begin(), found.end(),
                                    [&name](const Section& known) { return known.name == name; });
        if (section == found.end()) {
            section = found.insert(section, {name, {}});
        }
        section->parameters.push_back(&parameter);
    }
    return found;
}

std::string ParameterTable::list_of(const std::vector<std::string>& names) {
    return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace hcasim
