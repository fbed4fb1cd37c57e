#pragma once

// CUDA's contexts: a primary one for each device, any that the host makes, and a thread's stack.

#include <cuda.h>

#include "simulator/arguments.hpp"

namespace standin::cuda {

void primary_retain(Out<void*> context, int device);
void primary_state(int device, Out<unsigned> flags, Out<int> active);
void context_create(Out<void*> context, unsigned flags, int device);
void context_push(CUcontext context);
void context_pop(Out<void*> context);
void context_get(Out<void*> context);
void context_set(CUcontext context);
void context_device(Out<int> device);
void context_enable_peer(CUcontext peer, unsigned flags);
void stream_context(void* stream, Out<void*> context);
void copy_between_contexts(Address destination, CUcontext destination_context, Address source,
                           CUcontext source_context, std::size_t size, void* stream);

}  // namespace standin::cuda
