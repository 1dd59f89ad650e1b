#pragma once

#include <verilated.h>
#include <verilated_vcd_c.h>

#include <memory>

#include "rtl_bridge/device/device.h"

namespace hcasim::rtl {

/// The part of a VerilatedDevice that is the same for every module.
class VerilatedBase : public Device, VerilatedVcdFile {
public:
    std::string start_trace() final;
    std::string changes() final;

protected:
    VerilatedBase();

    VerilatedContext* context() { return &m_context; }
    virtual void trace_into(VerilatedVcdC& trace) = 0;
    /// Before the module is destroyed.
    void prepare_to_end();
    void save_coverage();

private:
    bool open(const std::string& /*name*/) final { return true; }
    void close() final {}
    ssize_t write(const char* text, ssize_t length) final;

    VerilatedContext m_context;
    std::string m_text;
    std::unique_ptr<VerilatedVcdC> m_trace;
    std::uint64_t m_dumps = 0;
};

template <class Top>
class VerilatedDevice final : public VerilatedBase {
public:
    static std::unique_ptr<Device> make() { return std::make_unique<VerilatedDevice>(); }

    ~VerilatedDevice() override { prepare_to_end(); }

    Pins pins() override {
        Pins pins{.clk = &m_top.clk,
                  .rst = &m_top.rst,
                  .idle = &m_top.idle,
                  .cmd_valid = &m_top.cmd_valid,
                  .cmd_ready = &m_top.cmd_ready,
                  .cmd = bytes_of(m_top.cmd),
                  .res_valid = &m_top.res_valid,
                  .res_ready = &m_top.res_ready,
                  .res = bytes_of(m_top.res)};
        if constexpr (requires { m_top.now; }) {
            pins.now = &m_top.now;
        }
        if constexpr (requires { m_top.next_deadline; }) {
            pins.next_deadline = &m_top.next_deadline;
        }
        if constexpr (requires { m_top.ask_valid; }) {
            pins.cmd_tag = &m_top.cmd_tag;
            pins.ask_valid = &m_top.ask_valid;
            pins.ask_ready = &m_top.ask_ready;
            pins.ask_tag = &m_top.ask_tag;
            pins.ask = bytes_of(m_top.ask);
            pins.answer = bytes_of(m_top.answer);
        }
        return pins;
    }

    void eval() override { m_top.eval(); }

    void finish() override {
        m_top.final();
        save_coverage();
    }

private:
    template <class Port>
    static std::span<std::byte> bytes_of(Port& port) {
        return std::as_writable_bytes(std::span<Port>(&port, 1));
    }

    void trace_into(VerilatedVcdC& trace) override {
        constexpr int kAllLevels = 99;
        m_top.trace(&trace, kAllLevels);
    }

    Top m_top{context()};
};

}  // namespace hcasim::rtl
