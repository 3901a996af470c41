package hudidoctor;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.scheduler.JobFailed;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.StageInfo;

/**
 * Finds failed writes among Spark's events, and the commits that no callback reported.
 *
 * <p>Spark wakes the writing thread before it posts the end of a failed job, so that event may come before or after the
 * end of its SQL execution.
 */
final class WriteListener extends SparkListener {
  private static final String EXECUTION_END = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd";
  private static final Pattern WRITE_PATH =
      Pattern.compile("org\\.apache\\.hudi\\.(client|table\\.action|execution|utilities\\.(delta)?streamer)\\.");

  /** Adaptive execution cancels jobs of a query that goes on to succeed, and a user's stop is no failure. */
  private static final Pattern CANCELLED = Pattern.compile("^[^\\n]*\\bJob \\d+ cancelled");

  private final SparkHost host;
  private final Consumer<Event> events;
  private final Map<Integer, SparkListenerJobStart> running = Recent.map();

  /** The write of each running job whose SQL execution has ended without a failure. */
  private final Map<Integer, Write> outlivingJobs = Recent.map();

  /** A failed job, by the SQL execution whose end will show whether the write failed with it. Its write may be null. */
  private final Map<String, Event> unconfirmedFailures = Recent.map();

  WriteListener(SparkHost host, Consumer<Event> events) {
    this.host = host;
    this.events = events;
  }

  @Override
  public void onJobStart(SparkListenerJobStart start) {
    if (start.properties() != null) {
      running.put(start.jobId(), start);
    }
  }

  @Override
  public void onJobEnd(SparkListenerJobEnd end) {
    SparkListenerJobStart start = running.remove(end.jobId());
    Write ended = outlivingJobs.remove(end.jobId());
    if (start != null && end.jobResult() instanceof JobFailed) {
      Log.guard("note a failed job", () -> jobFailed(start, end, ended));
    }
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event.getClass().getName().equals(EXECUTION_END)) {
      Log.guard("note the end of a SQL execution", () -> executionEnded(event));
    }
  }

  /** Reports the writes that never ended: Hudi's streaming sink exits the JVM when its retries run out. */
  void flush() {
    for (Event unconfirmed : new ArrayList<>(unconfirmedFailures.values())) {
      if (unconfirmed.write != null && !host.committedSince(unconfirmed.write, unconfirmed.time)) {
        events.accept(unconfirmed);
      }
    }
    unconfirmedFailures.clear();
  }

  private void jobFailed(SparkListenerJobStart start, SparkListenerJobEnd end, Write ended)
      throws ReflectiveOperationException {
    String trace = Event.traceOf(((JobFailed) end.jobResult()).exception());
    if (CANCELLED.matcher(trace).find()) {
      return;
    }
    if (ended != null) {
      if (!host.committedSince(ended, start.time())) {
        events.accept(Event.failure(ended, end.time(), trace));
      }
      return;
    }
    for (String execution : executionsOf(start)) {
      Write write = writeOf(execution); // If the listener is behind, only the execution's end will tell.
      unconfirmedFailures.put(execution, Event.failure(write, end.time(), trace));
      if (write != null) {
        return;
      }
    }
    // The thread keeps its table after the write, so only a stack can tell that the job is still Hudi's.
    Properties job = start.properties();
    Write write = host.writeOutsideSql(job.getProperty(SparkHost.TABLE), job.getProperty("spark.job.description", ""));
    if (write != null && (WRITE_PATH.matcher(trace).find() || definedByHudi(start))) {
      Event failure = Event.failure(write, end.time(), trace);
      host.failed(failure);
      events.accept(failure);
    }
  }

  /** Returns a job's SQL execution and the root of that, if it has them. */
  private static List<String> executionsOf(SparkListenerJobStart job) {
    return Stream.of(SparkHost.EXECUTION, SparkHost.ROOT_EXECUTION)
        .map(job.properties()::getProperty).filter(Objects::nonNull).distinct().collect(Collectors.toList());
  }

  private Write writeOf(String execution) throws ReflectiveOperationException {
    Write write = host.writeOf(execution);
    return write != null ? write : PlanTarget.ofRunning(Long.parseLong(execution), host);
  }

  private static boolean definedByHudi(SparkListenerJobStart start) throws ReflectiveOperationException {
    return Reflect.list(Reflect.get(start, "stageInfos")).stream()
        .anyMatch(stage -> WRITE_PATH.matcher(((StageInfo) stage).details()).find());
  }

  private void executionEnded(SparkListenerEvent end) throws ReflectiveOperationException {
    String id = Reflect.get(end, "executionId").toString();
    Write opened = host.forget(id);
    Event unconfirmed = unconfirmedFailures.remove(id);
    Write write = opened != null ? opened : PlanTarget.of(Reflect.get(end, "qe"), host);
    if (write == null) {
      return;
    }
    long time = (Long) Reflect.get(end, "time");
    long started = time - TimeUnit.NANOSECONDS.toMillis((Long) Reflect.get(end, "duration"));
    Throwable failure = (Throwable) Reflect.get(end, "executionFailure");
    for (SparkListenerJobStart job : new ArrayList<>(running.values())) {
      if (executionsOf(job).contains(id) && failure == null) {
        outlivingJobs.put(job.jobId(), write);
      } else if (executionsOf(job).contains(id)) {
        running.remove(job.jobId());
      }
    }
    if (failure != null) {
      if (!(failure instanceof InterruptedException)) { // That is how a streaming query is stopped.
        events.accept(Event.failure(write, time, Event.traceOf(failure)));
      }
    } else if (unconfirmed != null && !host.committedSince(write, unconfirmed.time)) {
      // The streaming sink can be told to ignore a failed batch.
      events.accept(Event.failure(write, unconfirmed.time, unconfirmed.trace));
    } else if (opened == null && !host.committedSince(write, started)) {
      events.accept(Event.commit(write, time));
    }
  }
}
