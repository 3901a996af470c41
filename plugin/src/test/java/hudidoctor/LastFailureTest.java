package hudidoctor;

import static org.junit.Assert.assertEquals;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.Test;

public class LastFailureTest {
  private static final String COMMIT = "org.apache.hudi.client.BaseHoodieWriteClient#commitStats";

  /** Returns which listeners are called when a thread that has started two applications dies in the given frames. */
  private static String hearers(String... frames) throws InterruptedException {
    RuntimeException failure = new RuntimeException();
    failure.setStackTrace(Arrays.stream(frames).map(frame -> frame.split("#"))
        .map(frame -> new StackTraceElement(frame[0], frame[1], null, 0)).toArray(StackTraceElement[]::new));
    List<String> heard = new CopyOnWriteArrayList<>();
    Thread thread = new Thread(() -> {
      throw failure;
    });
    thread.setUncaughtExceptionHandler((ended, thrown) -> heard.add("own"));
    LastFailure.watch(thread, trace -> heard.add("earlier"));
    LastFailure.watch(thread, trace -> heard.add("plugin"));
    thread.start();
    thread.join();
    return String.join(" ", heard);
  }

  @Test
  public void theThreadsOwnHandlerComesFirst() throws Exception {
    assertEquals("own plugin", hearers(COMMIT, "com.acme.Job#main"));
    assertEquals("own plugin", hearers("org.apache.kafka.Consumer#poll", "org.apache.hudi.utilities.streamer.HoodieStreamer#main"));
  }

  @Test
  public void whatMayBeAnotherTablesFailureIsLeftAlone() throws Exception {
    assertEquals("own", hearers("com.acme.Job#main"));
    assertEquals("own", hearers(COMMIT, "org.apache.hudi.HoodieSparkSqlWriterInternal#write"));
    assertEquals("own", hearers("org.apache.hudi.client.BaseHoodieWriteClient#check", "org.apache.hudi.client.SparkRDDWriteClient#<init>"));
  }
}
