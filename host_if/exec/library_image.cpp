#include "host_if/exec/common/program.h"

// Inside the program, the library needs no place on disk, and cannot be of another version.
asm(".pushsection .rodata\n"
    "kPreloadedLibrary:\n"
    ".incbin \"" HCASIM_PRELOAD
    "\"\n"
    "kPreloadedLibraryEnd:\n"
    ".popsection\n");

extern "C" [[gnu::visibility("hidden")]] const char kPreloadedLibrary[];
extern "C" [[gnu::visibility("hidden")]] const char kPreloadedLibraryEnd[];

namespace hcasim::host::programs {

std::string_view preloaded_library() {
    return {kPreloadedLibrary, kPreloadedLibraryEnd};
}

}  // namespace hcasim::host::programs
