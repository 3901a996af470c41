package hudidoctor;

import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Catches the exception that ends the application's own thread. A write outside SQL that fails on the driver alone, as on
 * a conflict at commit, leaves no other trace: Spark posts no event for it, and Hudi has no callback.
 */
final class LastFailure implements Thread.UncaughtExceptionHandler {
  private static final Pattern STREAMER =
      Pattern.compile("\\bat \\S*org\\.apache\\.hudi\\.utilities\\.streamer\\.HoodieStreamer\\.main\\(");

  /** A client that fails while it is built has not said which table it is for. A job with a client runs its own sync. */
  private static final Pattern CLIENT =
      Pattern.compile("\\bat \\S*org\\.apache\\.hudi\\.(client\\.\\w+WriteClient|[\\w.]+SyncTool)\\.\\w");

  private static final Pattern OTHER_TABLE =
      Pattern.compile("\\bat \\S*org\\.apache\\.(hudi\\.HoodieSparkSqlWriter|spark\\.sql\\.hudi\\.|hudi\\.client\\.\\w+\\.<init>)");

  private final Thread.UncaughtExceptionHandler next;
  private final Consumer<String> traces;

  private LastFailure(Thread.UncaughtExceptionHandler next, Consumer<String> traces) {
    this.next = next;
    this.traces = traces;
  }

  /** If a write outside SQL ends the thread, its trace is passed on once the thread's own handler has had it. */
  static void watch(Thread thread, Consumer<String> traces) {
    Thread.UncaughtExceptionHandler own = thread.getUncaughtExceptionHandler();
    // A thread may start one application after another, and must not keep them all.
    thread.setUncaughtExceptionHandler(new LastFailure(own instanceof LastFailure ? ((LastFailure) own).next : own, traces));
  }

  @Override
  public void uncaughtException(Thread thread, Throwable failure) {
    next.uncaughtException(thread, failure);
    Log.guard("note the application's failure", () -> {
      String trace = Event.traceOf(failure);
      if (STREAMER.matcher(trace).find() || CLIENT.matcher(trace).find() && !OTHER_TABLE.matcher(trace).find()) {
        traces.accept(trace);
      }
    });
  }
}
