// A probe like DJL's CudaUtils, for any backend, over plugpu's C API. From the project's root:
//
//   java -cp /usr/share/java/jna.jar -Djna.library.path=build/core \
//       examples/runtimes/DeviceProbe.java [BACKEND...]

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.Structure;
import com.sun.jna.Structure.FieldOrder;
import com.sun.jna.ptr.PointerByReference;
import java.lang.management.MemoryUsage;

public final class DeviceProbe {
  public interface Plugpu extends Library {
    Pointer plugpu_backend_get(String name);
    int plugpu_backend_device_count(Pointer backend);
    String plugpu_backend_why_unavailable(Pointer backend);
    String plugpu_backend_runtime_digits(Pointer backend);
    int plugpu_backend_device(Pointer backend, int index, PointerByReference device);
    int plugpu_device_get_info(Pointer device, DeviceInfo info);
    int plugpu_device_memory_info(Pointer device, MemoryInfo info);
    Pointer plugpu_last_error();
  }

  // A record carries its size, so a binding may stop at the last field that it needs.
  @FieldOrder({"structSize", "flags", "name", "uuid", "pciAddress", "architecture"})
  public static final class DeviceInfo extends Structure {
    public int structSize;
    public int flags;
    public byte[] name = new byte[256];
    public byte[] uuid = new byte[64];
    public byte[] pciAddress = new byte[32];
    public byte[] architecture = new byte[64];
  }

  @FieldOrder({"structSize", "reserved", "total", "free"})
  public static final class MemoryInfo extends Structure {
    public int structSize;
    public int reserved;
    public long total;
    public long free;
  }

  @FieldOrder({"structSize", "status", "vendorCode", "reserved", "operation", "message"})
  public static final class ErrorInfo extends Structure {
    public int structSize;
    public int status;
    public int vendorCode;
    public int reserved;
    public String operation;
    public String message;

    ErrorInfo(Pointer record) {
      super(record);
      read();
    }
  }

  private static final Plugpu API = Native.load("plugpu", Plugpu.class);

  private final Pointer backend;

  DeviceProbe(String name) {
    backend = API.plugpu_backend_get(name);
  }

  // Never fails: no plugin, no driver, an old driver and no device all count as 0.
  int deviceCount() {
    return API.plugpu_backend_device_count(backend);
  }

  String whyUnavailable() {
    return API.plugpu_backend_why_unavailable(backend);
  }

  // "130" for 13.0, as in the names of native packages.
  String runtimeVersion() {
    return API.plugpu_backend_runtime_digits(backend);
  }

  // "90" or "gfx90a".
  String architecture(int index) {
    DeviceInfo info = new DeviceInfo();
    info.structSize = info.size();
    check(API.plugpu_device_get_info(device(index), info));
    return Native.toString(info.architecture);
  }

  // The thread's current device stays as it is, even if this fails.
  MemoryUsage memory(int index) {
    MemoryInfo info = new MemoryInfo();
    info.structSize = info.size();
    check(API.plugpu_device_memory_info(device(index), info));
    long used = info.total - info.free;
    return new MemoryUsage(-1, used, used, info.total);
  }

  private Pointer device(int index) {
    PointerByReference device = new PointerByReference();
    check(API.plugpu_backend_device(backend, index, device));
    return device.getValue();
  }

  private static void check(int status) {
    if (status != 0) {
      throw new IllegalStateException(new ErrorInfo(API.plugpu_last_error()).message);
    }
  }

  private static void show(String name) {
    DeviceProbe probe = new DeviceProbe(name);
    int count = probe.deviceCount();
    if (count == 0) {
      System.out.println(name + " is unavailable: " + probe.whyUnavailable());
      return;
    }
    String version = probe.runtimeVersion();
    System.out.println(
        name + " devices: " + count + (version.isEmpty() ? "" : ", runtime " + version));
    for (int index = 0; index < count; index++) {
      MemoryUsage memory = probe.memory(index);
      System.out.printf(
          "%s:%d architecture %s, %d of %d bytes used%n",
          name, index, probe.architecture(index), memory.getUsed(), memory.getMax());
    }
  }

  public static void main(String[] arguments) {
    for (String name : arguments.length > 0 ? arguments : new String[] {"cpu", "cuda", "hip"}) {
      show(name);
    }
  }
}
