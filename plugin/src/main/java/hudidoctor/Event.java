package hudidoctor;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.regex.Pattern;

/** A commit, or the failure of a write, a read or a statement. */
final class Event {
  private static final int MAX_TRACE_CHARS = 512 << 10;
  private static final int MAX_CAUSE_CHARS = 300;
  private static final String CAUSED_BY = "\nCaused by: ";
  private static final Pattern CHANGING = Pattern.compile("(?<!\\S)\\S*[\\d/]\\S*");

  final Write write;

  /** In milliseconds since the epoch. */
  final long time;

  /** The stack trace of a failure, or null for a commit. */
  final String trace;

  /** What failed: "read" or "statement", or null for a write. */
  final String work;

  private Event(Write write, long time, String trace, String work) {
    this.write = write;
    this.time = time;
    this.trace = trace;
    this.work = work;
  }

  static Event commit(Write write, long time) {
    return new Event(write, time, null, null);
  }

  static Event failure(Write write, long time, String trace) {
    return new Event(write, time, trace, null);
  }

  static Event failedRead(Write table, long time, String trace) {
    return new Event(table, time, trace, "read");
  }

  static Event failedStatement(Write table, long time, String trace) {
    return new Event(table, time, trace, "statement");
  }

  /**
   * Returns what a failure has in common with its repeats: the innermost exception, without its numbers and paths, and the
   * frame that threw it.
   */
  String cause() {
    int start = trace.lastIndexOf(CAUSED_BY);
    start = start < 0 ? 0 : start + CAUSED_BY.length();
    int frame = trace.indexOf("\n\tat ", start);
    String header = lineAt(start);
    return CHANGING.matcher(header).replaceAll("") + (frame < 0 ? "" : lineAt(frame + 1));
  }

  private String lineAt(int start) {
    int end = trace.indexOf('\n', start);
    return trace.substring(start, Math.min(end < 0 ? trace.length() : end, start + MAX_CAUSE_CHARS));
  }

  /** Of a huge trace it keeps both ends, since the root cause comes last. */
  static String traceOf(Throwable failure) {
    StringWriter text = new StringWriter();
    failure.printStackTrace(new PrintWriter(text));
    StringBuffer trace = text.getBuffer();
    if (trace.length() > MAX_TRACE_CHARS) {
      trace.replace(MAX_TRACE_CHARS / 2, trace.length() - MAX_TRACE_CHARS / 2, "\n");
    }
    return trace.toString();
  }

  String trigger() {
    return trace == null ? "commit" : "failure";
  }
}
