#include "testbenches/results/script_record.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <utility>

namespace hcasim::bench::script {

const Value* Record::find(std::string_view key) const {
    for (const Field& field : fields) {
        if (field.key == key) {
            return &field.value;
        }
    }
    return nullptr;
}

std::string to_text(const std::vector<Field>& fields) {
    std::string text;
    for (const Field& field : fields) {
        text += text.empty() ? "" : " ";
        std::visit([&](const auto& value) { text += fmt::format("{}={}", field.key, value); },
                   field.value);
    }
    return text;
}

nlohmann::ordered_json to_json(const std::vector<Record>& records) {
    constexpr std::array kKindNames{"completion", "event", "refused", "state", "reply"};
    nlohmann::ordered_json list = nlohmann::ordered_json::array();
    for (const Record& record : records) {
        nlohmann::ordered_json json{{"time_ns", record.time.in_ns()},
                                    {"host", record.host},
                                    {"object", record.object},
                                    {"kind", kKindNames[static_cast<std::size_t>(record.kind)]}};
        if (record.line) {
            json["line"] = *record.line;
        }
        for (const Field& field : record.fields) {
            std::visit([&](const auto& value) { json[field.key] = value; }, field.value);
        }
        list.push_back(std::move(json));
    }
    return list;
}

}  // namespace hcasim::bench::script
