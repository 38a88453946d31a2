#include "optimizer/codegen/cpu/sum_writer.hpp"

#include "optimizer/codegen/cpu/value_writer.hpp"
#include "optimizer/ir/arithmetic.hpp"
#include "optimizer/lowering/prefetch_plan.hpp"

namespace stencilbench::codegen {
namespace {

std::string value_of(ValueWriter& values, const ir::Expr& value, const ir::Map& sum, Code& code) {
  return values.compute({{sum.body[0].field, value}}, code)[0].value;
}

/// Every type is summed in doubles, and rounded when it is stored.
void write_plain_sum(KernelFrame& frame, const ir::Map& sum, Code& code) {
  const bool has_levels = frame.program().has_levels(sum);
  ValueWriter values(frame, sum, has_levels ? LaneAxis::levels : LaneAxis::none);
  const std::string total = frame.identifiers().fresh("total");
  Code column;
  if (has_levels) column.open("for (int64_t k = sb::vector_start(levels.begin); k < levels.end; k += sb::lanes)");
  column.line("{} {}{{}};", has_levels ? "vdouble" : "double", total);
  if (sum.combination != ir::Op::add)
    column.line("{} += {};", total, values.value(ir::real(ir::neutral_of(sum.combination))));
  column.open("for (int64_t m = 0; m < {}; ++m)", frame.scalar(builtin::nlev));
  const std::string term = value_of(values, ir::cast(ValueType::real, sum.body[0].value), sum, column);
  column.line("{}", combining(sum, total, term));
  column.close();
  const std::string to = values.column(sum.body[0].field, ir::element(), 0);
  const ValueType type = sum.body[0].value->type;
  if (has_levels) {
    column.line("sb::store_where({} + k, {}, sb::inside(sb::counting(k), levels));", to,
                is_narrow(type) ? fmt::format("sb::as_{}({})", name_of(type), total) : total);
    column.close();
    code.line("const sb::range levels{};", values.range(sum.levels));
  } else {
    column.line("*({}) = {};", to, total);
  }
  code.open("for (int64_t {0} = part.begin; {0} < part.end; ++{0})", frame.element(sum.kind));
  code.append(values.per_element);
  code.append(column);
  code.close();
}

/// The column's factor runs along the lanes, with k in place of m.
void write_column_factors(KernelFrame& frame, const ir::Map& sum, const std::string& buffer, const std::string& first,
                          int columns, Code& code) {
  const ir::Expr factor = ir::Rewriter(
      [](const ir::Expr& node) { return node->op == ir::Op::summed_level ? ir::level() : node; })(sum.product->column);
  ValueWriter values(frame, sum, LaneAxis::levels);
  Code vector;
  const std::string value = value_of(values, factor, sum, vector);
  const std::string& element = frame.element(sum.kind);
  const std::string stride = frame.column_size({.levels = LevelExtent{}});
  const Schedule& schedule = frame.schedule();
  for (const ir::Expr& load : lowering::product_prefetches(frame.program(), schedule, factor)) {
    vector.line("sb::prefetch<{}>({} + {}*{} + k);", schedule.prefetch_cache_level,
                values.column(load->name, load[0], load->slot), schedule.prefetch_product_blocks * columns,
                frame.element_stride(frame.program().argument(load->name).shape));
  }
  code.open("for (int64_t {0} = {1}; {0} < sb::min({1} + {2}, part.end); ++{0})", element, first, columns);
  code.append(values.per_element);
  code.open("for (int64_t k = 0; k < {}; k += sb::lanes)", frame.scalar(builtin::nlev));
  code.append(vector);
  code.line("sb::store({} + ({} - {})*{} + k, {});", buffer, element, first, stride, value);
  code.close();
  code.close();
}

void write_product(KernelFrame& frame, const ir::Map& sum, Code& code) {
  const int columns = frame.schedule().product_columns;
  const std::string& step = sum.body[0].field;
  const std::string stride = frame.column_size({.levels = LevelExtent{}});
  const std::string buffer = frame.identifiers().fresh(step + "_factors");
  const std::string first = frame.identifiers().fresh("first");
  const std::string_view type = name_of(frame.program().argument(sum.product->packed).type);
  frame.head().line("{0}* const {1} = SB_TILE({0}, {2}*{3});", type, buffer, columns, stride);
  ValueWriter values(frame, sum, LaneAxis::none);
  const std::string& element = frame.element(sum.kind);
  code.open("for (int64_t {0} = part.begin; {0} < part.end; {0} += {1})", first, columns);
  write_column_factors(frame, sum, buffer, first, columns, code);
  code.line("const int64_t {} = {};", element, first);
  const std::string to = values.column(step, ir::element(), 0);
  code.append(values.per_element);
  const std::string& packed = sum.product->packed;
  code.line("sb::multiply<{}, {}, {}>({{{}, {}}}, {{{}, {}}}, {}, {}, {}, {}, part.end - {});", columns,
            frame.schedule().product_vectors, type, frame.field(packed),
            frame.column_size(frame.program().argument(packed).shape), buffer, stride, frame.scalar(builtin::nlev),
            values.range(sum.levels), to, frame.column_size(frame.program().argument(step).shape), first);
  code.close();
}

}  // namespace

void write_matrix_packing(KernelFrame& frame, const ir::Map& sum, Code& code) {
  ValueWriter values(frame, sum, LaneAxis::none);
  const std::string& packed = sum.product->packed;
  code.line("// The matrix of {}, transposed.", sum.name());
  code.open("");
  code.line("const sb::range levels{};", values.range(sum.levels));
  code.line("const sb::range part = sb::my_part({{0, {}}});", frame.scalar(builtin::nlev));
  code.open("for (int64_t m = part.begin; m < part.end; ++m)");
  code.open("for (int64_t k = levels.begin; k < levels.end; ++k)");
  const std::string value = value_of(values, sum.product->matrix, sum, code);
  const std::string offset = frame.addressing(frame.program().argument(packed).shape).offset({"m", 0, "k"});
  code.line("{}[{}] = {};", frame.field(packed), offset, value);
  code.close();
  code.close();
  code.close();
  code.line("#pragma omp barrier");
}

void write_sum(KernelFrame& frame, const ir::Map& sum, Code& code) {
  sum.product ? write_product(frame, sum, code) : write_plain_sum(frame, sum, code);
}

}  // namespace stencilbench::codegen
