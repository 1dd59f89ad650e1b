// Mismatches are reported by the names in the C++ layouts, which must be those of the packages.

#include <fmt/format.h>

#include "models/base/tests/files.h"
#include "rtl_bridge/pins/icrc_pins.h"
#include "rtl_bridge/pins/link_pins.h"
#include "rtl_bridge/pins/requester_pins.h"
#include "rtl_bridge/pins/responder_pins.h"
#include "rtl_bridge/pins/scheduler_pins.h"
#include "rtl_bridge/tests/bench.h"

namespace hcasim::rtl::test {
namespace {

/// Statements that fail to elaborate unless the package's type is as the layout says.
std::string checks_of(const std::string& port, const Layout* layout) {
    if (layout == nullptr) {
        return "";
    }
    std::string text = fmt::format("{0}_t {0};\n", port);
    const auto check = [&text](const std::string& expression, std::size_t value) {
        text += fmt::format("if ({0} != {1}) $error(\"{0} is not {1}\");\n", expression, value);
    };
    check(fmt::format("$bits({})", port), layout->width);
    for (const Field& field : layout->fields) {
        // C++ moves a beat's bytes eight at a time.
        if (!field.name.starts_with("data[")) {
            check(fmt::format("$bits({}.{})", port, field.name), field.width);
        }
        for (std::size_t value = 0; value < field.style.names.size(); ++value) {
            if (!field.style.names[value].empty()) {
                check(std::string(field.style.names[value]), value);
            }
        }
    }
    return text;
}

bool package_agrees(std::string_view stage, const Contract& contract) {
    const ScratchFolder folder;
    const std::string module = folder.write(
        "check.sv",
        fmt::format(
            "module check; import hca_transport_pkg::*; import hca_{}_pkg::*;\n{}{}{}{}endmodule\n",
            stage, checks_of("cmd", contract.cmd), checks_of("res", contract.res),
            checks_of("ask", contract.ask), checks_of("answer", contract.answer)));
    const std::string command = fmt::format(
        "cd '{0}/rtl_bridge/rtl' && '{1}' --lint-only common/hca_pkg.sv "
        "common/hca_transport_pkg.sv {2}/hca_{2}_pkg.sv '{3}'",
        HCASIM_SOURCE_DIR, HCASIM_VERILATOR, stage, module);
    return std::system(command.c_str()) == 0;
}

TEST(RtlContract, EachPackageHasTheFieldsThatTheTransactorsName) {
    EXPECT_TRUE(package_agrees(
        "requester",
        Contract::of<RequesterCommand, RequesterResult, RequesterAsk, RequesterAnswer>()));
    EXPECT_TRUE(package_agrees(
        "responder",
        Contract::of<ResponderCommand, ResponderResult, ResponderAsk, ResponderAnswer>()));
    EXPECT_TRUE(package_agrees("icrc", Contract::of<IcrcBeat, IcrcResult>()));
    EXPECT_TRUE(package_agrees("link", Contract::of<LinkCommand, LinkResult>()));
    EXPECT_TRUE(package_agrees("scheduler", Contract::of<SchedulerCommand, SchedulerResult>()));

    EXPECT_FALSE(package_agrees("link", Contract::of<LinkCommand, SchedulerResult>()));
}

}  // namespace
}  // namespace hcasim::rtl::test
