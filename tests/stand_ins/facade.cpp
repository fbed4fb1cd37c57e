// A library with a vendor's soname and nothing of its own. dlsym also searches a library's
// dependencies, and so finds the entries in the driver's stand-in. Naming one of its symbols keeps
// the linker from dropping that dependency.

extern "C" void STANDIN_ANCHOR();

extern "C" void standin_facade() {
  STANDIN_ANCHOR();
}
