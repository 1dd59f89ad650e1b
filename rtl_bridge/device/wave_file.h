#pragma once

#include <fstream>
#include <functional>
#include <memory>
#include <string_view>

#include "models/base/pinned.h"
#include "models/base/time.h"

// Verilator's headers change their meaning after SystemC's, so they stay out of this one.
class VerilatedFstC;

namespace hcasim::rtl {

class DeviceContext;

/// An FST file that Verilator's writer fills with the signals of some modules.
class WaveFile : Pinned {
public:
    using Sink = std::function<void(std::string_view)>;

    WaveFile();
    ~WaveFile();

    /// The modules in the file must be made in this context.
    DeviceContext& context() { return *m_context; }

    template <class Top>
    void add(Top& module) {
        constexpr int kAllLevels = 99;
        module.trace(m_writer.get(), kAllLevels);
    }

    /// After the last add(). Throws InputError if there is no room for a temporary file.
    void open();
    /// Writes what has changed. Each time must be later than the one before.
    void dump(Time time);
    /// Closes the file, which must happen while its modules still exist.
    void close();
    /// After close(). Throws InputError if the disk was full.
    void copy_to(const Sink& sink);

private:
    std::unique_ptr<DeviceContext> m_context;
    std::unique_ptr<VerilatedFstC> m_writer;
    /// The writer's file, which has no name any more.
    std::ifstream m_file;
    int m_error = 0;
};

}  // namespace hcasim::rtl
