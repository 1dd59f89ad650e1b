#include "models/cpu/elf.h"

#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <memory>

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim::cpu {
namespace {

[[noreturn]] void refuse_damaged() {
    throw InputError("the ELF file is damaged, or cut short");
}

GElf_Ehdr checked_header(Elf* elf) {
    GElf_Ehdr header{};
    if (elf == nullptr || gelf_getehdr(elf, &header) == nullptr) {
        throw InputError("this is not an ELF file");
    }
    if (header.e_machine != EM_RISCV) {
        throw InputError(
            fmt::format("the ELF file is for machine {}, and not for RISC-V", header.e_machine));
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS32 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        (header.e_flags & (EF_RISCV_FLOAT_ABI | EF_RISCV_RVE)) != 0) {
        throw InputError(
            "the ELF file is not for little-endian RV32 without floating point: build it with "
            "-march=rv32imc -mabi=ilp32");
    }
    if (header.e_type != ET_EXEC) {
        throw InputError(
            "the ELF file is no executable: it has not been linked, or not statically");
    }
    return header;
}

void add_segments(Elf* elf, std::size_t count, std::string_view bytes, Region rom, Region sram,
                  Image& image) {
    for (std::size_t index = 0; index < count; ++index) {
        GElf_Phdr segment{};
        if (gelf_getphdr(elf, static_cast<int>(index), &segment) == nullptr) {
            refuse_damaged();
        }
        if (segment.p_type != PT_LOAD || segment.p_filesz == 0) {
            continue;
        }
        if (segment.p_offset + segment.p_filesz > bytes.size()) {
            refuse_damaged();
        }
        const auto address = static_cast<std::uint32_t>(segment.p_paddr);
        const auto length = static_cast<std::uint32_t>(segment.p_filesz);
        if (!rom.holds(address, length) && !sram.holds(address, length)) {
            throw InputError(
                fmt::format("{} bytes at {:#010x} lie neither in ROM ({:#010x}) nor in SRAM "
                            "({:#010x}): link it with hca.ld",
                            length, address, rom.base, sram.base));
        }
        const std::string_view contents = bytes.substr(segment.p_offset, length);
        image.segments.push_back({address, {contents.begin(), contents.end()}});
    }
}

void add_functions(Elf* elf, Elf_Scn* section, Image& image) {
    GElf_Shdr table{};
    if (gelf_getshdr(section, &table) == nullptr || table.sh_type != SHT_SYMTAB) {
        return;
    }
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int index = 0; data != nullptr && gelf_getsym(data, index, &symbol) != nullptr; ++index) {
        const char* name = elf_strptr(elf, table.sh_link, symbol.st_name);
        GElf_Shdr home{};
        const bool is_in_code = gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) != nullptr &&
                                (home.sh_flags & SHF_EXECINSTR) != 0;
        const bool is_label = symbol.st_info == GELF_ST_INFO(STB_GLOBAL, STT_NOTYPE) && is_in_code;
        if (name != nullptr && (GELF_ST_TYPE(symbol.st_info) == STT_FUNC || is_label)) {
            image.functions.push_back({static_cast<std::uint32_t>(symbol.st_value),
                                       static_cast<std::uint32_t>(symbol.st_size),
                                       printable(name)});
        }
    }
}

}  // namespace

Image parse_elf(std::string bytes, Region rom, Region sram) {
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(bytes.data(), bytes.size()), elf_end);
    const GElf_Ehdr header = checked_header(elf.get());
    Image image{static_cast<std::uint32_t>(header.e_entry)};
    add_segments(elf.get(), header.e_phnum, bytes, rom, sram, image);
    if (std::ranges::none_of(image.segments, [&image](const Image::Segment& segment) {
            return image.entry - segment.address < segment.bytes.size() && image.entry % 2 == 0;
        })) {
        throw InputError(
            fmt::format("the ELF file has no code at its entry, {:#010x}", image.entry));
    }
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        add_functions(elf.get(), section, image);
    }
    std::ranges::stable_sort(image.functions, {}, [](const Image::Function& function) {
        return std::pair{function.address, function.bytes};
    });
    return image;
}

}  // namespace hcasim::cpu
