#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "simulator/code.hpp"

namespace standin {

// A handle that was never given before, and is not the address of anything.
void* fresh_handle();

// The live objects of one kind. A stale or foreign handle is refused where a real driver crashes.
template <class Object>
class Handles {
 public:
  void* add(std::shared_ptr<Object> object) {
    return objects_.emplace(fresh_handle(), std::move(object)).first->first;
  }

  [[nodiscard]] bool has(void* handle) const { return objects_.contains(handle); }

  [[nodiscard]] const std::shared_ptr<Object>& at(void* handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), Code::invalid_handle, "the handle is not a live one");
    return found->second;
  }

  std::shared_ptr<Object> take(void* handle) {
    std::shared_ptr<Object> object = at(handle);
    objects_.erase(handle);
    return object;
  }

  [[nodiscard]] auto begin() const { return objects_.begin(); }
  [[nodiscard]] auto end() const { return objects_.end(); }

 private:
  std::map<void*, std::shared_ptr<Object>> objects_;
};

}  // namespace standin
