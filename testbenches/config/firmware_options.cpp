#include "testbenches/config/firmware_options.h"

#include "firmware/reference_image.h"
#include "models/base/error.h"
#include "models/base/parameters.h"
#include "models/cpu/elf.h"
#include "models/hca/embedded/controller.h"
#include "models/io/input_file.h"

namespace hcasim::bench {
namespace {

std::string bytes_of_program(const std::string& program) {
    // Far more than ROM holds, for the sake of debugging information.
    constexpr std::uintmax_t kLongestElf = 256 << 20;
    if (equal_ignoring_case(program, "reference")) {
        if (reference_firmware().empty()) {
            throw InputError(
                "reference: this hcasim was built without it, for want of gcc-riscv64-unknown-elf "
                "and "
                "picolibc");
        }
        return std::string(reference_firmware());
    }
    InputFile file(program);
    std::string bytes;
    std::string block(1 << 16, 0);
    while (const std::size_t count = file.read(block)) {
        bytes.append(block, 0, count);
        if (bytes.size() > kLongestElf) {
            throw InputError(file.name() +
                             ": the file is longer than 256 MiB, which no firmware is");
        }
    }
    return bytes;
}

std::shared_ptr<cpu::Image> image_of_program(const std::string& program) {
    const std::string bytes = bytes_of_program(program);
    try {
        return std::make_shared<cpu::Image>(
            cpu::parse_elf(bytes, hca::embedded::kRom, hca::embedded::kSram));
    } catch (const InputError& error) {
        throw error.at(printable(program));
    }
}

}  // namespace

void FirmwareOptions::declare(ParameterTable& table) {
    table.add_text("firmware.program", program, "none", "reference, or an ELF file",
                   "It runs on the adapter's embedded core, and serves the host's commands in "
                   "place of the built-in handlers");
    hosts.declare(table, "firmware.hosts", "The hosts whose adapters run it");
    table.add("firmware.command_timeout", command_timeout, {Time::us(1), Time::seconds(86400)},
              "Their drivers wait so long for the answer to a command. auto is 10 million of the "
              "core's cycles, and at least 10 ms");
    table.add("firmware.boot_time", boot_time, {Time::us(1), Time::seconds(86400)},
              "How long 'hcasim boot' runs it");
}

void FirmwareOptions::load() {
    try {
        image = program.empty() ? nullptr : image_of_program(program);
    } catch (const InputError& error) {
        throw error.at("--firmware");
    }
}

std::set<std::uint32_t> FirmwareOptions::hosts_among(std::uint32_t count) const {
    return program.empty() ? std::set<std::uint32_t>{} : hosts.among(count, "firmware.hosts");
}

Time FirmwareOptions::timeout_for(const cpu::Parameters& cpu) const {
    constexpr std::int64_t kCycles = 10'000'000;
    return command_timeout.value_or(std::max(cpu.cycle() * kCycles, Time::ms(10)));
}

}  // namespace hcasim::bench
