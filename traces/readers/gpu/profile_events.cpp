// Sorts a profile's events into what the GPU ran, what the CPU asked of it, and the rest.

#include <fmt/format.h>

#include <regex>

#include "models/base/text.h"
#include "models/base/units.h"
#include "models/io/json_input.h"
#include "traces/readers/gpu/names.h"
#include "traces/readers/gpu/profile_fields.h"

namespace hcasim::traces::kineto {
namespace {

constexpr std::uint64_t kMostId = 1ULL << 63;

/// PyTorch pastes names and numbers into its JSON as they are. `text` ends where the parser
/// stopped.
std::string name_flaw(std::string_view text) {
    const auto ends_like = [text](const char* pattern) {
        return std::regex_search(text.begin(), text.end(), std::regex(pattern));
    };
    if (ends_like(R"(\\(u[0-9a-fA-F]{0,3})?[^"]$)")) {
        return "PyTorch writes a backslash in a name without escaping it. Make it a slash";
    }
    if (ends_like(R"(: *-?[0-9]+,[0-9]+.?$)")) {
        return "PyTorch writes a decimal comma in some locales. Make it a point, or profile with "
               "LC_NUMERIC=C";
    }
    if (ends_like(R"(: *(-?(i|na|N|I)|,)$)")) {
        return "PyTorch writes inf, nan or nothing for a value that it lacks. Make it 0";
    }
    if (ends_like(R"(: *"[^"]*"[^,}].*$)")) {
        return "PyTorch writes the quotes within a name without escaping them. Take them out";
    }
    return "";
}

ApiCall::Type type_of_api_call(std::string_view name) {
    const auto has = [name](std::string_view part) {
        return name.find(part) != std::string_view::npos;
    };
    if (has("StreamWaitEvent")) {
        return ApiCall::Type::stream_wait;
    }
    if (has("StreamSynchronize")) {
        return ApiCall::Type::stream_sync;
    }
    if (has("EventSynchronize")) {
        return ApiCall::Type::event_sync;
    }
    // Freeing memory waits for the whole GPU.
    if (has("Synchronize") || name.ends_with("Free")) {
        return ApiCall::Type::device_sync;
    }
    if (has("EventRecord")) {
        return ApiCall::Type::event_record;
    }
    if (has("Memcpy") && !has("Async")) {
        return ApiCall::Type::blocking_copy;
    }
    return has("Launch") || has("Memcpy") || has("Memset") ? ApiCall::Type::launch
                                                           : ApiCall::Type::other;
}

class EventReader {
public:
    EventReader(TextFile& file, GraphBuilder& builder)
        : m_file(file), m_builder(builder), m_account(builder.graph.account) {}

    Profile read() {
        m_profile.name = m_file.name();
        const auto take = [this](int depth, const Json& object) {
            return depth > 0 && depth <= 2 && object.contains("ph") && take_event(object);
        };
        const Json rest = read_json(m_file, take, name_flaw);
        if (m_profile.events == 0) {
            refuse(rest);
        }
        try {
            read_distributed_info(member_of(rest, "distributedInfo"), m_profile);
        } catch (const InputError& error) {
            throw error.at(m_file.name() + ": distributedInfo");
        }
        finish();
        return std::move(m_profile);
    }

private:
    [[noreturn]] void refuse(const Json& root) const {
        std::string cause = "this JSON has no traceEvents, so it is no PyTorch profile";
        if (root.contains("nodes") && root.contains("schema")) {
            cause =
                "this is PyTorch's execution trace of the host, which has no traceEvents and no "
                "times. Give the profile that was taken with it, or the .et files that "
                "chakra_trace_link and chakra_converter make of the two";
        } else if (root.contains("workload_graph")) {
            cause = "this is a Chakra trace as JSON, which is not read. Give its .et files";
        }
        throw InputError(fmt::format("{}: {}", m_file.name(), cause));
    }

    void finish() {
        if (m_profile.span &&
            !(m_profile.span->end - m_profile.span->start <= kMaxTraceTime.in_us())) {
            throw InputError(m_file.name() + ": its events span more than 30 days");
        }
        std::ranges::stable_sort(m_profile.activities, {}, &Activity::time);
        std::ranges::stable_sort(m_profile.api_calls, {}, &ApiCall::time);
        std::ranges::stable_sort(m_profile.calls, {}, &Call::time);
        m_profile.streams = static_cast<std::uint32_t>(m_streams.size());
        m_profile.devices = static_cast<std::uint32_t>(m_devices.size());
        if (m_custom_kernels > 0) {
            m_builder.count(
                "kernels communicate by themselves, as those of DeepEP, NVSHMEM and vLLM do. They "
                "state no size, so they keep their measured time on any network",
                m_custom_kernels);
        }
    }

    bool take_event(const Json& event) {
        ++m_profile.events;
        m_account.meet();
        try {
            sort_event(event);
        } catch (const InputError& error) {
            throw error.at(fmt::format("{}: event {}", m_file.name(), m_profile.events));
        }
        return true;
    }

    void sort_event(const Json& event) {
        const std::string category = lower_case(trimmed(text_in(event, "cat")));
        const std::string_view phase = trimmed(text_in(event, "ph"));
        if (phase == "B" || phase == "E") {
            m_account.leave_out(
                "events only begin or end something, as no PyTorch profile's do, and are ignored");
        } else if (!equal_ignoring_case(phase, "X") || category == "gpu_user_annotation" ||
                   category == "python_function" || category == "trace" || category == "overhead") {
            m_account.leave_out("events only label the timeline, and are ignored");
        } else if (category == "kernel" || category.ends_with("memcpy") ||
                   category.ends_with("memset")) {
            add_activity(event, category == "kernel");
        } else if (category.ends_with("runtime") || category.ends_with("_driver")) {
            add_api_call(event);
        } else if (category == "cuda_sync") {
            add_sync(event);
        } else if (category == "cpu_op" || category == "operator" ||
                   category == "user_annotation" || parse_annotation(text_in(event, "name"))) {
            add_operator(event);
        } else if (member_of(event, "args").contains("stream")) {
            // Each vendor has its own names for what its device runs.
            m_builder.count(
                fmt::format("events of the category {} are on a stream, and count as kernels",
                            quote(category)));
            add_activity(event, true);
        } else {
            m_account.leave_out(fmt::format(
                "events are of the unknown category {}, and are ignored", quote(category)));
        }
    }

    Interval time_of(const Json& event) {
        for (const char* key : {"ts", "dur"}) {
            if (!event.contains(key)) {
                throw InputError(fmt::format("it has no {}", key));
            }
        }
        const double start = number_in(event["ts"]);
        return {start, start + std::max(number_in(event["dur"]), 0.0)};
    }

    Interval spend_time(const Json& event) {
        const Interval time = time_of(event);
        const Interval span = m_profile.span.value_or(time);
        m_profile.span = {std::min(span.start, time.start), std::max(span.end, time.end)};
        return time;
    }

    Interval spend_cpu_time(const Json& event) {
        const Interval time = spend_time(event);
        m_profile.cpu_end = std::max(m_profile.cpu_end, time.end);
        return time;
    }

    std::uint32_t number() const { return static_cast<std::uint32_t>(m_profile.events); }

    std::uint32_t thread_of(const Json& event) {
        return m_threads.try_emplace(member_of(event, "tid").dump(), m_threads.size())
            .first->second;
    }

    std::uint32_t stream_numbered(const Json& event, const std::string& id) {
        const auto [entry, is_new] =
            m_streams.try_emplace({member_of(event, "pid").dump(), id}, m_streams.size());
        if (m_streams.size() > kMostStreams) {
            throw InputError(fmt::format("the GPU has more than {} streams", kMostStreams));
        }
        return entry->second;
    }

    /// CUPTI's "no stream" is all ones.
    std::uint32_t stream_in(const Json& event, const char* key) {
        const std::optional<std::uint64_t> id = count_in(member_of(event, "args"), key, kMostId);
        return id && id != kNone ? stream_numbered(event, std::to_string(*id)) : kNone;
    }

    void add_activity(const Json& event, bool is_kernel) {
        const Json& args = member_of(event, "args");
        const std::string_view name = text_in(event, "name");
        Activity activity{spend_time(event), number(), stream_in(event, "stream"),
                          count_in(args, "correlation", kMostId)};
        if (activity.stream == kNone) {
            activity.stream = stream_numbered(event, member_of(event, "tid").dump());
        }
        const bool states_call = !text_in(args, "Collective name").empty();
        if (is_kernel && (states_call || is_library_kernel(name))) {
            activity.type = Activity::Type::communication;
            ++m_profile.library_kernels;
            m_profile.library_kernel_us += activity.time.end - activity.time.start;
            if (states_call) {
                activity.stated = static_cast<std::uint32_t>(m_profile.kernel_calls.size());
                Call call{.time = activity.time, .number = number(), .events = 0};
                read_call_arguments(args, call, m_profile);
                m_profile.kernel_calls.push_back(std::move(call));
            }
        } else if (is_kernel) {
            m_custom_kernels += is_custom_communication(name) ? 1 : 0;
        } else if (name.find("Pageable") != std::string_view::npos) {
            activity.type = Activity::Type::pageable_copy;
        }
        if (is_kernel) {
            m_devices.insert(member_of(event, "pid").dump());
        }
        m_account.use(activity.communicates() ? "kernels that communicate"
                                              : "other kernels, copies and fills");
        m_profile.activities.push_back(std::move(activity));
    }

    void add_api_call(const Json& event) {
        m_profile.api_calls.push_back({spend_cpu_time(event), number(), thread_of(event),
                                       count_in(member_of(event, "args"), "correlation", kMostId),
                                       type_of_api_call(text_in(event, "name"))});
        m_account.use("calls of the GPU's runtime");
    }

    void add_sync(const Json& event) {
        static const std::map<std::string_view, ApiCall::Type> kTypes{
            {"Stream Wait Event", ApiCall::Type::stream_wait},
            {"Stream Sync", ApiCall::Type::stream_sync},
            {"Context Sync", ApiCall::Type::device_sync}};
        const Json& args = member_of(event, "args");
        const std::optional<std::uint64_t> correlation = count_in(args, "correlation", kMostId);
        const auto type = kTypes.find(text_in(event, "name"));
        // A query of an event looks like a wait for it, so only its API call can tell.
        const ApiCall call{time_of(event), number(), 0, correlation.value_or(kMostId + number()),
                           type == kTypes.end() ? ApiCall::Type::other : type->second};
        m_profile.syncs[*call.correlation] = {
            call, stream_in(event, "stream"), stream_in(event, "wait_on_stream"),
            count_in(args, "wait_on_cuda_event_record_corr_id", kMostId)};
        m_account.use("synchronisations");
    }

    void add_operator(const Json& event) {
        const std::string_view name = trimmed(text_in(event, "name"));
        const Interval time = spend_cpu_time(event);
        const std::optional<AnnotationName> annotation = parse_annotation(name);
        if (!annotation && name != "record_param_comms") {
            if (name.starts_with("ProfilerStep#")) {
                m_profile.steps.push_back(time);
            }
            m_account.use("operators, as the CPU's time");
            return;
        }
        Call call{time, number(), thread_of(event)};
        if (annotation) {
            ++m_profile.annotations;
            call.operation = lower_case(annotation->call);
            call.runs_on_host = !annotation->backend.ends_with("ccl");
            call.place = annotation->peer_place;
            call.own_place = annotation->own_place;
            read_call_shapes(member_of(event, "args"), call);
        } else {
            read_call_arguments(member_of(event, "args"), call, m_profile);
        }
        m_profile.calls.push_back(std::move(call));
    }

    TextFile& m_file;
    GraphBuilder& m_builder;
    Account& m_account;
    Profile m_profile;
    std::map<std::string, std::uint32_t> m_threads;
    /// By device and id.
    std::map<std::pair<std::string, std::string>, std::uint32_t> m_streams;
    std::set<std::string> m_devices;
    std::uint64_t m_custom_kernels = 0;
};

}  // namespace

Profile read_profile(TextFile& file, GraphBuilder& builder) {
    return EventReader(file, builder).read();
}

}  // namespace hcasim::traces::kineto
