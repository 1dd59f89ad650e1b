#include "traces/recorder/protocol.h"

#ifdef HCASIM_RECORDER
// Inside the program, the library needs no place on disk, and cannot be of another version.
asm(".pushsection .rodata\n"
    "kRecorderLibrary:\n"
    ".incbin \"" HCASIM_RECORDER
    "\"\n"
    "kRecorderLibraryEnd:\n"
    ".popsection\n");

extern "C" [[gnu::visibility("hidden")]] const char kRecorderLibrary[];
extern "C" [[gnu::visibility("hidden")]] const char kRecorderLibraryEnd[];
#endif

namespace hcasim::traces::recorder {

std::string_view library_image() {
#ifdef HCASIM_RECORDER
    return {kRecorderLibrary, kRecorderLibraryEnd};
#else
    return {};
#endif
}

}  // namespace hcasim::traces::recorder
