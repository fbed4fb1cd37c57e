#pragma once

// Graphs and their executable forms.

#include "simulator/arguments.hpp"
#include "simulator/machine.hpp"

namespace standin {

void graph_nodes(void* graph, void* nodes, std::size_t* count);  // Only counts them.
void graph_edges(void* graph, void* from, void* to, std::size_t* count);

void graph_instantiate(Out<void*> executable, void* graph, unsigned long long flags);
void executable_update(void* executable, void* graph, void* details);
void graph_launch(void* executable, void* stream);
void graph_destroy(void* graph);
void executable_destroy(void* executable);

// Only the reference that creation gives is simulated: a graph may take it over or add its own.
void user_object_create(Out<void*> object, void* user, void (*destroy)(void*), unsigned references,
                        unsigned flags);
void user_object_release(void* object, unsigned references);
void graph_retain_user_object(void* graph, void* object, unsigned references, unsigned flags);

}  // namespace standin
