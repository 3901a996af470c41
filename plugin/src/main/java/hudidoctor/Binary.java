package hudidoctor;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The hudi-doctor program. The one in the jar is unpacked on first use to a folder that only this user can enter. */
final class Binary implements AutoCloseable {
  private Path unpacked;

  /**
   * Returns a command that is ready to start.
   *
   * @param path the program to run, or null for the one in the jar
   */
  ProcessBuilder command(String path, List<String> arguments) throws IOException {
    List<String> command = new ArrayList<>(arguments);
    command.add(0, path != null ? expand(path) : unpack().toString());
    return new ProcessBuilder(command);
  }

  /** Expands a leading ~, since no shell does that for a Spark conf. */
  private static String expand(String path) {
    String home = System.getenv("HOME") != null ? System.getenv("HOME") : System.getProperty("user.home");
    return path.startsWith("~/") ? home + path.substring(1) : path;
  }

  private synchronized Path unpack() throws IOException {
    if (unpacked != null && Files.isExecutable(unpacked)) {
      return unpacked;
    }
    close(); // A cleaner of temporary files may have been here during a long job.
    String platform = platform();
    try (InputStream packed = Binary.class.getResourceAsStream(platform + "/hudi-doctor")) {
      if (packed == null) {
        throw new IOException("the jar has no binary for " + platform + "; name one with " + Settings.PREFIX + "binary");
      }
      unpacked = Files.createTempDirectory("hudi-doctor-bin-").resolve("hudi-doctor");
      Files.copy(packed, unpacked, StandardCopyOption.REPLACE_EXISTING);
    }
    if (!unpacked.toFile().setExecutable(true) || !Files.isExecutable(unpacked)) {
      throw new IOException("programs cannot be run from " + unpacked.getParent().getParent()
          + "; change java.io.tmpdir, or name an installed binary with " + Settings.PREFIX + "binary");
    }
    return unpacked;
  }

  private static String platform() {
    String arch = System.getProperty("os.arch").replace("x86_64", "amd64").replace("aarch64", "arm64");
    return System.getProperty("os.name").toLowerCase(Locale.ROOT).replace(' ', '-') + "-" + arch;
  }

  /** Removes what was unpacked. */
  @Override
  public synchronized void close() {
    if (unpacked != null) {
      File file = unpacked.toFile();
      file.delete();
      file.getParentFile().delete();
      unpacked = null;
    }
  }
}
