#include "models/hca/profiles/profiles.h"

#include <array>

namespace hcasim::hca {

std::span<const Profile> profiles() {
    static constexpr auto kProfiles = std::to_array<Profile>({
#include "profiles.inc"
    });
    return kProfiles;
}

}  // namespace hcasim::hca
