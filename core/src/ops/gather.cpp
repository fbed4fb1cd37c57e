#include "ops/gather.hpp"

#include <plugpu/sdk/line_directive.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/failure.hpp"
#include "base/text.hpp"
#include "ops/include_lines.hpp"
#include "ops/prelude.hpp"
#include "platform/file_system.hpp"
#include "platform/files.hpp"

namespace plugpu::core {
namespace {

using SourcePath = std::filesystem::path;

// Without a byte-order mark, and with LF at the end of each line.
std::string clean_text(std::string_view text, std::string_view name) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
      text.find('\0') != std::string_view::npos) {
    fail(PLUGPU_COMPILE_FAILED, "{} is UTF-16, or is not text. Save it as UTF-8.", printable(name));
  }
  text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  std::string clean;
  for (auto end = text.find('\r'); end != std::string_view::npos; end = text.find('\r')) {
    clean.append(text.substr(0, end)).push_back('\n');
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  return clean.append(text);
}

bool is_in_prelude(std::string_view name) {
  return std::ranges::any_of(prelude_headers(), [name](const plugpu_source_header& header) {
    return name == header.name;
  });
}

// A compiler may write its supplied headers into a folder, under these names.
void check_header_name(const std::string& name) {
  const SourcePath path(name);
  if (path.is_absolute() || !path.has_filename() || path.lexically_normal().native() != name ||
      *path.begin() == ".." || name == "." || name.find_first_of("\"<>\\\n") != std::string::npos) {
    fail(PLUGPU_INVALID_ARGUMENT,
         "a header is named {}. Give it a plain relative path, such as \"ops/sum.cuh\".",
         quoted_text(name));
  }
  if (is_in_prelude(name)) {
    fail(PLUGPU_INVALID_ARGUMENT, "the header {} is plugpu's own, and cannot be replaced", name);
  }
}

// {"-I", "x"}, "-I x" and "--include-path=x" all become "-Ix", and so for -D and -U.
std::vector<std::string> plain_options(const std::vector<std::string>& options) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> spellings{
      {{"-I", "--include-path="}, {"-D", "--define-macro="}, {"-U", "--undefine-macro="}}};
  std::vector<std::string> plain;
  for (auto next = options.begin(); next != options.end();) {
    std::string option = *next++;
    for (const auto& [brief, full] : spellings) {
      if (option == brief && next != options.end()) {
        option += *next++;
      } else if (option.starts_with(brief) || option.starts_with(full)) {
        std::string_view value = option;
        value.remove_prefix(option.starts_with(full) ? full.size() : brief.size());
        value.remove_prefix(value.starts_with('=') ? 1 : 0);
        option = fmt::format("{}{}", brief, trimmed(value));
      }
    }
    plain.push_back(std::move(option));
  }
  return plain;
}

// An option that makes the compiler read files which no -I leads to.
struct PathOption {
  enum class Names { file, folder, more_options };

  std::string_view start;
  Names names;
};

constexpr auto path_options = std::to_array<PathOption>({
    {"-include", PathOption::Names::file},
    {"--include", PathOption::Names::file},
    {"-pre-include", PathOption::Names::file},
    {"--pre-include", PathOption::Names::file},
    {"-imacros", PathOption::Names::file},
    {"-isystem", PathOption::Names::folder},
    {"-iquote", PathOption::Names::folder},
    {"-idirafter", PathOption::Names::folder},
    {"@", PathOption::Names::more_options},
});

// The C++ compiler and hiprtc search these after the folders of -I.
std::vector<std::string_view> folders_in_variable(const char* variable) {
  const std::string_view list = or_empty(secure_getenv(variable));
  std::vector<std::string_view> folders;
  for (std::size_t start = 0; !list.empty() && start <= list.size();) {
    const std::string_view folder = list.substr(start, list.find(':', start) - start);
    folders.push_back(folder.empty() ? "." : folder);
    start += folder.size() + 1;
  }
  return folders;
}

class Gatherer {
 public:
  enum class Files { gather, leave };

  Gatherer(const KernelSource& given, Files files) : given_(given), files_(files) {}

  Gathered run() && {
    KernelSource& source = result_.source;
    source.name = given_.name;
    source.kernels = given_.kernels;
    for (std::string& option : plain_options(given_.options)) {
      if (option.starts_with("-I") && files_ == Files::gather) {
        folders_.emplace_back(option.substr(2));
      } else {
        source.options.push_back(std::move(option));
      }
    }
    if (files_ == Files::gather) {
      follow_path_options(source.options);
    }
    source.text = redirected(clean_text(given_.text, given_.name), {.path = given_.name});
    for (const auto& [name, text] : given_.headers) {
      check_header_name(name);
      source.headers[name] = redirected(clean_text(text, name), {.header = name});
    }
    // Each file may add more.
    for (std::size_t index = 0; index < result_.files.size(); ++index) {
      const std::string path = result_.files[index];
      source.headers[header_name_of(index)] =
          sdk::detail::line_directive(path) +
          redirected(clean_text(read(path), path), {.path = path});
    }
    if (files_ == Files::leave) {
      const SourcePath folder = SourcePath(given_.name).parent_path();
      source.options.push_back("-I" + (folder.empty() ? "." : folder.native()));
    }
    return std::move(result_);
  }

 private:
  // A text that includes others: a supplied header, or else one with a place on disk.
  struct Includer {
    SourcePath header = {};
    SourcePath path = {};
  };

  // What they name is left to the compiler, but belongs in the list of files.
  void follow_path_options(const std::vector<std::string>& options) {
    std::vector<std::string> included;
    for (auto next = options.begin(); next != options.end();) {
      const std::string& option = *next++;
      const auto* known = std::ranges::find_if(
          path_options, [&](const PathOption& it) { return option.starts_with(it.start); });
      if (known == path_options.end()) {
        continue;
      }
      result_.why_incomplete = "the option " + quoted_text(option) + " names other files";
      std::string_view path = std::string_view(option).substr(known->start.size());
      path = trimmed(path.substr(path.starts_with('=') ? 1 : 0));
      if (path.empty() && next != options.end()) {
        path = *next++;
      }
      if (known->names == PathOption::Names::folder) {
        folders_.emplace_back(path);
      } else if (known->names == PathOption::Names::file) {
        included.emplace_back(path);
      }
    }
    for (const std::string& name : included) {
      if (!add_file(name)) {
        search_folders(name);
      }
    }
  }

  static std::string read(const std::string& path) {
    const File file(path, File::Access::read);
    const auto status = file.status();
    std::string text(status ? status->size : 0, '\0');
    if (!status || !file.read_at(0, text.data(), text.size())) {
      fail(PLUGPU_COMPILE_FAILED, "cannot read {}: {}", printable(path), errno_text(errno));
    }
    return text;
  }

  static std::string header_name_of(std::size_t file) {
    return fmt::format("plugpu/file-{}.h", file);
  }

  std::string redirected(std::string_view text, const Includer& includer) {
    const IncludeLines found = find_include_lines(text);
    if (!found.are_all) {
      result_.why_incomplete = printable((includer.header / includer.path).native()) +
                               " has an #include of a macro, an #include_next or a __has_include";
    }
    std::string result;
    for (const IncludeLine& line : found.lines) {
      if (const auto header = resolve(line, includer)) {
        const auto start = static_cast<std::size_t>(line.operand.data() - text.data());
        result.append(text.substr(0, start)).append('<' + *header + '>');
        text.remove_prefix(start + line.operand.size());
      }
    }
    return result.append(text);
  }

  // None for a header of the compiler's own, and for one that is missing.
  std::optional<std::string> resolve(const IncludeLine& line, const Includer& includer) {
    const SourcePath name(line.name());
    const SourcePath folder = line.is_quoted() ? includer.header.parent_path() : SourcePath();
    for (const SourcePath& candidate : {folder / name, name}) {
      std::string header = candidate.lexically_normal().native();
      if (given_.headers.contains(header) || is_in_prelude(header)) {
        return header;
      }
    }
    if (files_ == Files::leave) {
      return std::nullopt;
    }
    std::optional<std::string> found;
    if (name.is_absolute() || (line.is_quoted() && !includer.path.empty())) {
      found = add_file(includer.path.parent_path() / name);
    }
    return found ? found : search_folders(name);
  }

  std::optional<std::string> search_folders(const SourcePath& name) {
    for (const SourcePath& folder : folders_) {
      if (auto found = add_file(folder / name)) {
        return found;
      }
    }
    // These often hold a toolkit, whose headers must not take the place of a compiler's own.
    for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
      for (const std::string_view folder : folders_in_variable(variable)) {
        if (auto found = add_file(folder / name)) {
          result_.why_incomplete = fmt::format("{} is found through {} and not through -I",
                                               printable(name.native()), variable);
          return found;
        }
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> add_file(const SourcePath& path) {
    const auto status = file_status(path.native());
    if (!status || status->kind != FileStatus::Kind::regular) {
      return std::nullopt;
    }
    const auto [known, is_new] = numbers_.try_emplace(real_path(path.native()), numbers_.size());
    if (is_new) {
      result_.files.push_back(path.native());
    }
    return header_name_of(known->second);
  }

  const KernelSource& given_;
  Files files_;
  std::vector<SourcePath> folders_;
  std::map<std::string, std::size_t> numbers_;  // Positions in `result_.files`, by real path.
  Gathered result_;
};

}  // namespace

Gathered gather(const KernelSource& given) {
  Gathered gathered = Gatherer(given, Gatherer::Files::gather).run();
  if (!gathered.why_incomplete.empty()) {
    gathered.source = Gatherer(given, Gatherer::Files::leave).run().source;
  }
  return gathered;
}

bool includes_a_file(std::string_view option) {
  return std::ranges::any_of(path_options, [option](const PathOption& it) {
    return it.names == PathOption::Names::file && option.starts_with(it.start);
  });
}

}  // namespace plugpu::core
