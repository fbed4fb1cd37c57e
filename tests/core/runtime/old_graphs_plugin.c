/* The CPU plugin at PLUGPU_OLDGRAPHS_WRAPS, with only the entries and the graphs of ABI 1.0, whose
 * headers this is built with. */
#include <dlfcn.h>
#include <plugpu/abi/ext/graph.h>
#include <plugpu/abi/plugin.h>
#include <stddef.h>
#include <string.h>

typedef plugpu_status (*entry_function)(const plugpu_host*, const plugpu_plugin**, plugpu_error*);

static const plugpu_plugin* wrapped;
static plugpu_plugin base;
static plugpu_ext_graph graphs;

static const void* extension(plugpu_instance* self, const char* name) {
  return strcmp(name, PLUGPU_EXT_GRAPH) == 0 ? &graphs : wrapped->extension(self, name);
}

__attribute__((visibility("default"))) plugpu_status plugpu_plugin_entry(
    const plugpu_host* host, const plugpu_plugin** table, plugpu_error* error) {
  const char* path = host->setting("oldgraphs_wraps");
  void* library = path != NULL ? dlopen(path, RTLD_NOW) : NULL;
  void* symbol = library != NULL ? dlsym(library, "plugpu_plugin_entry") : NULL;
  entry_function entry = NULL;
  memcpy(&entry, &symbol, sizeof entry);
  if (entry == NULL || entry(host, &wrapped, error) != PLUGPU_OK) {
    return PLUGPU_INIT_FAILED;
  }
  graphs = *(const plugpu_ext_graph*)wrapped->extension(wrapped->instance, PLUGPU_EXT_GRAPH);
  graphs.struct_size = sizeof graphs;
  base = *wrapped;
  base.struct_size = sizeof base;
  base.abi_minor = PLUGPU_ABI_MINOR;
  base.flags &= ~(uint64_t)PLUGPU_PLUGIN_SURVIVES_FORK; /* It drops captures as 1.1 does. */
  base.name = "oldgraphs";
  base.extension = extension;
  *table = &base;
  return PLUGPU_OK;
}
