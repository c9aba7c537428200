#include "measure/journal.hpp"

#include "inspect/kernel_name.hpp"
#include "measure/trace.hpp"

namespace cubench {
namespace {

class Fields {
 public:
  explicit Fields(const std::string& line) : fields_(split_fields(line, '\t')) {}

  [[nodiscard]] bool is(std::string_view kind, size_t count) const {
    return fields_[0] == kind && fields_.size() == count + 1;
  }
  const std::string& text() { return fields_[++last_]; }
  double number() { return to_number(text()).value_or(0); }
  int whole() { return static_cast<int>(std::clamp(number(), -1.0, 1e9)); }
  template <class Enum>
  Enum choice() {
    return static_cast<Enum>(std::clamp<int>(whole(), 0, names_of(Enum{}).size() - 1));
  }

 private:
  Strings fields_;
  size_t last_ = 0;
};

ReplayRound round_in(Fields& fields) {
  ReplayRound round{Seconds(fields.number()), {}};
  const Strings words = split(fields.text(), ' ');
  for (size_t i = 0; i + 2 <= words.size(); i += 2) {
    const double time = to_number(words[i + 1]).value_or(0);
    if (time > 0) round.times[Fields("\t" + words[i]).whole()] = time;
  }
  return round;
}

OutputCheck check_in(Fields& fields) {
  OutputCheck check{
      .agreement = fields.choice<Agreement>(), .flaw = fields.choice<Flaw>(), .launches = fields.whole()};
  check.changed_memory = fields.whole() != 0;
  check.largest_error = fields.number();
  const double differing = fields.number();
  check.differing_share = differing / std::max(fields.number(), 1.0);
  check.element = fields.choice<Element>();
  check.is_guess = fields.whole() != 0;
  check.argument = fields.whole();
  check.variable = readable_name(fields.text());
  const std::vector<std::uint64_t> numbers = whole_numbers(fields.text());
  for (size_t i = 0; i + 3 <= numbers.size(); i += 3)
    check.first_values.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
  return check;
}

}  // namespace

Journal parse_journal(std::string_view text) {
  Journal journal;
  for (const std::string& line : split(valid_utf8(text.substr(0, text.rfind('\n') + 1)), '\n')) {
    Fields fields(line);
    if (fields.is("pause", 1)) {
      journal.pause += Seconds(std::max(fields.number(), 0.0));
    } else if (fields.is("abort", 3)) {
      journal.abort = {static_cast<size_t>(fields.whole()), fields.whole(), fields.choice<Obstacle>()};
    } else if (fields.is("round", 3)) {
      KernelJournal& kernel = journal.kernels[fields.whole()];
      kernel.rounds.push_back(round_in(fields));
    } else if (fields.is("output", 14)) {
      KernelJournal& kernel = journal.kernels[fields.whole()];
      OutputCheck& check = kernel.outputs[fields.whole()];
      check.add(check_in(fields));
    } else if (fields.is("obstacle", 3)) {
      KernelJournal& kernel = journal.kernels[fields.whole()];
      Obstacle& obstacle = kernel.obstacles[fields.whole()];
      obstacle = fields.choice<Obstacle>();
    } else if (fields.is("setback", 2)) {
      KernelJournal& kernel = journal.kernels[fields.whole()];
      kernel.setback = fields.choice<Obstacle>();
    }
  }
  return journal;
}

Journal read_journal(const Path& folder) {
  std::string text;
  for (const Path& file : list_folder(folder)) text += file.extension() == ".journal" ? read_file(file) : "";
  return parse_journal(text);
}

}  // namespace cubench
