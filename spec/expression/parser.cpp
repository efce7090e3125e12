#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "common/base/text.h"
#include "spec/expression/syntax.h"

namespace tunefarm::syntax {
namespace {

// Together these bound the depth of the tree, and so of every recursion over it.
constexpr std::size_t longest_text = 16384;
constexpr int deepest_nesting = 100;
constexpr int most_nodes = 10000;
constexpr int most_operators = 1000;

struct Spelling {
  std::string_view text;
  Op op;
};

struct Function {
  std::string_view name;
  Op op;
  std::size_t fewest;
  std::size_t most;
};

constexpr auto functions = std::to_array<Function>({{"min", Op::min, 1, 1000},
                                                    {"max", Op::max, 1, 1000},
                                                    {"abs", Op::abs, 1, 1},
                                                    {"ceil_div", Op::ceil_div, 2, 2},
                                                    {"round_up", Op::round_up, 2, 2},
                                                    {"gcd", Op::gcd, 2, 2},
                                                    {"ceil", Op::ceil, 1, 1},
                                                    {"floor", Op::floor, 1, 1},
                                                    {"sqrt", Op::sqrt, 1, 1},
                                                    {"log2", Op::log2, 1, 1},
                                                    {"int", Op::to_int, 1, 1},
                                                    {"float", Op::to_float, 1, 1},
                                                    {"list", Op::to_list, 1, 1},
                                                    {"range", Op::range, 1, 3}});

const std::vector<Spelling> comparisons{{"==", Op::equal},         {"!=", Op::not_equal}, {"<=", Op::less_equal},
                                        {">=", Op::greater_equal}, {"<", Op::less},       {">", Op::greater}};

// From the loosest to the tightest.
const std::vector<std::vector<Spelling>> binary_levels{
    {{"|", Op::bit_or}},
    {{"^", Op::bit_xor}},
    {{"&", Op::bit_and}},
    {{"<<", Op::shift_left}, {">>", Op::shift_right}},
    {{"+", Op::add}, {"-", Op::subtract}},
    {{"*", Op::multiply}, {"//", Op::floor_divide}, {"/", Op::divide}, {"%", Op::modulo}}};

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }

int size_of(const Node& node) {
  int size = 1;
  for (const Node& operand : node.operands) size += size_of(operand);
  return size;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_{text} { advance(); }

  Tree parse() {
    Tree tree{.root = conditional()};
    if (!token_.empty()) unexpected();
    assign_free_slots(tree.root, tree.names);
    tree.slots = tree.names.size();
    assign_variable_slots(tree.root, tree.slots);
    return tree;
  }

 private:
  void advance() {
    rest_ = trim(rest_);
    token_ = rest_.substr(0, token_length());
    rest_.remove_prefix(token_.size());
  }

  [[nodiscard]] std::size_t token_length() const {
    if (rest_.empty()) return 0;
    if (rest_[0] == '\'' || rest_[0] == '"') {
      const std::size_t end = rest_.find(rest_[0], 1);
      if (end == std::string_view::npos) throw InputError{"a string has no closing quote"};
      if (rest_.find('\\') < end) throw InputError{"a string cannot hold a backslash"};
      return end + 1;
    }
    if (is_identifier_char(rest_[0]) || rest_[0] == '.') {
      const bool number = is_digit(rest_[0]) || rest_[0] == '.';
      const auto continues = [&](std::size_t i) {
        const bool exponent = number && (rest_[i - 1] == 'e' || rest_[i - 1] == 'E') && !rest_.starts_with("0x");
        return is_identifier_char(rest_[i]) || rest_[i] == '.' || (exponent && (rest_[i] == '-' || rest_[i] == '+'));
      };
      std::size_t length = 1;
      while (length < rest_.size() && continues(length)) ++length;
      return length;
    }
    for (const std::string_view pair : {"**", "//", "<<", ">>", "==", "!=", "<=", ">=", "&&", "||"}) {
      if (rest_.starts_with(pair)) return 2;
    }
    return 1;
  }

  bool accept(std::string_view text) {
    if (token_ != text) return false;
    advance();
    return true;
  }

  std::optional<Op> accept(const std::vector<Spelling>& spellings) {
    for (const Spelling& spelling : spellings) {
      if (accept(spelling.text)) return spelling.op;
    }
    return std::nullopt;
  }

  void expect(std::string_view text) {
    if (accept(text)) return;
    if (token_.empty()) throw InputError{"'{}' is missing at the end", text};
    unexpected();
  }

  [[noreturn]] void unexpected() const {
    static const std::map<std::string_view, std::string_view> python_for{
        {"&&", "and"}, {"||", "or"}, {"!", "not"}, {"=", "=="}, {"?", "a if condition else b"}};
    if (token_.empty()) throw InputError{"the expression ends too early"};
    if (const auto hint = python_for.find(token_); hint != python_for.end()) {
      throw InputError{"unexpected '{}'; write '{}', as in Python", token_, hint->second};
    }
    throw InputError{"unexpected '{}'", token_};
  }

  template <class... Operands>
  Node make(Op op, Operands... operands) {
    if (++operators_ > most_operators) throw InputError{"it has more than {} operators", most_operators};
    Node node{.op = op};
    (node.operands.push_back(std::move(operands)), ...);
    return node;
  }

  Node nested(Node (Parser::*rule)()) {
    if (++depth_ > deepest_nesting) throw InputError{"it is nested more than {} deep", deepest_nesting};
    Node node = (this->*rule)();
    --depth_;
    return node;
  }

  Node conditional() {
    Node value = disjunction();
    if (!accept("if")) return value;
    Node condition = disjunction();
    expect("else");
    return make(Op::conditional, std::move(condition), std::move(value), nested(&Parser::conditional));
  }

  Node disjunction() {
    Node node = conjunction();
    while (accept("or")) node = make(Op::logical_or, std::move(node), conjunction());
    return node;
  }

  Node conjunction() {
    Node node = negation();
    while (accept("and")) node = make(Op::logical_and, std::move(node), negation());
    return node;
  }

  Node negation() { return accept("not") ? make(Op::logical_not, nested(&Parser::negation)) : comparison(); }

  // `a < b < c` becomes `a < b and b < c`, which is the same because nothing has side effects.
  Node comparison() {
    Node left = binary(0);
    std::optional<Node> chain;
    for (;;) {
      const bool negated = accept("not");
      if (negated) expect("in");
      const std::optional<Op> op = negated || accept("in") ? Op::in : accept(comparisons);
      if (!op) return chain ? std::move(*chain) : std::move(left);
      Node right = binary(0);
      if (size_of(right) > most_nodes) throw InputError{"it has more than {} terms", most_nodes};
      Node link = make(*op, std::move(left), right);
      if (negated) link = make(Op::logical_not, std::move(link));
      chain = chain ? make(Op::logical_and, std::move(*chain), std::move(link)) : std::move(link);
      left = std::move(right);
    }
  }

  Node binary(std::size_t level) {
    if (level == binary_levels.size()) return unary();
    Node node = binary(level + 1);
    while (const auto op = accept(binary_levels[level])) node = make(*op, std::move(node), binary(level + 1));
    return node;
  }

  Node unary() {
    if (accept("-")) return make(Op::negate, nested(&Parser::unary));
    if (accept("+")) return nested(&Parser::unary);
    Node base = atom();
    return accept("**") ? make(Op::power, std::move(base), nested(&Parser::unary)) : std::move(base);
  }

  Node atom() {
    if (accept("(")) return parenthesised();
    if (accept("[")) return bracketed();
    const std::string_view token = token_;
    if (token.empty()) unexpected();
    const bool quoted = token[0] == '\'' || token[0] == '"';
    if ((!quoted && !is_identifier_char(token[0]) && token[0] != '.') || is_keyword(token)) unexpected();
    advance();
    if (quoted) return {.constant = token.substr(1, token.size() - 2)};
    if (is_digit(token[0]) || token[0] == '.') return {.constant = number(token)};
    if (token == "True" || token == "False") return {.constant = token == "True"};
    if (accept("(")) return call(token);
    if (!accept("[")) return {.op = Op::name, .constant = token};
    // A constant subscript, as in ProblemSize[0], is part of the name.
    const std::string name = fmt::format("{}[{}]", token, token_);
    advance();
    expect("]");
    return {.op = Op::name, .constant = name};
  }

  static bool is_keyword(std::string_view word) {
    constexpr auto keywords = std::to_array<std::string_view>({"and", "or", "not", "if", "else", "in", "for"});
    return std::ranges::find(keywords, word) != keywords.end();
  }

  static Value number(std::string_view token) {
    std::string digits{token};
    std::erase(digits, '_');
    const bool hex = digits.starts_with("0x");
    if (!hex && digits.find_first_of(".eE") != std::string::npos) {
      if (const auto real = parse_number<double>(digits)) return *real;
    } else {
      // C would read it as octal, and Python refuses it.
      if (!hex && digits[0] == '0' && digits.size() > 1) throw InputError{"remove the leading zero of '{}'", token};
      std::int64_t integer = 0;
      const char* last = digits.data() + digits.size();
      const auto [end, error] = std::from_chars(digits.data() + (hex ? 2 : 0), last, integer, hex ? 16 : 10);
      if (error == std::errc{} && end == last) return integer;
    }
    throw InputError{"'{}' is not a number that fits in 64 bits", token};
  }

  void items(Node& node, std::string_view closer) {
    while (!accept(closer)) {
      node.operands.push_back(nested(&Parser::conditional));
      if (!accept(",")) return expect(closer);
    }
  }

  Node parenthesised() {
    Node first = nested(&Parser::conditional);
    if (!accept(",")) {
      expect(")");
      return first;
    }
    Node tuple = make(Op::list, std::move(first));
    items(tuple, ")");
    return tuple;
  }

  Node bracketed() {
    if (accept("]")) return make(Op::list);
    Node node = make(Op::list, nested(&Parser::conditional));
    if (accept(",")) {
      items(node, "]");
      return node;
    }
    if (accept("for")) {
      if (!is_identifier(token_)) unexpected();
      node.op = Op::comprehension;
      node.constant = token_;
      advance();
      expect("in");
      node.operands.push_back(nested(&Parser::disjunction));
      if (accept("if")) node.operands.push_back(nested(&Parser::disjunction));
    }
    expect("]");
    return node;
  }

  Node call(std::string_view name) {
    const auto* function = std::ranges::find(functions, name, &Function::name);
    if (function == functions.end()) {
      throw InputError{"there is no function '{}'; {}", name, suggest(name, strings_of(functions, &Function::name))};
    }
    Node node = make(function->op);
    items(node, ")");
    if (node.operands.size() < function->fewest || node.operands.size() > function->most) {
      throw InputError{"{}() cannot take {}", name, counted(std::ssize(node.operands), "argument")};
    }
    return node;
  }

  // Calls `visit` on each operand, with a comprehension's variable in scope for all but its source list.
  template <class Visit>
  void visit_operands(Node& node, const Visit& visit) {
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const bool binds = node.op == Op::comprehension && i != 1;
      if (binds) binders_.push_back(&node);
      visit(node.operands[i]);
      if (binds) binders_.pop_back();
    }
  }

  [[nodiscard]] const Node* binder_of(const Node& name) const {
    const auto found = std::find_if(binders_.rbegin(), binders_.rend(),
                                    [&](const Node* binder) { return binder->constant == name.constant; });
    return found == binders_.rend() ? nullptr : *found;
  }

  void assign_free_slots(Node& node, std::vector<std::string>& names) {
    if (node.op == Op::name && binder_of(node) == nullptr) {
      node.slot = static_cast<std::size_t>(std::ranges::find(names, node.constant.string()) - names.begin());
      if (node.slot == names.size()) names.push_back(node.constant.string());
    }
    visit_operands(node, [&](Node& operand) { assign_free_slots(operand, names); });
  }

  void assign_variable_slots(Node& node, std::size_t& slots) {
    if (node.op == Op::comprehension) node.slot = slots++;
    if (const Node* binder = node.op == Op::name ? binder_of(node) : nullptr) node.slot = binder->slot;
    visit_operands(node, [&](Node& operand) { assign_variable_slots(operand, slots); });
  }

  std::string_view rest_;
  std::string_view token_;
  int depth_ = 0;
  int operators_ = 0;
  std::vector<const Node*> binders_;
};

}  // namespace

Tree parse(std::string_view text) {
  if (text.size() > longest_text) throw InputError{"it is longer than {} characters", longest_text};
  return Parser{text}.parse();
}

}  // namespace tunefarm::syntax
