#include "testbenches/cli/output/capture_description.h"

#include <fmt/format.h>

#include "models/wire/capture_summary.h"
#include "testbenches/cli/output/account_json.h"
#include "testbenches/cli/output/json_text.h"
#include "testbenches/results/counters_json.h"

namespace hcasim::cli {
namespace {

Json describe_qps(const wire::CaptureSummary& summary) {
    Json qps = Json::array();
    for (const auto& [conversation, counts] : summary.analyser.conversations()) {
        Json qp{{"source", summary.ports[conversation.source]},
                {"destination", summary.ports[conversation.destination]},
                {"qp", conversation.dest_qp}};
        bench::add_counters(qp, counts);
        qps.push_back(qp);
    }
    return qps;
}

}  // namespace

Json describe_capture(const std::string& path, const std::string& format) {
    const wire::CaptureSummary summary = wire::summarise_capture(path);
    const wire::ConversationCounts totals = summary.analyser.totals();
    Json json{{"kind", "capture"},
              {"format", format},
              {"packets", summary.packets},
              {"rdma_packets", summary.rdma_packets},
              {"icrc_ok", summary.icrc_ok},
              {"icrc_bad", summary.icrc_bad},
              {"vcrc_ok", summary.vcrc_ok},
              {"vcrc_bad", summary.vcrc_bad},
              {"truncated", summary.truncated},
              {"malformed", summary.malformed},
              {"pfc_frames", summary.pfc_frames},
              {"uet_packets", summary.uet_packets}};
    bench::add_counters(json, totals);
    json["opcodes"] = Json::object();
    for (const auto& [opcode, count] : summary.opcodes) {
        json["opcodes"][wire::to_string(opcode)] = count;
    }
    json["qps"] = describe_qps(summary);
    json["account"] = describe_account(summary.account);
    json["notes"] = summary.account.notes();
    if (summary.rewritten > 0) {
        json["notes"].push_back(fmt::format(
            "{} packets are followed in spite of a bad ICRC, for their sender has no good one. A "
            "mirror or a tool has changed a field that it covers, or the capture came before it",
            with_commas(summary.rewritten)));
    }
    for (const auto& [packet, conversation, text] : summary.analyser.violations()) {
        json["notes"].push_back(
            fmt::format("packet {}, to QP {}, is {}", packet, conversation.dest_qp, text));
    }
    return json;
}

}  // namespace hcasim::cli
