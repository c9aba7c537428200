#include "answers/statements.hpp"

#include <cmath>
#include <map>
#include <set>

#include "answers/tokens.hpp"
#include "base/format.hpp"

namespace cubench {
namespace {

using Kind = Statement::Kind;

constexpr std::string_view kPassWords = " pass passed passing ";
constexpr std::string_view kCheckedWords =
    " correct correctly verified validated validates match matches matched agree agrees identical ";
constexpr std::string_view kFineWords =
    " ok okay success successful successfully succeeded valid good equal converged ";
constexpr std::string_view kFailureWords =
    " fail fails failed failing failure failures error errors mismatch mismatches mismatched miscompare "
    "miscompares "
    "discrepancy discrepancies incorrect wrong invalid bad corrupt corrupted differ differs diverged "
    "unexpected "
    "aborted fatal assertion ";
constexpr std::string_view kCheckWords = " verification verify validation validate correctness check ";
constexpr std::string_view kSubjectWords =
    " test tests checks checking verifying result results status output outputs answer solution ";

// One line, while its statements are read.
class LineReader {
 public:
  LineReader(std::string_view line, std::vector<Statement>& statements)
      : line_(line), tokens_(tokens_with_timings(line)), statements_(statements) {}

  void read() {
    const size_t known = statements_.size();
    for (int i = 0; i < std::ssize(tokens_); ++i) {
      const Token& token = tokens_[i];
      if (token.kind != Token::Kind::word || is_heading(i)) continue;
      if (token.is_among(" nan inf infinity ") && !token.is_timing)
        add(Kind::not_finite, token.lower.substr(0, 3));
      if (token.is_among(kPassWords) || token.is_among(kCheckedWords) || token.is_among(kFineWords))
        read_success(i);
      if (token.is_among(kFailureWords)) read_failure(i);
      if (const std::optional<int> value = value_after(i);
          value && at(*value).is_number() && token.is_among(" rmse mse mae "))
        add(Kind::error_size, token.lower, false, std::abs(at(*value).value));
    }
    if (statements_.size() == known) read_unknown_outcome();
  }

 private:
  [[nodiscard]] const Token& at(int i) const {
    static const Token none{Token::Kind::symbol, ""};
    return i >= 0 && i < std::ssize(tokens_) ? tokens_[i] : none;
  }

  void add(Kind kind, std::string gist, bool is_clear = false, double amount = 0) {
    statements_.push_back({kind, std::move(gist), is_clear, amount, line_});
  }

  [[nodiscard]] bool has_any(std::string_view words) const {
    return std::ranges::any_of(tokens_, [&](const Token& token) { return token.is_among(words); });
  }

  // PASS/FAIL
  [[nodiscard]] bool is_heading(int i) const {
    const auto joins = [&](int first) {
      return at(first).is_among(kPassWords) && at(first + 1).text == "/" &&
             at(first + 2).is_among(kFailureWords);
    };
    return joins(i) || joins(i - 2);
  }

  // The "t" is that of "doesn't".
  [[nodiscard]] bool is_negated(int i) const {
    return at(i - 1).is_among(" not no never without t ") || at(i - 2).is_among(" not ");
  }

  [[nodiscard]] bool is_count(int i) const { return at(i).is_integer() && !at(i).is_timing; }

  // The position of what follows "word:" or "word =".
  [[nodiscard]] std::optional<int> value_after(int i) const {
    if (at(i + 1).is_among(" count found detected ")) ++i;
    return at(i + 1).text == ":" || at(i + 1).text == "=" || at(i + 1).text == "?" ? std::optional(i + 2)
                                                                                   : std::nullopt;
  }

  // The 3 of "3 passed" and "3 tests failed", but not of "tile=3 PASSED" or "test 3 failed".
  [[nodiscard]] std::optional<int> count_before(int i) const {
    const bool is_shouted =
        at(i).text != at(i).lower && std::isupper(static_cast<unsigned char>(at(i).text.back())) != 0;
    for (int number = i - 1; number >= i - 3 && number >= 0; --number) {
      if (!is_count(number) && (at(number).kind == Token::Kind::word || at(number).text == "%")) continue;
      const Token& before = at(number - 1);
      const bool opens_clause = before.text.empty() || contains(",;([]|", before.text) ||
                                (before.text == ":" && !is_shouted) ||
                                before.is_among(" all with found detected passed total ");
      return is_count(number) && opens_clause ? std::optional(number) : std::nullopt;
    }
    return std::nullopt;
  }

  // "7/10" or "7 of 10" beside the word: "all", the two numbers, or "".
  [[nodiscard]] std::string share_beside(int i) const {
    for (int first = i - 5; first <= i + 2; ++first) {
      const int link = at(first + 1).lower == "out" ? first + 2 : first + 1;
      if (!is_count(first) || (at(link).text != "/" && at(link).lower != "of") || !is_count(link + 1))
        continue;
      return at(first).value == at(link + 1).value ? "all"
                                                   : formatted("{}/{}", at(first).text, at(link + 1).text);
    }
    return "";
  }

  void read_success(int i) {
    const Token& word = at(i);
    const std::optional<int> value = value_after(i);
    const bool is_pass = word.is_among(kPassWords);
    const bool ends_clause =
        at(i + 1).kind == Token::Kind::symbol || at(i + 1).is_among(" with within in for ");
    const bool has_subject = has_any(kCheckWords) || has_any(kSubjectWords);
    // As in "pass 2" and "a valid pointer".
    if (!ends_clause && !has_subject && (!is_pass || word.lower == "pass") && word.text != "PASS") return;

    const std::optional<int> count = value && is_count(*value) ? value : count_before(i);
    const std::string share = share_beside(i);
    const bool is_denied = value && at(*value).is_among(" false no ");
    const bool counts_none = count && at(*count).value == 0 && share.empty();
    if (is_negated(i) || is_denied || (counts_none && is_pass))
      return add(Kind::failure, "not " + word.lower, true);
    // How many "matches" or "correct" a program counts is a result, which rounding may move.
    if (count && !is_pass && share.empty() && at(*count).value > 1) return;
    const std::string amount = !share.empty() ? share : count ? std::string(at(*count).text) : "";
    const bool is_whole = !counts_none && (share.empty() || share == "all");
    add(Kind::success, word.lower + " " + amount, is_whole && (has_subject || !word.is_among(kFineWords)));
  }

  void read_failure(int i) {
    const Token& word = at(i);
    if (at(i - 1).is_among(" may might can could ")) return;
    const std::optional<int> value = value_after(i);
    const bool is_lone_error = word.lower == "error";
    for (int next = i + 1; is_lone_error && next <= i + 4 && !at(next).is_among(" at in "); ++next) {
      if (at(next).is_number()) return add(Kind::error_size, word.lower, false, std::abs(at(next).value));
      if (at(next).is_among(kFailureWords) ||
          (at(next).kind == Token::Kind::word && at(next - 1).text == ":"))
        break;
    }
    const std::optional<int> count = value && is_count(*value) ? value : count_before(i);
    if (is_negated(i) || (count && at(*count).value == 0) ||
        (value && at(*value).is_among(" false no none "))) {
      return add(Kind::success, "no " + word.lower, word.lower.ends_with('s'));
    }
    // "error checking is on" and "invalid input PASSED" do not say that anything went wrong.
    const bool is_clear =
        count || (!has_any(kPassWords) && (!is_lone_error || at(i + 1).kind == Token::Kind::symbol));
    add(Kind::failure, word.lower, is_clear);
  }

  // "Verification: ..." ends in the outcome, whatever its word is.
  void read_unknown_outcome() {
    int last = static_cast<int>(tokens_.size()) - 1;
    while (last > 0 && at(last).kind == Token::Kind::symbol) --last;
    int subject = last - 1;
    while (subject > 0 && at(subject).kind == Token::Kind::symbol) --subject;
    const bool is_word = at(last).kind == Token::Kind::word &&
                         at(last).text.find_first_of("0123456789_") == std::string_view::npos;
    const bool is_flag = at(last).text == "0" || at(last).text == "1";
    const bool is_outcome = at(subject).is_among(kCheckWords)
                                ? is_word || is_flag
                                : at(subject).is_among(" result status ") && is_word;
    if (is_outcome && subject < last - 1)
      add(Kind::success, formatted("{} {}", at(subject).lower, at(last).text));
  }

  std::string_view line_;
  std::vector<Token> tokens_;
  std::vector<Statement>& statements_;
};

std::vector<const Statement*> of_kind(const std::vector<Statement>& statements, Kind kind) {
  std::vector<const Statement*> found;
  for (const Statement& statement : statements) {
    if (statement.kind == kind) found.push_back(&statement);
  }
  return found;
}

// One of `some` whose gist they have more often than `others` do; null if there is none.
const Statement* one_too_many(const std::vector<const Statement*>& some,
                              const std::vector<const Statement*>& others) {
  std::map<std::string_view, std::ptrdiff_t> excess;
  std::set<std::string_view> lines;
  for (const Statement* statement : some) ++excess[statement->gist];
  for (const Statement* statement : others) {
    --excess[statement->gist];
    lines.insert(statement->line);
  }
  const Statement* found = nullptr;
  for (const Statement* statement : some) {
    if (excess[statement->gist] > 0 && (found == nullptr || lines.contains(found->line))) found = statement;
  }
  return found;
}

// An error that was next to nothing, and is now past what rounding explains.
const Statement* grown_error(const std::vector<const Statement*>& baseline,
                             const std::vector<const Statement*>& mine) {
  constexpr double kRounding = 0.01;
  constexpr double kGrowth = 1000;
  double largest = 0;
  for (const Statement* error : baseline) largest = std::max(largest, error->amount);
  const auto grown = std::ranges::find_if(
      mine, [&](const Statement* error) { return error->amount > std::max(kRounding, kGrowth * largest); });
  return grown != mine.end() ? *grown : nullptr;
}

std::string shown(const Statement& statement) {
  return shortened(trim(statement.line), 200);
}

}  // namespace

std::vector<Statement> statements_in(std::string_view output) {
  std::vector<Statement> statements;
  for (size_t start = 0, end = 0; start < output.size(); start = end + 1) {
    end = std::min(output.find('\n', start), output.size());
    const std::string_view line = output.substr(start, end - start);
    if (line.find_first_not_of("0123456789.,+-eE \t") != std::string_view::npos)
      LineReader(line, statements).read();
  }
  return statements;
}

bool vouch(const std::vector<Statement>& statements) {
  const auto says = [&](Kind kind) {
    return std::ranges::any_of(statements,
                               [&](const Statement& each) { return each.kind == kind && each.is_clear; });
  };
  return says(Kind::success) && !says(Kind::failure);
}

std::string why_worse(const std::vector<Statement>& baseline, const std::vector<Statement>& mine) {
  // A complaint that the baseline makes too may come more often without meaning more.
  std::set<std::string_view> usual;
  for (const Statement* failure : of_kind(baseline, Kind::failure)) usual.insert(failure->gist);
  for (const Statement* failure : of_kind(mine, Kind::failure)) {
    if (!usual.contains(failure->gist)) return "it printed: " + shown(*failure);
  }
  if (const Statement* gained =
          one_too_many(of_kind(mine, Kind::not_finite), of_kind(baseline, Kind::not_finite)))
    return "it printed a NaN or an infinity that the baseline does not: " + shown(*gained);
  if (const Statement* lost = one_too_many(of_kind(baseline, Kind::success), of_kind(mine, Kind::success)))
    return "it does not print what the baseline does: " + shown(*lost);
  // A program that passes itself knows best how large an error may be.
  const Statement* grown =
      vouch(mine) ? nullptr
                  : grown_error(of_kind(baseline, Kind::error_size), of_kind(mine, Kind::error_size));
  return grown != nullptr ? "its error is far above the baseline's: " + shown(*grown) : "";
}

}  // namespace cubench
