// RapidCheck takes its seed from RC_PARAMS, which CMake sets.
#include <rapidcheck.h>

#include "../fuzz/parsers.hpp"
#include "analyze/diffs.hpp"
#include "support.hpp"

namespace cubench {
namespace {

std::string any_text() {
  return valid_utf8(replace_all(*rc::gen::arbitrary<std::string>(), std::string(1, '\0'), ""));
}

size_t below(size_t limit) {
  return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, limit));
}

TEST(Property, EveryParserTakesOrRefusesADamagedSample) {
  for (const Parser& parser : parsers()) {
    const std::string sample = sample_of(parser);
    ASSERT_TRUE(feed(parser, sample)) << parser.sample;
    EXPECT_TRUE(rc::check([&] {
      std::string text = sample;
      for (size_t edits = below(4) + 1; edits > 0; --edits) {
        const std::string piece = sample.substr(below(sample.size()), below(20));
        text.replace(below(text.size() + 1), below(30),
                     below(2) == 0 ? piece : *rc::gen::arbitrary<std::string>());
      }
      feed(parser, below(4) == 0 ? text.substr(0, below(text.size() + 1)) : text);
    })) << parser.sample;
  }
}

TEST(Property, QuotedWordsSplitBack) {
  EXPECT_TRUE(rc::check([](const Strings& words) { RC_ASSERT(split_words(quote_words(words)) == words); }));
}

TEST(Property, AGlobMatchesWhatItWasMadeFrom) {
  EXPECT_TRUE(rc::check([](const std::string& a, const std::string& b, const std::string& c) {
    RC_ASSERT(glob_matches(a + "*" + c, a + b + c));
    RC_ASSERT(!glob_matches(std::string(b.size() + 1, '?'), b));
  }));
}

TEST(Property, CutTextStaysValid) {
  EXPECT_TRUE(rc::check([] {
    const size_t limit = below(40) + 3;
    const std::string cut = shortened(any_text(), limit);
    RC_ASSERT(cut.size() <= limit && valid_utf8(cut) == cut);
  }));
}

TEST(Property, ADiffHasTheFewestEdits) {
  EXPECT_TRUE(rc::check([] {
    std::array<Listing, 2> sides{Listing(below(200)), Listing(below(200))};
    for (Listing& side : sides) {
      for (CodeLine& line : side) line.text = std::to_string(below(5));
    }
    std::vector<size_t> common(sides[1].size() + 1);
    for (const CodeLine& line : sides[0]) {
      const std::vector<size_t> above = common;
      for (size_t j = 1; j < common.size(); ++j)
        common[j] = line.text == sides[1][j - 1].text ? above[j - 1] + 1 : std::max(above[j], common[j - 1]);
    }
    const Strings lines = split(unified_diff(sides[0], sides[1], SIZE_MAX), '\n');
    const auto marked = [&](char mark) {
      return static_cast<size_t>(
          std::ranges::count(lines, mark, [](const std::string& line) { return line[0]; }));
    };
    RC_ASSERT(marked('-') == sides[0].size() - common.back() &&
              marked('+') == sides[1].size() - common.back());
  }));
}

TEST(Property, StoredValuesComeBack) {
  EXPECT_TRUE(rc::check([](double number, std::uint64_t big, int small, bool flag) {
    RC_PRE(std::isfinite(number));
    Plan plan;
    plan.settings = {
        number,      flag ? std::optional(Seconds(number)) : std::nullopt,  big,        {any_text()},
        flag,        flag ? MethodChoice::replay : MethodChoice::automatic, any_text(), {any_text()},
        {any_text()}};
    plan.variants.emplace_back().spec.env = {{any_text(), any_text()}};
    plan.benchmarks.emplace_back().fail = flag ? std::optional(any_text()) : std::nullopt;
    plan.benchmarks[0].gpu = flag;
    RC_ASSERT(parse_json<Plan>(as_json(plan, flag), "") == plan);

    std::vector<Build> builds(1);
    Compile& compile = builds[0].compiles.emplace_back();
    compile.samples = {{Seconds(number), {}, number, {{any_text(), Seconds(number)}}}};
    compile.kernels.emplace_back().sass = {{any_text(), small}};
    RC_ASSERT(parse_json<std::vector<Build>>(as_json(builds), "") == builds);

    TrialLine line{std::nullopt, Trial{}};
    line.trial->gpu.throttle_reasons = big;
    line.trial->results.emplace_back().message = any_text();
    line.trial->results[0].status = static_cast<Status>(big % 4);
    RC_ASSERT(!contains(as_json(line), "\n") && parse_json<TrialLine>(as_json(line), "") == line);
  }));
}

}  // namespace
}  // namespace cubench
