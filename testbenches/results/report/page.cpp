#include "testbenches/results/report/page.h"

#include <nlohmann/json.hpp>

#include <map>

#include "models/base/error.h"

namespace hcasim::bench {
namespace {

std::string_view page_part(std::string_view name) {
    static const std::map<std::string_view, std::string_view> kParts{
#include "page_parts.inc"
    };
    return kParts.contains(name) ? kParts.at(name) : "";
}

}  // namespace

void require_reports() {
    if (page_part("chart").empty()) {
        throw InputError("--report: this hcasim was built without Chart.js (libjs-chart.js)");
    }
}

std::string report_page(const nlohmann::ordered_json& data) {
    std::string page =
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n<title>hcasim report</title>\n<style>\n";
    page.append(page_part("style")).append("</style>\n<body>\n<main></main>\n");
    page += R"(<script type="application/json" id="data">)";
    // Without a '<', no text of a user's can end the element.
    for (const char letter :
         data.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace)) {
        letter == '<' ? page += "\\u003c" : page += letter;
    }
    page.append("</script>\n<script>\n").append(page_part("chart")).append("</script>\n<script>\n");
    for (const char* part :
         {"elements", "drawings", "sections", "choice", "comparison", "report"}) {
        page += page_part(part);
    }
    return page + "</script>\n</body>\n</html>\n";
}

}  // namespace hcasim::bench
