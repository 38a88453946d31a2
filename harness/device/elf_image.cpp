#include "device/elf_image.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>
#include <stdexcept>
#include <vector>

namespace stencilbench::inline device {
namespace {

constexpr std::uint64_t elf_page = 4096;

/// Throws std::out_of_range if the bytes are too few.
template <class Record>
std::vector<Record> records_at(const std::string& bytes, std::uint64_t offset, std::uint64_t count) {
  if (offset > bytes.size() || count > (bytes.size() - offset) / sizeof(Record)) throw std::out_of_range("ELF");
  std::vector<Record> records(count);
  if (count > 0) std::memcpy(records.data(), bytes.data() + offset, count * sizeof(Record));
  return records;
}

template <class Record>
void put_records(std::string& bytes, std::uint64_t offset, const std::vector<Record>& records) {
  const std::size_t size = records.size() * sizeof(Record);
  bytes.replace(offset, size, reinterpret_cast<const char*>(records.data()), size);
}

std::vector<Elf64_Shdr> loaded_sections(const std::string& library) {
  const Elf64_Ehdr header = records_at<Elf64_Ehdr>(library, 0, 1)[0];
  std::vector<Elf64_Shdr> sections = records_at<Elf64_Shdr>(library, header.e_shoff, header.e_shnum);
  std::erase_if(sections, [](const Elf64_Shdr& section) { return (section.sh_flags & SHF_ALLOC) == 0; });
  return sections;
}

/// Code for x86-64 finds all else by its distance, so only the loader's tables hold addresses.
class LibraryMover {
 public:
  LibraryMover(const std::string& library, std::uint64_t distance) : bytes_(library), distance_(distance) {}

  /// False if it is of a kind whose addresses are not known.
  bool move_addresses_in(const Elf64_Shdr& section) {
    constexpr std::uint32_t packed_relocations = 19;
    if (section.sh_type == SHT_REL || section.sh_type == packed_relocations) return false;
    if (section.sh_type == SHT_DYNSYM) return update<Elf64_Sym>(section);
    if (section.sh_type == SHT_RELA) return update<Elf64_Rela>(section);
    return section.sh_type != SHT_DYNAMIC || update<Elf64_Dyn>(section);
  }

  /// Segments now share pages, so the file is laid out as the memory will be, after a page with new headers.
  std::optional<std::string> image() const {
    Elf64_Ehdr header = records_at<Elf64_Ehdr>(bytes_, 0, 1)[0];
    std::vector<Elf64_Phdr> segments = records_at<Elf64_Phdr>(bytes_, header.e_phoff, header.e_phnum);
    std::erase_if(segments, [](const Elf64_Phdr& one) { return one.p_type == PT_PHDR || one.p_type == PT_GNU_RELRO; });
    std::string moved(elf_page, '\0');
    std::vector<Elf64_Phdr> loaded;
    for (Elf64_Phdr& segment : segments) {
      if (segment.p_type == PT_GNU_STACK) continue;
      const std::uint64_t source = segment.p_offset;
      segment.p_offset = segment.p_paddr = segment.p_vaddr += distance_;
      if (segment.p_type != PT_LOAD) continue;
      constexpr std::uint64_t largest_gap = 1U << 26U;
      if (segment.p_offset < moved.size() || segment.p_offset - moved.size() > largest_gap) return std::nullopt;
      moved.resize(segment.p_offset);
      moved += bytes_.substr(source, segment.p_filesz);
      segment.p_align = elf_page;
      // The later mapping of a shared page decides what may be done with it.
      const Elf64_Phdr own = segment;
      for (const Elf64_Phdr& earlier : loaded) {
        if (earlier.p_vaddr + earlier.p_memsz > own.p_vaddr / elf_page * elf_page) segment.p_flags |= earlier.p_flags;
      }
      if ((segment.p_flags & PF_W) != 0 && (segment.p_flags & PF_X) != 0) return std::nullopt;
      loaded.push_back(own);
    }
    segments.insert(segments.begin(), {PT_LOAD, PF_R, 0, 0, 0, elf_page, elf_page, elf_page});
    if (sizeof header + segments.size() * sizeof(Elf64_Phdr) > elf_page) return std::nullopt;
    header.e_phoff = sizeof header;
    header.e_phnum = segments.size();
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    put_records(moved, 0, std::vector{header});
    put_records(moved, sizeof header, segments);
    return moved;
  }

 private:
  template <class Record>
  bool update(const Elf64_Shdr& section) {
    std::vector<Record> records = records_at<Record>(bytes_, section.sh_offset, section.sh_size / sizeof(Record));
    for (Record& record : records) {
      if (!move(record)) return false;
    }
    put_records(bytes_, section.sh_offset, records);
    return true;
  }

  bool move(Elf64_Sym& symbol) const {
    if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS && ELF64_ST_TYPE(symbol.st_info) != STT_TLS)
      symbol.st_value += distance_;
    return true;
  }

  bool move(Elf64_Rela& relocation) const {
    const auto type = ELF64_R_TYPE(relocation.r_info);
    relocation.r_offset += distance_;
    if (type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE)
      relocation.r_addend += static_cast<std::int64_t>(distance_);
    return true;
  }

  bool move(Elf64_Dyn& entry) const {
    static const std::set<std::int64_t> addresses = {
        DT_PLTGOT, DT_HASH,    DT_STRTAB,      DT_SYMTAB,        DT_RELA,      DT_INIT,
        DT_FINI,   DT_JMPREL,  DT_INIT_ARRAY,  DT_PREINIT_ARRAY, DT_GNU_HASH,  DT_VERSYM,
        DT_VERDEF, DT_VERNEED, DT_TLSDESC_PLT, DT_TLSDESC_GOT,   DT_FINI_ARRAY};
    if (addresses.contains(entry.d_tag)) entry.d_un.d_ptr += distance_;
    return entry.d_tag != DT_TEXTREL;
  }

  std::string bytes_;
  std::uint64_t distance_;
};

}  // namespace

std::string moved_within_pages(const std::string& library, std::uint64_t chance) {
  try {
    const std::vector<Elf64_Shdr> sections = loaded_sections(library);
    if (records_at<Elf64_Ehdr>(library, 0, 1)[0].e_machine != EM_X86_64 || sections.empty()) return library;
    constexpr std::uint64_t least_step = 16;
    std::uint64_t step = least_step;
    for (const Elf64_Shdr& section : sections) step = std::max(step, section.sh_addralign);
    if (step >= elf_page) return library;
    LibraryMover mover(library, elf_page + chance % (elf_page / step) * step);
    for (const Elf64_Shdr& section : sections) {
      if (!mover.move_addresses_in(section)) return library;
    }
    return mover.image().value_or(library);
  } catch (const std::out_of_range&) {
    // The loader does not need the sections, and will say so if the rest is damaged too.
    return library;
  }
}

Digest digest_of_loaded_sections(const std::string& library) {
  Hasher hasher;
  for (const Elf64_Shdr& section : loaded_sections(library)) {
    if (section.sh_type == SHT_PROGBITS) hasher.add(library.substr(section.sh_offset, section.sh_size));
  }
  return hasher.digest();
}

}  // namespace stencilbench::inline device
