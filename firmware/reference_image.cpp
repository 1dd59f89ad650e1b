#include "firmware/reference_image.h"

#ifdef HCASIM_REFERENCE_ELF
#define HCASIM_CONTENTS ".incbin \"" HCASIM_REFERENCE_ELF "\"\n"
#else
#define HCASIM_CONTENTS ""
#endif

asm(".pushsection .rodata\n"
    "kReferenceFirmware:\n" HCASIM_CONTENTS
    "kReferenceFirmwareEnd:\n"
    ".popsection\n");

extern "C" [[gnu::visibility("hidden")]] const char kReferenceFirmware[];
extern "C" [[gnu::visibility("hidden")]] const char kReferenceFirmwareEnd[];

namespace hcasim {

std::string_view reference_firmware() {
    return {kReferenceFirmware, kReferenceFirmwareEnd};
}

}  // namespace hcasim
