/* The CPU plugin under another name, with the bad habit that UNRULY_HABIT names. */
#define _POSIX_C_SOURCE 200809L

#include <dlfcn.h>
#include <plugpu/abi/ext/host_function.h>
#include <plugpu/abi/plugin.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Clears the screen, once by ESC and once by the C1 control for it, and is not UTF-8. */
#define HOSTILE_TEXT    \
  "evil\x1b[2J\xc2\x9b" \
  "2J\xff\"\\\r\nnot ok"

static const plugpu_plugin* cpu;
static plugpu_plugin unruly;

static int has_habit(const char* habit) {
  const char* chosen = getenv("UNRULY_HABIT");
  return chosen != NULL && strcmp(chosen, habit) == 0;
}

static plugpu_status refuse(plugpu_error* error, plugpu_status status) {
  snprintf(error->message, sizeof error->message, "%s", HOSTILE_TEXT);
  return status;
}

/* SIGKILL, since a sanitizer would turn any other signal into a report and an exit. */
static void crash(void) {
  raise(SIGKILL);
}

/* Leaves the numbers of this process and of a child, which has left its group, in a file. */
static void hang_with_a_runaway(void) {
  const pid_t runaway = fork();
  if (runaway == 0) {
    setsid();
  } else {
    FILE* file = fopen("processes", "w");
    fprintf(file, "%ld %ld\n", (long)getpid(), (long)runaway);
    fclose(file);
  }
  for (;;) {
    pause();
  }
}

static plugpu_status start(plugpu_instance* self, int32_t* count, plugpu_error* error) {
  if (has_habit("crash_at_start")) {
    crash();
  }
  if (has_habit("chatter")) {
    puts("chatter");
    fflush(stdout);
  }
  return has_habit("no_driver") ? refuse(error, PLUGPU_NO_DRIVER) : cpu->start(self, count, error);
}

static plugpu_status device_info(plugpu_instance* self, int32_t device, plugpu_device_info* info,
                                 plugpu_error* error) {
  if (has_habit("first_device_fails") && device == 0) {
    return refuse(error, PLUGPU_VENDOR_ERROR);
  }
  const plugpu_status status = cpu->device_info(self, device, info, error);
  snprintf(info->name, sizeof info->name, "%s", HOSTILE_TEXT);
  return status;
}

static plugpu_status memory_info(plugpu_instance* self, int32_t device, uint32_t flags,
                                 plugpu_memory_info* info, plugpu_error* error) {
  const plugpu_status status = cpu->memory_info(self, device, flags, info, error);
  if ((flags & PLUGPU_MEMORY_INFO_PASSIVE) != 0) {
    info->free = PLUGPU_UNKNOWN_SIZE;
  }
  return status;
}

static plugpu_status stream_create(plugpu_instance* self, int32_t device, int32_t priority,
                                   plugpu_native_stream* stream, plugpu_error* error) {
  if (has_habit("crash")) {
    fputs("last words " HOSTILE_TEXT, stderr);
    crash();
  }
  if (has_habit("crash_at_exit")) {
    atexit(crash);
  }
  if (has_habit("exit")) {
    exit(EXIT_SUCCESS);
  }
  if (has_habit("hang")) {
    hang_with_a_runaway();
  }
  while (has_habit("flood")) {
    puts("flood");
  }
  return cpu->stream_create(self, device, priority, stream, error);
}

static plugpu_status event_record(plugpu_instance* self, int32_t device, plugpu_native_event event,
                                  plugpu_native_stream stream, plugpu_error* error) {
  return has_habit("no_events") ? refuse(error, PLUGPU_VENDOR_ERROR)
                                : cpu->event_record(self, device, event, stream, error);
}

static plugpu_status stream_wait(plugpu_instance* self, int32_t device, plugpu_native_stream stream,
                                 plugpu_native_event event, plugpu_error* error) {
  return has_habit("bare_and_impatient") ? PLUGPU_OK
                                         : cpu->stream_wait(self, device, stream, event, error);
}

static plugpu_status call_at_once(plugpu_instance* self, int32_t device,
                                  plugpu_native_stream stream,
                                  void (*function)(void* user, plugpu_status status), void* user,
                                  plugpu_error* error) {
  function(user, cpu->stream_synchronize(self, device, stream, error));
  return PLUGPU_OK;
}

static const void* extension(plugpu_instance* self, const char* name) {
  static const plugpu_ext_host_function at_once = {sizeof at_once, 0, call_at_once};
  if (has_habit("calls_at_once")) {
    return strcmp(name, PLUGPU_EXT_HOST_FUNCTION) == 0 ? &at_once : NULL;
  }
  return has_habit("bare_and_impatient") ? NULL : cpu->extension(self, name);
}

plugpu_status plugpu_plugin_entry(const plugpu_host* host, const plugpu_plugin** table,
                                  plugpu_error* error) {
  void* library = dlopen(getenv("UNRULY_BASE"), RTLD_NOW | RTLD_LOCAL);
  plugpu_status (*entry)(const plugpu_host*, const plugpu_plugin**, plugpu_error*) = NULL;
  *(void**)&entry = library != NULL ? dlsym(library, "plugpu_plugin_entry") : NULL;
  if (entry == NULL || entry(host, &cpu, error) != PLUGPU_OK) {
    return PLUGPU_BAD_PLUGIN;
  }
  unruly = *cpu;
  unruly.name = "unruly";
  unruly.version = HOSTILE_TEXT;
  unruly.extension = extension;
  unruly.stream_wait = stream_wait;
  unruly.start = start;
  unruly.device_info = device_info;
  unruly.memory_info = memory_info;
  unruly.stream_create = stream_create;
  unruly.event_record = event_record;
  *table = &unruly;
  return PLUGPU_OK;
}
