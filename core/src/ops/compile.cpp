#include "ops/compile.hpp"

#include <plugpu/detail/text.hpp>

#include <algorithm>
#include <cstring>
#include <exception>

#include "base/sized.hpp"
#include "base/text.hpp"
#include "diagnostics/log.hpp"
#include "loader/registry.hpp"
#include "ops/late_macros.hpp"
#include "ops/prelude.hpp"
#include "platform/kernel_cache.hpp"
#include "platform/no_cancellation.hpp"
#include "platform/settings.hpp"

namespace plugpu::core {
namespace {

// NVRTC calls the mark an unrecognized token, and it cannot be seen in the message. It gets one
// only in a file that it reads itself: see Note [Gathering].
const char* hint_for(std::string_view compiler_log) {
  return compiler_log.find(byte_order_mark) == std::string_view::npos
             ? ""
             : "\nA line above has a byte-order mark. Save its file as UTF-8 without one.";
}

// One call of a compiler: the record that a plugin takes, and what comes back through it.
class Compilation {
 public:
  Compilation(const KernelSource& source, std::span<const plugpu_source_header> prelude)
      : source_(source),
        text_(source.text),
        options_(source.options),
        headers_(prelude.begin(), prelude.end()) {
    if (!prelude.empty()) {
      define_macros_late();
    }
    for (const auto& [name, text] : source.headers) {
      headers_.push_back({name.c_str(), text.c_str()});
    }
  }

  // `call` hands the record to the plugin. A failure's message gains the compiler's log.
  template <typename Call>
  Compiled run(Call call) && {
    const std::vector<const char*> options = plugpu::detail::c_texts(options_);
    const std::vector<const char*> kernels = plugpu::detail::c_texts(source_.kernels);
    auto arguments = make_record<plugpu_compile_arguments>();
    arguments.source = text_.c_str();
    arguments.name = source_.name.c_str();
    arguments.options = options.data();
    arguments.option_count = static_cast<std::uint32_t>(options.size());
    arguments.headers = headers_.data();
    arguments.header_count = static_cast<std::uint32_t>(headers_.size());
    arguments.kernels = kernels.data();
    arguments.kernel_count = static_cast<std::uint32_t>(kernels.size());
    arguments.user = this;
    arguments.log = receive<&Compilation::add_log>;
    arguments.symbol = receive<&Compilation::add_symbol>;
    arguments.code = receive<&Compilation::set_code>;
    try {
      call(&arguments, result_);
    } catch (const Failure& failure) {
      if (result_.log.empty()) {
        throw;
      }
      throw Failure(failure.status(),
                    fmt::format("{}\n{}{}", failure.what(), result_.log, hint_for(result_.log)),
                    failure.vendor_code());
    }
    // A module that is loaded must reach its owner, and lacks at most a name or a log.
    if (failure_ != nullptr && result_.module == nullptr) {
      std::rethrow_exception(failure_);
    }
    result_.symbols = encode_symbols(symbols_);
    return std::move(result_);
  }

 private:
  // See Note [Late macros].
  void define_macros_late() {
    const LateMacros macros(source_);
    text_.insert(0, macros.definitions);
    options_ = macros.other_options;
    plugpu_source_header& first = *std::ranges::find(
        headers_, std::string_view("plugpu/kernel.cuh"), &plugpu_source_header::name);
    prelude_text_ = macros.hidden_from(first.text);
    first.text = prelude_text_.c_str();
  }

  template <auto Member, typename... Values>
  static void receive(void* user, Values... values) noexcept {
    auto& self = *static_cast<Compilation*>(user);
    try {
      (self.*Member)(values...);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
  }

  void add_log(const char* text) { result_.log += or_empty(text); }
  void add_symbol(std::uint32_t index, const char* symbol) {
    symbols_[source_.kernels.at(index)] = or_empty(symbol);
  }
  void set_code(const void* image, std::uint64_t size) {
    result_.code.assign(static_cast<const char*>(image), size);
  }

  const KernelSource& source_;
  std::string text_;
  std::vector<std::string> options_;
  std::string prelude_text_;
  std::vector<plugpu_source_header> headers_;
  ListedSymbols symbols_;
  Compiled result_;
  std::exception_ptr failure_;
};

Compiled compile_and_load(const Device& device, const KernelSource& source) {
  const auto entry = device.backend->ext.module.compile;
  if (entry == nullptr) {
    fail(PLUGPU_UNSUPPORTED, "{} has no compiler. Load a binary instead.", device.id.c_str());
  }
  const auto prelude = compiles_language(device, "cuda") ? prelude_headers()
                                                         : std::span<const plugpu_source_header>();
  return Compilation(source, prelude).run([&](const auto* arguments, Compiled& result) {
    call_on(device, "module_compile", entry, arguments, &result.module);
    check_made(device, "module_compile", result.module);
  });
}

std::string cache_key(const Backend& backend, const char* target, const KernelSource& source) {
  auto compiler = make_record<plugpu_compiler_info>();
  call(backend, "compiler_identify", backend.ext.compiler.identify, target, &compiler);
  const std::string_view identity(compiler.identity,
                                  strnlen(compiler.identity, sizeof compiler.identity));
  return fmt::format("{} {} {}\n{:x} {}", backend.name, target, identity, prelude_checksum(),
                     encode_source(source));
}

Compiled compile_with_cache(const Backend& backend, const char* target,
                            const KernelSource& source) {
  const std::string key = cache_key(backend, target, source);
  const char* folder = setting("cache_dir");
  const KernelCache cache(KernelCache::folder_for(
      folder != nullptr ? std::optional<std::string_view>(folder) : std::nullopt));
  if (const auto entry = cache.find(key)) {
    log(PLUGPU_LOG_DEBUG, "{} came from the kernel cache", printable(source.name));
    const BundleImage image = decode_bundle(*entry).images.at(0);
    return {.code = std::string(image.code), .symbols = std::string(image.symbols), .log = {}};
  }
  Compiled compiled = compile_for_target(backend, target, source);
  cache.store(key,
              encode_bundle({.images = {{target, compiled.code, compiled.symbols}}, .source = {}}));
  return compiled;
}

}  // namespace

Compiled compile_for_target(const Backend& backend, const std::string& target,
                            const KernelSource& source) {
  Compiled compiled =
      Compilation(source, prelude_headers()).run([&](const auto* arguments, Compiled& /*result*/) {
        call(backend, "compiler_build", backend.ext.compiler.build, target.c_str(), arguments);
      });
  if (compiled.code.empty()) {
    fail(PLUGPU_VENDOR_ERROR, "the {} plugin gave no code for {}, which is a bug in the plugin",
         backend.name, target);
  }
  return compiled;
}

Compiled compile_for_device(const Device& device, const Gathered& gathered) {
  const NoCancellation uninterrupted;
  const Backend& backend = *device.backend;
  const char* target = device_info(device).target;
  if (backend.ext.compiler.build == nullptr || *target == '\0') {
    return compile_and_load(device, gathered.source);
  }
  if (gathered.why_incomplete.empty()) {
    return compile_with_cache(backend, target, gathered.source);
  }
  log(PLUGPU_LOG_INFO, "{} is not cached, as {}", printable(gathered.source.name),
      gathered.why_incomplete);
  return compile_for_target(backend, target, gathered.source);
}

bool compiles_language(const Device& device, std::string_view language) {
  const std::vector<std::string_view> known = split_list(device_info(device).languages, ' ');
  return std::ranges::find(known, language) != known.end();
}

}  // namespace plugpu::core
