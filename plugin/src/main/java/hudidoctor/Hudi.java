package hudidoctor;

import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.hudi.common.config.ConfigProperty;
import org.apache.hudi.common.config.DFSPropertiesConfiguration;
import org.apache.hudi.common.util.ReflectionUtils;
import org.apache.hudi.config.HoodieWriteConfig;

/** What the plugin asks of Hudi's own classes. */
final class Hudi {
  private Hudi() {}

  /**
   * Says whether Hudi finds a class by its name. Where Hudi is installed, its class loader cannot see into --jars, so
   * the class is put in the cache that Hudi asks first.
   */
  @SuppressWarnings("unchecked")
  static boolean offer(Class<?> callback) {
    if (!finds(callback)) {
      Log.guard("show Hudi its callbacks", () -> {
        Field cache = ReflectionUtils.class.getDeclaredField("CLAZZ_CACHE");
        cache.setAccessible(true);
        ((Map<String, Class<?>>) cache.get(null)).put(callback.getName(), callback);
      });
    }
    return finds(callback);
  }

  private static boolean finds(Class<?> callback) {
    try {
      return ReflectionUtils.getClass(callback.getName()) == callback;
    } catch (RuntimeException notFound) {
      return false;
    }
  }

  /**
   * Has every write client call {@link InitCallback}. Hudi's global properties reach only the Spark data source, and
   * not a config that Hudi Streamer or a job builds, so it is the option's default that is changed.
   */
  static void installInitCallback() throws ReflectiveOperationException {
    ConfigProperty<String> option = HoodieWriteConfig.CLIENT_INIT_CALLBACK_CLASS_NAMES;
    Field fallback = ConfigProperty.class.getDeclaredField("defaultValue");
    fallback.setAccessible(true);
    fallback.set(option, withOurs(option.defaultValue()));
    String global = DFSPropertiesConfiguration.getGlobalProps().getProperty(option.key());
    if (global != null) {
      DFSPropertiesConfiguration.addToGlobalProps(option.key(), withOurs(global));
    }
  }

  private static String withOurs(String classes) {
    String ours = HudiLookup.INIT_CALLBACK;
    if (classes.contains(ours)) {
      return classes;
    }
    return classes.trim().isEmpty() ? ours : classes + "," + ours;
  }

  static boolean isMetadataTable(HoodieWriteConfig config) {
    return config.getBasePath().matches(".*/\\.hoodie/metadata/*");
  }

  /** Copies a config, which Hudi goes on changing. */
  static Map<String, String> options(HoodieWriteConfig config) {
    Map<String, String> options = new HashMap<>(1024);
    Properties properties = config.getProps();
    properties.forEach((key, value) -> options.put(key.toString(), value.toString()));
    return options;
  }
}
