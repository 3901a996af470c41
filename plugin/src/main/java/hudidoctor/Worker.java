package hudidoctor;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Decides when each table is reported on, and runs one report at a time on a thread of its own.
 *
 * <p>A table has at most one commit and one failure waiting, the newest of each. A failure and a first commit are due
 * at once, and a later commit when min.interval has passed or the worker is closed. A failure that repeats the last one
 * is dropped, or if the table has had a commit since, waits as a commit does. The lock is never held during a report, so
 * whoever submits does not wait. The thread exists only while something is waiting.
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
    long failureDue;

    /** Of the last failure that was reported on, or is waiting. */
    String cause;

    boolean committedSince;
    long repeatDue;

    /** Says whether its next report is on its failure. */
    boolean failureFirst(boolean closed) {
      return failure != null && (commit == null || closed || failureDue <= commitDue);
    }

    long due(boolean closed) {
      return failureFirst(closed) ? failureDue : commitDue;
    }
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
      table.committedSince = true;
    } else if (!queueFailure(table, event)) {
      return;
    }
    if (thread == null) {
      thread = Daemon.start("worker", this::work);
    }
    notifyAll();
  }

  private static boolean queueFailure(Table table, Event event) {
    String cause = event.cause();
    boolean repeats = cause.equals(table.cause);
    boolean behindWrite = event.work != null && table.failure != null && table.failure.work == null;
    if (repeats && !table.committedSince && table.failure == null || behindWrite) {
      return false;
    }
    if (!repeats || table.failure == null) {
      table.failureDue = repeats ? table.repeatDue : Long.MIN_VALUE;
    }
    table.failure = event;
    table.cause = cause;
    table.committedSince = false;
    return true;
  }

  /** Has the next repeat of a failure try again, since no report was made. */
  private synchronized void forget(Table table) {
    table.cause = null;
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
      long wait = closed ? 0 : Math.max(table.due(false), now()) - now();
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
      if (table.failure != null && closed) {
        return table;
      }
      if ((table.commit != null || table.failure != null) && (first == null || table.due(closed) < first.due(closed))) {
        first = table;
      }
    }
    return first;
  }

  private Log.Action take(Table table) {
    Event event = table.failureFirst(closed) ? table.failure : table.commit;
    if (event == table.failure) {
      table.failure = null;
      table.repeatDue = now() + event.write.settings.minIntervalMillis();
    } else {
      table.commit = null;
      table.commitDue = now() + event.write.settings.minIntervalMillis();
    }
    reportBy = now() + event.write.settings.timeoutMillis();
    if (closed) {
      reportBy = Math.min(reportBy, closingShare());
    }
    return () -> {
      boolean made = task.report(event, table.since, () -> reportBy - now());
      if (made && event.trace == null) {
        table.since = event.time;
      } else if (!made && event.trace != null) {
        forget(table);
      }
    };
  }
}
