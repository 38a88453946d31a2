// Reads the rows of Nsight Systems, Nsight Compute, nvprof, rocprof and rocprofv3.

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "results/case_facts.hpp"
#include "results/import/formats.hpp"
#include "results/import/lines.hpp"
#include "results/import/profile_tables.hpp"
#include "results/import/table.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

std::string_view optional_cell(const TableRow& row, std::optional<std::size_t> column) {
  return column ? row.cell(*column) : "";
}

/// "(64, 1, 1)", "64 1 1" and three cells all give "64x1x1".
std::string launch_extent(const TableRow& row, const std::vector<std::size_t>& columns) {
  std::string extent;
  for (const std::size_t column : columns) {
    bool is_in_number = false;
    for (const char letter : without_zero_fraction(row.cell(column))) {
      const bool is_digit = letter >= '0' && letter <= '9';
      if (is_digit && !is_in_number && !extent.empty()) extent += 'x';
      if (is_digit) extent += letter;
      is_in_number = is_digit;
    }
  }
  return extent;
}

/// They exceed 2^53, so a double would lose their last digits.
std::uint64_t parse_timestamp(std::string_view cell, const Collector& collector) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || end != cell.data() + cell.size()) {
    collector.refuse(
        fmt::format("the timestamp '{}' is not a whole number; a spreadsheet rounds these, so give the file as the "
                    "profiler wrote it",
                    cell));
  }
  return value;
}

bool is_duration_metric(std::string_view metric) {
  const std::string name = to_lower(metric);
  return name == "duration" || name == "gpu__time_duration.sum";
}

/// The kernels whose launches differ.
struct MixedKernels {
  std::set<std::string> in_size;
  std::set<std::string> in_device;

  bool empty() const { return in_size.empty() && in_device.empty(); }
};

class ProfileReader {
 public:
  /// Keeps the launches of the `known` kernels apart.
  ProfileReader(Launches launches, MixedKernels known, Collector& collector)
      : launches_(launches), known_(std::move(known)), collector_(collector) {}

  /// Those that it did not keep apart.
  const MixedKernels& mixed() const { return mixed_; }

  void read(const ProfileTable& table) {
    table_ = &table;
    unit_ = table.unit;
    calls_above_ = 0;
    last_launch_.clear();
    TimeColumn numbers({}, table.time, table.separator);
    numbers.expect_grouping_commas();
    // In batches, so that the numbers near a row can settle what its "4,200" means.
    constexpr std::size_t batch_rows = 1000;
    std::vector<TableRow> batch;
    Lines lines(table.body, table.header.line);
    for (bool has_more = true; has_more;) {
      batch.clear();
      while (batch.size() < batch_rows && (has_more = lines.advance())) append_row(batch, lines, numbers);
      for (const TableRow& row : batch) read_row(row, numbers);
    }
  }

  void finish() {
    collector_.move_to("");
    if (kernels_.empty() && table_->kind == ProfileTable::Kind::metrics) {
      collector_.refuse("Nsight Compute's table has no duration; profile with `--metrics gpu__time_duration.sum`");
    }
    if (kernels_.empty())
      collector_.refuse(fmt::format("the table of {} at {} has no kernel", table_->tool, table_->header.place()));
    if (other_lines_ > 0) {
      collector_.note(fmt::format("left out {} of other output or cut off, first line {}",
                                  counted(other_lines_, "line"), first_other_line_));
    }
    if (!known_.empty()) {
      collector_.note(
          fmt::format("launches of one kernel differ in size or device, and were kept apart, first of '{:.100}'",
                      *(known_.in_size.empty() ? known_.in_device : known_.in_size).begin()));
    }
    collector_.set_machine(join({devices_.begin(), devices_.end()}, ", "));
  }

 private:
  /// Where a kernel was first seen.
  struct Kernel {
    const ProfileTable* table = nullptr;
    std::string launch;
    std::string device;
  };

  void append_row(std::vector<TableRow>& batch, const Lines& lines, TimeColumn& numbers) {
    if (lines.line().find(table_->separator) == std::string_view::npos) return;
    std::optional<TableRow> row = parse_line(lines.line(), lines.number(), table_->separator);
    if (!row) return leave_out_line(lines.number());
    if (table_->kind != ProfileTable::Kind::timestamps) numbers.observe(row->cell(table_->time));
    // The share of the time, which always has decimals.
    if (table_->kind == ProfileTable::Kind::summary && table_->name != 0) numbers.observe(row->cells.front());
    batch.push_back(std::move(*row));
  }

  void leave_out_line(std::size_t number) {
    if (other_lines_++ == 0 || number < first_other_line_) first_other_line_ = number;
  }

  bool is_result(const TableRow& row) const {
    if (row.cell(table_->name).empty() || row.cell(table_->time).empty() || row.cells.front().starts_with("# "))
      return false;
    if (table_->kind == ProfileTable::Kind::metrics) return true;
    return looks_like_time(row.cell(table_->start.value_or(table_->calls.value_or(table_->time))));
  }

  /// A kernel may be called "sum", so its calls must also be the sum of those above.
  bool is_spreadsheet_total(const TableRow& row) {
    const double calls = parse_real(optional_cell(row, table_->calls)).value_or(0);
    const std::string_view name = row.cell(table_->name);
    const bool is_total = (name == "Total" || name == "TOTAL" || name == "Sum") && calls > 0 && calls == calls_above_;
    calls_above_ += calls;
    if (is_total) collector_.note(fmt::format("left out the total in line {}", row.line));
    return is_total;
  }

  /// Whether the row is no kernel's, in a table that has kernels among other things.
  bool is_other_activity(const TableRow& row) {
    const bool is_other = table_->is_of_kernels && (row.cell(table_->name).starts_with("[CUDA mem") ||
                                                    optional_cell(row, table_->activity) == "API calls");
    if (is_other) collector_.note("read the kernels, and not the copies or API calls among them");
    return is_other;
  }

  /// Whether the row gives the time of the launch before it once more, under another metric, section or counter.
  bool repeats_launch(const TableRow& row) {
    if (!table_->repeats) return false;
    std::string launch;
    for (const std::size_t column : table_->identity) launch.append(row.cell(column)).append("\n");
    std::string source = fmt::format("{}\n{}", row.cell(*table_->repeats), optional_cell(row, table_->metric_name));
    if (launch == last_launch_ && source != last_source_) return true;
    last_launch_ = std::move(launch);
    last_source_ = std::move(source);
    return false;
  }

  void read_row(const TableRow& row, const TimeColumn& numbers) {
    const bool is_of_metric = table_->kind == ProfileTable::Kind::metrics;
    if (is_of_metric && row.cells.size() > table_->metric_name &&
        !is_duration_metric(optional_cell(row, table_->metric_name)))
      return;
    const std::string_view cell = row.cell(table_->time);
    if (row.line <= table_->header.line + 2 && row.cell(table_->name).empty() && !cell.empty() &&
        !looks_like_time(cell)) {
      if (cell != "-") unit_ = cell;
      return;
    }
    if (!is_result(row)) return leave_out_line(row.line);
    if (is_spreadsheet_total(row) || is_other_activity(row) || repeats_launch(row)) return;
    collector_.move_to(row.place());
    refuse_wider_row(row, table_->header, collector_);
    WrittenTime time = time_in(row, numbers);
    const std::string name = case_for(row);
    if (table_->statistic.empty()) {
      ++collector_.case_named(name).metrics[calls_metric];
      return collector_.add_time(name, time);
    }
    const double calls = numbers.read(optional_cell(row, table_->calls), collector_).value;
    if (table_->statistic == "total") time.value /= calls;
    collector_.add_summary(name, time, table_->statistic == "median" ? "median" : "mean");
    collector_.set_calls(name, calls);
  }

  WrittenTime time_in(const TableRow& row, const TimeColumn& numbers) {
    if (table_->kind == ProfileTable::Kind::timestamps) {
      const std::uint64_t start = parse_timestamp(optional_cell(row, table_->start), collector_);
      const std::uint64_t end = parse_timestamp(row.cell(table_->time), collector_);
      return {end >= start ? static_cast<double>(end - start) : -static_cast<double>(start - end), unit_};
    }
    WrittenTime time = numbers.read(row, collector_);
    if (time.unit.empty()) time.unit = optional_cell(row, table_->metric_unit);
    if (time.unit.empty()) time.unit = unit_;
    if (time.unit.empty() && table_->implies_nanoseconds && !collector_.has_given_unit()) {
      collector_.note(
          "the header states no unit, so the times were read as nanoseconds, as old versions of nsys write them");
      time.unit = "ns";
    }
    return time;
  }

  /// Without the index, as in "NVIDIA H100 (0)".
  std::string device_model(const TableRow& row) const {
    const std::string_view device = optional_cell(row, table_->device);
    return looks_like_time(device) ? "" : std::string(device.substr(0, device.rfind(" (")));
  }

  std::string case_for(const TableRow& row) {
    const std::string kernel(row.cell(table_->name));
    const std::string grid = launch_extent(row, table_->grid);
    const std::string launch =
        grid.empty() ? "" : fmt::format("/grid={}/block={}", grid, launch_extent(row, table_->block));
    const std::string device = device_model(row).append(optional_cell(row, table_->compute_capability));
    std::string name = kernel;
    if (known_.in_device.contains(kernel)) name += "/device=" + device;
    if (launches_ == Launches::named || known_.in_size.contains(kernel)) name += launch;
    const bool is_part = name != kernel;
    const auto [entry, is_new] = kernels_.try_emplace(name, Kernel{table_, launch, device});
    if (entry->second.launch != launch) mixed_.in_size.insert(kernel);
    if (entry->second.device != device) mixed_.in_device.insert(kernel);
    // Statistics of different launches are no samples of one another.
    if (!table_->statistic.empty()) {
      name = collector_.distinct_name(name);
    } else if (entry->second.table != table_) {
      collector_.note("launches of one kernel in several tables were taken for samples of one case");
    }
    if (!is_new && table_->statistic.empty()) return name;
    describe_kernel(name, row);
    if (is_part) collector_.case_named(name).details[fact::kernel] = printable(trim(kernel));
    return name;
  }

  void describe_kernel(const std::string& name, const TableRow& row) {
    // Nsight Compute fixes the clocks and flushes the caches, so its times are not those of a trace.
    const bool is_replay = std::string_view(table_->tool) == "nsight-compute";
    collector_.state_method(name, "timers",
                            is_replay               ? "Nsight Compute"
                            : table_->is_of_kernels ? "GPU trace"
                                                    : "trace of calls");
    collector_.state_method(name, "compute capabilities", optional_cell(row, table_->compute_capability));
    if (std::string model = device_model(row); !model.empty()) devices_.insert(std::move(model));
  }

  Launches launches_;
  MixedKernels known_;
  Collector& collector_;
  std::map<std::string, Kernel> kernels_;
  MixedKernels mixed_;
  std::set<std::string> devices_;
  std::int64_t other_lines_ = 0;
  std::size_t first_other_line_ = 0;
  // Of the present table.
  const ProfileTable* table_ = nullptr;
  std::string unit_;
  double calls_above_ = 0;
  std::string last_launch_;
  std::string last_source_;
};

/// One output may hold several reports on the same launches. Kernels come before all else, and samples before
/// statistics.
int worth_of(const ProfileTable& table) { return (table.is_of_kernels ? 2 : 0) + (table.statistic.empty() ? 1 : 0); }

}  // namespace

const char* read_profile(std::string_view text, Launches launches, Collector& collector) {
  const std::vector<ProfileTable> tables = find_profile_tables(text, collector);
  if (tables.empty()) return nullptr;
  const ProfileTable& best = *std::ranges::max_element(tables, {}, worth_of);
  if (!best.is_of_kernels) collector.note("the profile is of API calls, copies or marked ranges, and not of kernels");
  const auto read_all = [&](const MixedKernels& known) {
    ProfileReader reader(launches, known, collector);
    for (const ProfileTable& table : tables) {
      if (worth_of(table) == worth_of(best) && std::string_view(table.tool) == best.tool) {
        reader.read(table);
      } else {
        collector.note(
            fmt::format("read the table at {}, and not the one at {}", best.header.place(), table.header.place()));
      }
    }
    reader.finish();
    return reader.mixed();
  };
  // Only the last row tells which names are needed.
  const Collector at_start = collector;
  if (const MixedKernels mixed = read_all({}); !mixed.empty()) {
    collector = at_start;
    read_all(mixed);
  }
  return best.tool;
}

}  // namespace stencilbench::inline results
