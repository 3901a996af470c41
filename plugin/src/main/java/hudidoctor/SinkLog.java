package hudidoctor;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.Consumer;

/**
 * Hears of the exceptions that Hudi's streaming sink catches. The sink logs each, and then tries the batch again, skips it
 * or exits the JVM, so Spark never sees one that was thrown on the driver.
 *
 * <p>It is an appender of Log4j 2, made by reflection since Spark before 3.3 has none. It joins the appenders that the
 * sink's errors already go to, and changes no logger and no level.
 */
final class SinkLog implements InvocationHandler {
  private static final String SINK = "org.apache.hudi.HoodieStreamingSink";
  private static final String LOG4J = "org.apache.logging.log4j.";
  private static final String NAME = "hudi-doctor";

  private final Consumer<Throwable> failures;
  private Object loggerConfig;

  private SinkLog(Consumer<Throwable> failures) {
    this.failures = failures;
  }

  /** Returns null where the application logs in another way. The consumer runs on the logging thread, and must not throw. */
  static SinkLog watch(Consumer<Throwable> failures) {
    try {
      SinkLog log = new SinkLog(failures);
      Class<?> appender = Class.forName(LOG4J + "core.Appender");
      Object logger = Class.forName(LOG4J + "LogManager").getMethod("getLogger", String.class).invoke(null, SINK);
      log.loggerConfig = Reflect.get(logger, "get");
      Reflect.call(log.loggerConfig, "addAppender", Proxy.newProxyInstance(appender.getClassLoader(), new Class<?>[] {appender}, log),
          Class.forName(LOG4J + "Level").getField("ERROR").get(null), null);
      return log;
    } catch (ReflectiveOperationException | RuntimeException | LinkageError otherLogging) {
      return null;
    }
  }

  void close() throws ReflectiveOperationException {
    Reflect.call(loggerConfig, "removeAppender", NAME);
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) {
    switch (method.getName()) {
      case "append":
        Log.guard("read the sink's log", () -> append(arguments[0]));
        return null;
      case "getName":
      case "toString":
        return NAME;
      case "isStarted":
      case "ignoreExceptions":
        return true;
      case "isStopped":
        return false;
      case "hashCode":
        return hashCode();
      case "equals":
        return proxy == arguments[0];
      default:
        return null;
    }
  }

  private void append(Object event) throws ReflectiveOperationException {
    if (SINK.equals(Reflect.get(event, "getLoggerName"))) {
      Throwable thrown = (Throwable) Reflect.get(event, "getThrown");
      if (thrown != null) {
        failures.accept(thrown);
      }
    }
  }
}
