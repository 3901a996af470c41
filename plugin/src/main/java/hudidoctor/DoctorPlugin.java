package hudidoctor;

import java.util.Collections;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/** Reports on each Hudi table that a Spark application writes. Name it in spark.plugins. */
public final class DoctorPlugin implements SparkPlugin {
  /** Is called by Spark. */
  public DoctorPlugin() {}

  @Override
  public DriverPlugin driverPlugin() {
    return new Driver();
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new Executor();
  }

  /** A config that was built on the driver names our callbacks, and a task may build a write client from it. */
  private static final class Executor implements ExecutorPlugin {
    @Override
    public void init(PluginContext context, Map<String, String> fromDriver) {
      Log.guard("start", HudiLookup::offerCallbacks);
    }
  }

  private static final class Driver implements DriverPlugin {
    private SparkHost host;
    private Doctor doctor;
    private WriteListener listener;
    private SinkLog sinkLog;

    @Override
    public Map<String, String> init(SparkContext spark, PluginContext context) {
      Log.guard("start", () -> start(spark));
      return Collections.emptyMap();
    }

    private void start(SparkContext spark) throws ReflectiveOperationException, InterruptedException {
      host = new SparkHost(spark);
      doctor = new Doctor(host);
      listener = new WriteListener(host, doctor::submit);
      spark.addSparkListener(listener);
      Doctor.setOfSpark(doctor);
      sinkLog = SinkLog.watch(failure -> Log.guard("note a failed batch", () -> listener.batchFailed(failure)));
      if (HudiLookup.offerCallbacks()) {
        Hudi.installInitCallback();
        LastFailure.watch(Thread.currentThread(), this::died);
        warmUp(host);
      } else if (HudiLookup.isPresent()) {
        Log.warn("Hudi's callbacks are out of the plugin's reach, so reports follow SQL executions instead of commits."
            + " To cover RDD writes and the writer's full config, put the plugin's jar where Hudi's is");
      }
    }

    /** Most applications, Hudi Streamer among them, have stopped Spark and so the plugin before their exception gets here. */
    private void died(String trace) {
      Write write = host.onlyWriteOutsideSql();
      if (write == null || host.hasFailed(write)) {
        return;
      }
      Event failure = Event.failure(write, System.currentTimeMillis(), trace);
      if (Doctor.ofSpark() == doctor) {
        doctor.submit(failure);
      } else {
        Doctor last = new Doctor(host);
        last.submit(failure);
        last.close();
      }
    }

    /** Loads classes and compiles patterns, which the first commit would otherwise wait for. */
    private static void warmUp(Host host) throws InterruptedException {
      Write write = host.write("/", Collections.singletonMap(Settings.PREFIX + "trigger", "commit"));
      write.settings.reports("commit");
      Worker idle = new Worker((event, since, millisLeft) -> true);
      idle.submit(Event.commit(write, 0));
      idle.close(1000);
    }

    @Override
    public void shutdown() {
      if (sinkLog != null) {
        Log.guard("leave the log", sinkLog::close);
      }
      if (listener != null) {
        Log.guard("note unfinished writes", listener::flush);
        doctor.close();
        host.ended();
        Doctor.setOfSpark(null);
      }
    }
  }
}
