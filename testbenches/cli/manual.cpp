// The commands that print every command's options.

#include <fmt/format.h>

#include <sstream>

#include "models/base/text.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/options.h"
#include "testbenches/cli/output/output_file.h"

namespace hcasim::cli {
namespace {

struct Chapter {
    std::string heading;
    /// Its indented lines are examples.
    std::string text;
    std::vector<Option> options;
};

std::vector<Chapter> chapters() {
    std::vector<Chapter> all;
    for (const Command& command : commands()) {
        std::string text = fmt::format("{}.", command.summary);
        if (command.describes_cluster) {
            text += simulates(command) ? " It also takes the options of recordings and the cluster."
                                       : " It also takes the options of the cluster.";
        }
        all.push_back({std::string(trimmed(fmt::format("{} {}", command.name, command.subject))),
                       fmt::format("{}\n\n{}", text, command.details), own_options(command)});
    }
    all.push_back({"Recordings", "", recording_options()});
    all.push_back({std::string(kClusterHeading), "", cluster_options()});
    return all;
}

std::string spelling_of(const Option& option) {
    return fmt::format("{}--{}{}{}", option.letter == 0 ? "" : fmt::format("-{}, ", option.letter),
                       option.name, option.value_name.empty() ? "" : " ", option.value_name);
}

std::string with_backslashes(std::string_view text, std::string_view special) {
    std::string escaped;
    for (const char letter : text) {
        escaped += special.find(letter) == std::string_view::npos ? "" : "\\";
        escaped += letter;
    }
    return escaped;
}

/// The empty character in front keeps a line from being taken for a request.
std::string roff_line(std::string_view text) {
    return "\\&" + with_backslashes(text, "\\-") + "\n";
}

std::string as_roff(const Chapter& chapter) {
    std::string page = ".SS\n" + roff_line(chapter.heading);
    std::istringstream lines(chapter.text);
    for (std::string line; std::getline(lines, line);) {
        if (line.empty()) {
            page += ".PP\n";
        } else {
            page += line.starts_with(' ') ? ".EX\n" + roff_line(line) + ".EE\n" : roff_line(line);
        }
    }
    for (const Option& option : chapter.options) {
        page += ".TP\n.B\n" + roff_line(spelling_of(option)) + roff_line(option.help + ".");
    }
    return page;
}

std::string as_markdown(const Chapter& chapter) {
    std::string page = fmt::format("\n## {}\n", chapter.heading);
    std::istringstream lines(chapter.text.empty() ? "" : "\n" + chapter.text);
    for (std::string line; std::getline(lines, line);) {
        page += (line.starts_with(' ') ? "  " : "") + line + "\n";
    }
    page += chapter.options.empty() ? "" : "\n| Option | Meaning |\n|---|---|\n";
    for (const Option& option : chapter.options) {
        page += fmt::format("| `{}` | {} |\n", with_backslashes(spelling_of(option), "|"),
                            with_backslashes(option.help, "|"));
    }
    return page;
}

constexpr std::string_view kManHead = R"(.TH HCASIM 1
.ad l
.SH NAME
hcasim \- simulate an RDMA adapter, and the InfiniBand and Ethernet fabrics around it
.SH SYNOPSIS
.B hcasim
.I COMMAND
.RI [ OPTIONS ]
.SH COMMANDS
)";

constexpr std::string_view kManFoot = R"(.SH EXIT STATUS
0 is success; 1 a run that failed or stalled; 2 bad input; 130 an interruption.
.SH FILES
Under the prefix of the installation,
.I share/doc/hcasim
has the manual, and
.I share/hcasim
the examples, the profiles and the firmware kit.
)";

}  // namespace

int print_options(const Arguments& /*arguments*/) {
    std::string page = "# Options\n\nThis page is the output of `hcasim options`.\n";
    for (const Chapter& chapter : chapters()) {
        page += as_markdown(chapter);
    }
    write_whole("-", page);
    return kSuccess;
}

int print_man_page(const Arguments& /*arguments*/) {
    std::string page(kManHead);
    for (const Chapter& chapter : chapters()) {
        page += as_roff(chapter);
    }
    write_whole("-", page.append(kManFoot));
    return kSuccess;
}

}  // namespace hcasim::cli
