#pragma once

#include "traces/graph/builder.h"

namespace hcasim::traces {

/// A program whose text names its operations, perhaps before it defines them. There may be ten
/// million labels, so they are packed: a map of strings would be twice the size of the program.
class LabelledProgram {
public:
    explicit LabelledProgram(const TextFile& file) : m_file(file), m_builder(file.name()) {}

    ProgramBuilder& builder() { return m_builder; }

    // Each throws InputError.
    /// Labels the next operation. If its `line` is given, a loop may come by that line again.
    void label_next(std::string_view label, std::uint32_t line = 0);
    bool has(std::string_view label);
    /// The index of the operation with this label, which must have been added already.
    std::uint32_t find(std::string_view label);
    void depend(std::string_view first, std::string_view then, bool on_start);
    void depend(std::string_view first, std::uint32_t then, bool on_start);
    /// Resolves the labels and hands over the program. Refuses unknown labels and cycles.
    Program finish();

private:
    /// Marks a placeholder. In a dependency it is a label's number in place of an operation's
    /// index. In Label::operation it is the line that first used a label that is not yet defined.
    static constexpr std::uint32_t kUnresolved = 1U << 31;

    struct Label {
        /// Where the label's text ends in m_letters.
        std::uint32_t end = 0;
        std::uint32_t operation = 0;
    };

    std::uint32_t number_of(std::string_view label);
    std::string name_of(std::uint32_t number) const;
    std::uint32_t& slot_of(std::string_view label);
    std::uint32_t operation_of(std::uint32_t number) const;
    [[noreturn]] void refuse_cycle(const Program& program,
                                   const std::vector<std::uint32_t>& cycle) const;

    const TextFile& m_file;
    ProgramBuilder m_builder;
    std::deque<char> m_letters;
    std::deque<Label> m_labels;
    /// A hash table with open addressing. Each slot holds a label's number plus one, or 0 if free.
    std::vector<std::uint32_t> m_slots = std::vector<std::uint32_t>(16);
};

}  // namespace hcasim::traces
