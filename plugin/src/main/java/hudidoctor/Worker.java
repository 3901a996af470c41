package hudidoctor;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Decides when each table is reported on, and runs one report at a time on a thread of its own.
 *
 * <p>A table has at most one commit and one failure waiting, the newest of each. A failure and a first commit are due
 * at once, and a later commit when min.interval has passed or the worker is closed. The lock is never held during a
 * report, so whoever submits does not wait. The thread exists only while something is waiting.
 */
final class Worker {
  /** Makes one report. */
  interface Task {
    /**
     * @param since when the last commit that was reported on happened, or 0
     * @param millisLeft the time that is left, which shrinks when the worker is closed
     * @return whether a report was made
     */
    boolean report(Event event, long since, LongSupplier millisLeft) throws Exception;
  }

  private static final class Table {
    Event commit;
    Event failure;
    long since;
    long commitDue = now();
  }

  private final Task task;
  private final Map<String, Table> tables = Recent.map();
  private Thread thread;
  private boolean closed;
  private long closeBy;
  private volatile long reportBy;

  Worker(Task task) {
    this.task = task;
  }

  private static long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }

  synchronized void submit(Event event) {
    if (closed) {
      return;
    }
    Table table = tables.computeIfAbsent(event.write.table, path -> new Table());
    if (event.trace == null) {
      table.commit = event;
    } else {
      table.failure = event;
    }
    if (thread == null) {
      thread = Daemon.start("worker", this::work);
    }
    notifyAll();
  }

  /** Reports on all that is waiting, failures first, and returns within about the given time. */
  void close(long millis) throws InterruptedException {
    Thread working;
    synchronized (this) {
      closed = true;
      closeBy = now() + millis;
      reportBy = Math.min(reportBy, closingShare());
      working = thread;
      notifyAll();
    }
    if (working != null) {
      working.join(millis + 1000);
    }
  }

  /** A report may take half of the time that is left while others wait, so that one that hangs does not block them. */
  private long closingShare() {
    return mostUrgent() == null ? closeBy : (now() + closeBy) / 2;
  }

  private void work() {
    for (Log.Action report; (report = next()) != null; ) {
      Log.guard("report", report);
    }
  }

  /** Waits for a report to be due. It returns null when the thread is to end. */
  private synchronized Log.Action next() {
    for (Table table; (table = mostUrgent()) != null; ) {
      if (closed && now() >= closeBy) {
        Log.warn("the application ended before all reports were made");
        break;
      }
      long wait = closed || table.failure != null ? 0 : table.commitDue - now();
      if (wait <= 0) {
        return take(table);
      }
      try {
        wait(wait);
      } catch (InterruptedException e) {
        // The thread is the plugin's own, and only close ends it early.
      }
    }
    thread = null;
    return null;
  }

  private Table mostUrgent() {
    Table first = null;
    for (Table table : tables.values()) {
      if (table.failure != null) {
        return table;
      }
      if (table.commit != null && (first == null || table.commitDue < first.commitDue)) {
        first = table;
      }
    }
    return first;
  }

  private Log.Action take(Table table) {
    Event event = table.failure != null ? table.failure : table.commit;
    if (event == table.failure) {
      table.failure = null;
    } else {
      table.commit = null;
      table.commitDue = now() + event.write.settings.minIntervalMillis();
    }
    reportBy = now() + event.write.settings.timeoutMillis();
    if (closed) {
      reportBy = Math.min(reportBy, closingShare());
    }
    return () -> {
      if (task.report(event, table.since, () -> reportBy - now()) && event.trace == null) {
        table.since = event.time;
      }
    };
  }
}
