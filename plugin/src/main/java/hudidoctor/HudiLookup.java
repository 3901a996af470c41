package hudidoctor;

import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;

/** Finds Hudi by name alone. Unlike {@link Hudi}, this class can be loaded where Hudi's cannot be seen. */
final class HudiLookup {
  private static final String CONFIG_CLASS = "org.apache.hudi.config.HoodieWriteConfig";
  static final String INIT_CALLBACK = "hudidoctor.InitCallback";

  private HudiLookup() {}

  /** Says whether the application has Hudi. */
  static boolean isPresent() {
    return configClass() != null;
  }

  /** Has Hudi find our callbacks by name, and says whether it does. Naming one that it cannot find would fail every write. */
  static boolean offerCallbacks() {
    return find(INIT_CALLBACK, HudiLookup.class.getClassLoader()) != null
        && Hudi.offer(InitCallback.class)
        && Hudi.offer(CommitCallback.class);
  }

  /** Returns Hudi's release, or null. A job's fat jar has its own version in the manifest, so that comes last. */
  static String version() throws IOException {
    Class<?> config = configClass();
    if (config == null) {
      return null;
    }
    try (InputStream pom = config.getResourceAsStream("/META-INF/maven/org.apache.hudi/hudi-common/pom.properties")) {
      if (pom == null) {
        Package manifest = config.getPackage();
        return String.valueOf(manifest.getImplementationTitle()).contains("hudi") ? manifest.getImplementationVersion() : null;
      }
      Properties properties = new Properties();
      properties.load(pom);
      return properties.getProperty("version");
    }
  }

  /** With the plugin installed and Hudi in --jars, only the thread's loader has it. */
  private static Class<?> configClass() {
    Class<?> config = find(CONFIG_CLASS, HudiLookup.class.getClassLoader());
    return config != null ? config : find(CONFIG_CLASS, Thread.currentThread().getContextClassLoader());
  }

  private static Class<?> find(String name, ClassLoader loader) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException | LinkageError e) {
      return null;
    }
  }
}
