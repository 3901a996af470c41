package hudidoctor;

import static org.junit.Assert.assertEquals;

import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import org.apache.hudi.config.HoodieWriteConfig;
import org.junit.Test;
import org.slf4j.Logger;

public class HudiLookupTest {
  private static final URL PLUGIN = jarOf(HudiLookup.class);
  private static final URL HUDI = jarOf(HoodieWriteConfig.class);
  private static final URL[] SPARK = {jarOf(Logger.class)};

  private static URL jarOf(Class<?> member) {
    return member.getProtectionDomain().getCodeSource().getLocation();
  }

  /** Returns what the plugin makes of Hudi, given the driver's class path and --jars. */
  private static String lookUp(URL[] classPath, URL... jars) throws Exception {
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    try (URLClassLoader spark = new URLClassLoader(SPARK, ClassLoader.getSystemClassLoader().getParent());
        URLClassLoader parent = new URLClassLoader(classPath, spark);
        URLClassLoader child = new URLClassLoader(jars, parent)) {
      Thread.currentThread().setContextClassLoader(child);
      Class<?> lookup = child.loadClass(HudiLookup.class.getName());
      return call(lookup, "isPresent") + " " + call(lookup, "offerCallbacks") + " " + call(lookup, "version");
    } finally {
      Thread.currentThread().setContextClassLoader(own);
    }
  }

  private static Object call(Class<?> lookup, String name) throws ReflectiveOperationException {
    Method method = lookup.getDeclaredMethod(name);
    method.setAccessible(true);
    return method.invoke(null);
  }

  @Test
  public void callbacksAreUsedWhereverThePluginSeesHudi() throws Exception {
    assertEquals("true true 0.15.0", lookUp(new URL[0], HUDI, PLUGIN));
    assertEquals("true true 0.15.0", lookUp(new URL[] {HUDI, PLUGIN}, PLUGIN));
    assertEquals("true true 0.15.0", lookUp(new URL[] {HUDI}, PLUGIN));
    assertEquals("true false 0.15.0", lookUp(new URL[] {PLUGIN}, HUDI));
    assertEquals("false false null", lookUp(new URL[0], PLUGIN));
  }
}
