package hudidoctor;

import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The plugin's lines in the writer's log, and the guard that turns its faults into such lines. */
final class Log {
  private static final Logger LOGGER = LoggerFactory.getLogger("hudidoctor");
  private static final String PREFIX = "hudi-doctor: ";
  private static final Map<String, Boolean> SAID = Recent.map();

  /** Something that may fail. */
  interface Action {
    void run() throws Exception;
  }

  private Log() {}

  static void info(String line) {
    LOGGER.info(PREFIX + line);
  }

  static void warn(String line) {
    LOGGER.warn(PREFIX + line);
  }

  /** Warns of something that would otherwise be repeated at every commit. */
  static void once(String line) {
    if (SAID.put(line, true) == null) {
      warn(line);
    }
  }

  /** Runs an action and lets nothing escape, not even an Error such as a missing class. */
  static void guard(String what, Action action) {
    try {
      action.run();
    } catch (Throwable fault) {
      if (fault instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      try {
        once("could not " + what + ": " + fault);
      } catch (Throwable unloggable) {
        // Out of memory, or the logger is gone. The write matters more than the line.
      }
    }
  }
}
