#pragma once

#include <map>
#include <memory>
#include <optional>

#include "models/io/text_file.h"

namespace hcasim::traces {

/// The fields of Chakra's Node that a replay needs.
struct ChakraNode {
    enum Type : std::uint64_t {
        metadata = 1,
        load = 2,
        store = 3,
        compute = 4,
        send = 5,
        receive = 6,
        collective = 7,
    };

    std::optional<std::int64_t> number(std::string_view attribute) const;
    bool is_on_cpu() const { return number("is_cpu_op").value_or(0) != 0; }

    std::uint64_t id = 0;
    std::string name;
    std::uint64_t type = 0;
    std::vector<std::uint64_t> ctrl_deps;
    std::vector<std::uint64_t> data_deps;
    std::uint64_t start_time_micros = 0;
    std::uint64_t duration_micros = 0;
    std::string input_values;
    /// Attributes that are numbers of any width, or booleans.
    std::map<std::string, std::int64_t, std::less<>> numbers;
    std::string pg_name;
    std::vector<bool> involved_dim;
};

/// Which program wrote a file, as far as its first record tells.
enum class ChakraWriter : std::uint8_t { unknown, pytorch_converter, text_converter };

bool looks_like_chakra(std::string_view beginning);

/// Reads a Chakra file's length-prefixed protobuf messages. Everything here throws InputError.
class ChakraRecords {
public:
    explicit ChakraRecords(TextFile& file);

    ChakraWriter writer() const { return m_writer; }
    std::optional<ChakraNode> next();
    /// The number of the last record that was read, from 1.
    std::uint32_t number() const { return m_number; }
    [[noreturn]] void fail(std::string_view cause) const;

private:
    bool has_bytes();
    bool read_record();
    template <class Message>
    Message parsed() const;

    InputFile m_file;
    std::string m_buffer = std::string(1 << 16, 0);
    std::string_view m_block;
    std::string m_record;
    std::uint32_t m_number = 0;
    ChakraWriter m_writer = ChakraWriter::unknown;
    /// Set if the file has no metadata, so that the record read in its place is a node.
    bool m_holds_node = false;
};

}  // namespace hcasim::traces
