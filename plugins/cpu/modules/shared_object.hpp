#pragma once

#include <string_view>

namespace plugpu::cpu {

// A shared object that is loaded from memory. Each has its own variables, even if another one was
// loaded from the same bytes.
class SharedObject {
 public:
  enum class Debugging { no, yes };

  SharedObject(std::string_view bytes, Debugging debugging);
  ~SharedObject();
  SharedObject(const SharedObject&) = delete;
  SharedObject& operator=(const SharedObject&) = delete;

  // Null if there is none.
  [[nodiscard]] void* find(const char* symbol) const noexcept;
  [[nodiscard]] void* handle() const noexcept { return handle_; }

 private:
  class Descriptor {
   public:
    Descriptor(int number, const char* operation);
    ~Descriptor() { close(); }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    [[nodiscard]] int number() const noexcept { return number_; }
    void close() noexcept;

   private:
    int number_;
  };

  Descriptor file_;
  Descriptor folder_;
  void* handle_ = nullptr;
};

}  // namespace plugpu::cpu
