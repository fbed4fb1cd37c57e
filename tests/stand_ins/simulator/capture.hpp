#pragma once

// Stream capture, and the rules on what invalidates a capture.

#include "simulator/arguments.hpp"
#include "simulator/machine.hpp"

namespace standin {

[[noreturn]] void break_capture(Capture& capture, Code code, const char* broken_rule);

// Each of these invalidates the captures that it objects to.
void refuse_if_captured(const Stream& stream);
void refuse_if_captured(const Context& context);
void refuse_implicit_capture(const Stream& stream);
void refuse_if_any_captured();

// For what CUDA calls a potentially unsafe call, which the thread's capture mode may forbid.
void refuse_unsafe_call();

void capture_work(Stream& stream, Work work);
void join_capture(const std::shared_ptr<Stream>& stream, const Event& event);
std::shared_ptr<Capture> close_capture(const Stream& origin);

void begin_capture(void* stream, int mode);
void end_capture(void* stream, Out<void*> graph);
void capture_status(void* stream, Out<int> status);
void capture_info(void* stream, Out<int> status, Out<std::uint64_t> id, Out<void*> graph,
                  Out<void*> dependencies, Out<std::size_t> dependency_count);
void exchange_capture_mode(void* mode);

}  // namespace standin
