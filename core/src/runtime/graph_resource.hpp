#pragma once

#include <map>
#include <memory>

#include "runtime/outcome.hpp"
#include "runtime/stream.hpp"

namespace plugpu::core {

// Something that must live as long as a graph that uses it.
class GraphResource {
 public:
  virtual ~GraphResource() = default;

  // Called before the graph's first launch on each stream.
  virtual void launched_on(Stream& /*stream*/) {}

  // Of the values that a launch may read from it.
  virtual Outcome contents() { return {}; }

  // Called when a capture of ours has ended, whether or not it gave a graph.
  virtual void capture_ended() noexcept {}
};

using GraphResources = std::map<const void*, std::shared_ptr<GraphResource>>;

}  // namespace plugpu::core
