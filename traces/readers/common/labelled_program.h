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
    void label_next(std::string_view label);
    /// Of an operation that has been added.
    std::uint32_t find(std::string_view label);
    void depend(std::string_view first, std::string_view then, bool on_start);
    void depend(std::string_view first, std::uint32_t then, bool on_start);
    /// Refuses unknown labels and cycles.
    Program finish();

private:
    /// Marks a label's number where an operation's index is to be, and a line where a label's
    /// operation is to be.
    static constexpr std::uint32_t kUnresolved = 1U << 31;

    struct Label {
        /// In m_letters.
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
    /// Open addressing. Each holds a label's number plus one.
    std::vector<std::uint32_t> m_slots = std::vector<std::uint32_t>(16);
};

}  // namespace hcasim::traces
