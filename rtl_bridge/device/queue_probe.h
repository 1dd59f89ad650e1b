#pragma once

#include <memory>
#include <string>

#include "models/kernel/queue_tap.h"

namespace hcasim::rtl {

class WaveFile;

/// A Verilated module with nothing but inputs, which puts a queue of the model into the waves.
class QueueProbe {
public:
    static std::unique_ptr<QueueProbe> make(WaveFile& file, const std::string& name);

    virtual ~QueueProbe() = default;
    virtual void show(const kernel::QueueStatus& status) = 0;
};

}  // namespace hcasim::rtl
