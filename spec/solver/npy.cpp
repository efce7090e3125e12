#include "spec/solver/npy.h"

#include <algorithm>
#include <map>

#include "common/base/error.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

[[noreturn]] void refuse_header() { throw InputError{"its header is damaged; write it again with numpy.save"}; }

std::string_view take(std::string_view& rest, std::size_t count) {
  if (rest.size() < count) throw InputError{"it ends inside its header; write it again with numpy.save"};
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

// Leaves the elements in `rest`.
std::string_view take_header(std::string_view& rest) {
  constexpr std::string_view magic = "\x93NUMPY";
  if (!rest.starts_with(magic)) throw InputError{"it is not a .npy file; write it with numpy.save"};
  rest.remove_prefix(magic.size());
  const std::string_view version = take(rest, 2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    throw InputError{"it has .npy version {}.{}; only 1.0, 2.0 and 3.0 are read",
                     static_cast<unsigned char>(version[0]), static_cast<unsigned char>(version[1])};
  }
  std::size_t length = 0;
  for (int shift = 0; const char byte : take(rest, version[0] == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return take(rest, length);
}

std::string_view inside(std::string_view text, char open, char close) {
  if (text.size() < 2 || text.front() != open || text.back() != close) refuse_header();
  return text.substr(1, text.size() - 2);
}

std::string_view unquoted(std::string_view text) {
  const char quote = text.starts_with('"') ? '"' : '\'';
  return inside(text, quote, quote);
}

// Of a Python dict or tuple: splits at the commas outside inner brackets, and allows one at the end.
std::vector<std::string_view> items_of(std::string_view text) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  long depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(' || text[at] == '[') ++depth;
    if (text[at] == ')' || text[at] == ']') --depth;
    if (text[at] != ',' || depth != 0) continue;
    items.push_back(trim(text.substr(start, at - start)));
    start = at + 1;
  }
  if (const std::string_view last = trim(text.substr(start)); !last.empty()) items.push_back(last);
  return items;
}

std::map<std::string_view, std::string_view> entries_of(std::string_view header) {
  const std::vector<std::string_view> items = items_of(inside(trim(header), '{', '}'));
  std::map<std::string_view, std::string_view> entries;
  for (const std::string_view item : items) {
    const std::size_t colon = item.find(':');
    if (colon == std::string_view::npos) refuse_header();
    entries.emplace(unquoted(trim(item.substr(0, colon))), trim(item.substr(colon + 1)));
  }
  constexpr auto keys = names("descr", "fortran_order", "shape");
  const auto is_given = [&](std::string_view key) { return entries.contains(key); };
  if (items.size() != keys.size() || !std::ranges::all_of(keys, is_given)) refuse_header();
  return entries;
}

DataType type_of(std::string_view written) {
  using enum DataType;
  static const std::map<std::string_view, DataType> types{{"<f2", fp16}, {"<V2", bf16}, {"|V2", bf16}, {"<f4", fp32},
                                                          {"<f8", fp64}, {"|b1", u8},   {"|i1", i8},   {"<i1", i8},
                                                          {"|u1", u8},   {"<u1", u8},   {"<i2", i16},  {"<u2", u16},
                                                          {"<i4", i32},  {"<u4", u32},  {"<i8", i64},  {"<u8", u64}};
  if (written.starts_with('[')) throw InputError{"it holds records; save an array of numbers"};
  const std::string_view dtype = unquoted(written);
  if (const auto found = types.find(dtype); found != types.end()) return found->second;
  if (dtype.starts_with("|O")) throw InputError{"it holds Python objects; save an array of numbers"};
  if (dtype.starts_with('>')) throw InputError{"it is big-endian; save a.astype(a.dtype.newbyteorder('<'))"};
  throw InputError{"no tensor has its dtype, {:?}; save integers, or floats of up to 64 bits", shorten(dtype, 40)};
}

std::uint64_t bytes_in(std::string_view shape, DataType type) {
  std::uint64_t bytes = size_of(type);
  for (const std::string_view item : items_of(inside(shape, '(', ')'))) {
    const auto extent = parse_number<std::uint64_t>(item);
    if (!extent || __builtin_mul_overflow(bytes, *extent, &bytes)) refuse_header();
  }
  return bytes;
}

}  // namespace

NpyArray parse_npy(std::string_view file) {
  const auto header = entries_of(take_header(file));
  const DataType type = type_of(header.at("descr"));
  const std::string_view fortran_order = header.at("fortran_order");
  if (fortran_order == "True") throw InputError{"it is in Fortran order; save numpy.ascontiguousarray(a)"};
  if (fortran_order != "False") refuse_header();
  const std::uint64_t bytes = bytes_in(header.at("shape"), type);
  if (file.size() != bytes) {
    throw InputError{"it is {}: its shape calls for {} bytes of data, and it has {}; write it again with numpy.save",
                     file.size() < bytes ? "truncated" : "too long", bytes, file.size()};
  }
  return {type, file};
}

}  // namespace tunefarm
