#include "traces/readers/common/labelled_program.h"

#include <fmt/format.h>

#include "models/base/text.h"

namespace hcasim::traces {

std::string LabelledProgram::name_of(std::uint32_t number) const {
    return {m_letters.begin() + (number == 0 ? 0 : m_labels[number - 1].end),
            m_letters.begin() + m_labels[number].end};
}

std::uint32_t& LabelledProgram::slot_of(std::string_view label) {
    std::size_t place = std::hash<std::string_view>{}(label) % m_slots.size();
    while (m_slots[place] != 0 && name_of(m_slots[place] - 1) != label) {
        place = (place + 1) % m_slots.size();
    }
    return m_slots[place];
}

std::uint32_t LabelledProgram::number_of(std::string_view label) {
    if (m_labels.size() >= m_slots.size() / 4 * 3) {
        m_slots = std::vector<std::uint32_t>(2 * m_slots.size());
        for (std::uint32_t number = 0; number < m_labels.size(); ++number) {
            slot_of(name_of(number)) = number + 1;
        }
    }
    std::uint32_t& slot = slot_of(label);
    if (slot == 0) {
        if (m_letters.size() + label.size() >= kUnresolved) {
            m_file.fail("this rank's labels take more than 2 GiB");
        }
        m_letters.insert(m_letters.end(), label.begin(), label.end());
        m_labels.push_back(
            {static_cast<std::uint32_t>(m_letters.size()), kUnresolved | m_file.line_number()});
        slot = static_cast<std::uint32_t>(m_labels.size());
    }
    return slot - 1;
}

bool LabelledProgram::has(std::string_view label) {
    return (m_labels[number_of(label)].operation & kUnresolved) == 0;
}

void LabelledProgram::label_next(std::string_view label, std::uint32_t line) {
    std::uint32_t& operation = m_labels[number_of(label)].operation;
    if ((operation & kUnresolved) == 0 && m_builder.at(operation).line != line) {
        m_file.fail(fmt::format("label {} is already used at line {}", quote(label),
                                m_builder.at(operation).line));
    }
    operation = m_builder.size();
}

std::uint32_t LabelledProgram::operation_of(std::uint32_t number) const {
    const std::uint32_t operation = m_labels[number].operation;
    if ((operation & kUnresolved) != 0) {
        m_file.fail_at(operation & ~kUnresolved,
                       "this rank has no operation labelled " + quote(name_of(number)));
    }
    return operation;
}

std::uint32_t LabelledProgram::find(std::string_view label) {
    return operation_of(number_of(label));
}

void LabelledProgram::depend(std::string_view first, std::string_view then, bool on_start) {
    const std::uint32_t number = number_of(first);
    m_builder.depend({kUnresolved | number, kUnresolved | number_of(then), on_start});
}

void LabelledProgram::depend(std::string_view first, std::uint32_t then, bool on_start) {
    m_builder.depend({has(first) ? find(first) : kUnresolved | number_of(first), then, on_start});
}

Program LabelledProgram::finish() {
    m_slots = std::vector<std::uint32_t>();
    for (Dependency& dependency : m_builder.dependencies()) {
        for (std::uint32_t* end : {&dependency.first, &dependency.then}) {
            *end = (*end & kUnresolved) != 0 ? operation_of(*end & ~kUnresolved) : *end;
        }
    }
    Program program = m_builder.finish();
    if (const std::vector<std::uint32_t> cycle = program.find_cycle(); !cycle.empty()) {
        refuse_cycle(program, cycle);
    }
    return program;
}

void LabelledProgram::refuse_cycle(const Program& program,
                                   const std::vector<std::uint32_t>& cycle) const {
    constexpr std::size_t kMostShown = 8;
    const auto describe = [this](std::uint32_t index) {
        for (std::uint32_t number = 0; number < m_labels.size(); ++number) {
            if (m_labels[number].operation == index) {
                return quote(name_of(number));
            }
        }
        return std::string("an operation");
    };
    std::string path;
    for (const std::uint32_t index : std::span(cycle).first(std::min(cycle.size(), kMostShown))) {
        path += fmt::format("{} (line {}) requires ", describe(index),
                            program.operations()[index].line);
    }
    m_file.fail_at(program.operations()[cycle[0]].line,
                   fmt::format("dependency cycle: {}{}{}", path,
                               cycle.size() > kMostShown ? "others, and the last requires " : "",
                               describe(cycle[0])));
}

}  // namespace hcasim::traces
