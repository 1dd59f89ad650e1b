#pragma once

#include <functional>
#include <string_view>

#include "rtl_bridge/harness/exchange.h"

namespace hcasim::rtl {

struct Contract;

/// Writes each block's stimulus, and what the model expects of it, as the text that docs/rtl.md
/// describes.
class VectorWriter {
public:
    static constexpr int kFormatVersion = 1;
    using Sink = std::function<void(std::string_view)>;

    explicit VectorWriter(Sink sink);

    /// Before the block's first exchange.
    void declare(std::string_view block, const Contract& contract);
    void write(std::string_view block, const Contract& contract, const Exchange& exchange);
    /// A WQE that the requester may ask for from now on.
    void write_wqe(std::string_view block, const Contract& contract, const Question& wqe);

private:
    void line(std::string_view block, std::string_view kind, std::string_view first,
              std::string_view second);

    Sink m_sink;
};

}  // namespace hcasim::rtl
