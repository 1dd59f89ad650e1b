# shellcheck shell=bash
# The Debian 12 packages that the other scripts need, and how to get those that are missing. The
# functions expect to be called from the top of the tree.

# shellcheck disable=SC2034  # The scripts that source this file use them.
base_packages=(
    g++ cmake ninja-build pkg-config ccache libsystemc-dev libboost-program-options-dev
    libfmt-dev libtomlplusplus-dev nlohmann-json3-dev zlib1g-dev libpcap-dev libelf-dev
    libprotobuf-dev protobuf-compiler libarchive-dev libicu-dev libjs-chart.js
)
# For RTL, firmware, exec and MPI.
# shellcheck disable=SC2034
optional_packages=(
    verilator gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf libibverbs-dev librdmacm-dev
    libopenmpi-dev
)
# shellcheck disable=SC2034
test_packages=(
    libgtest-dev libgmock-dev clang-format clang-tidy shellcheck python3 flake8 mypy git
    tshark python3-scapy python3-matplotlib gtkwave iverilog opensm ibsim-utils graphviz
    gdb-multiarch qemu-user ibverbs-utils rdmacm-utils perftest openmpi-bin
    chromium eslint dpkg-dev file groff-base zstd xz-utils zip bzip2 iproute2
)

# Debian 12's Yosys cannot read SystemVerilog packages. Without this one, its test is skipped.
install_yosys() {
    if [[ ! -x build/yosys/bin/yosys ]] && command -v micromamba >/dev/null; then
        micromamba create -q -y -p "$PWD/build/yosys" -c conda-forge yosys >/dev/null ||
            echo "Could not install Yosys from conda-forge." >&2
    fi
}

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. Assuming that you have the equivalents of: $*" >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return
    fi
    if (($(id -u) != 0)); then
        echo "Some packages are missing. Run this, and then try again:" >&2
        echo "  sudo sh -c 'apt-get update && apt-get install -y ${missing[*]}'" >&2
        exit 1
    fi
    echo "Installing ${missing[*]}" >&2
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}
