import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.apache.hudi.client.SparkRDDWriteClient;
import org.apache.hudi.client.WriteStatus;
import org.apache.hudi.client.common.HoodieSparkEngineContext;
import org.apache.hudi.common.model.HoodieKey;
import org.apache.hudi.config.HoodieWriteConfig;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** Dies of a conflict at commit, which fails no job of Spark's. Like Hudi Streamer, it stops Spark before it throws. */
public final class ConflictJob {
  private ConflictJob() {}

  /** Takes the table's path. */
  public static void main(String[] arguments) {
    Map<String, String> options = new HashMap<>();
    options.put("hoodie.table.name", "contested");
    options.put("hoodie.datasource.write.recordkey.field", "id");
    options.put("hoodie.datasource.write.operation", "bulk_insert");
    options.put("hoodie.metadata.enable", "false");
    options.put("hoodie.embed.timeline.server", "false");
    options.put("hoodie.write.markers.type", "DIRECT");
    options.put("hoodie.cleaner.commits.retained", "17");
    options.put("hoodie.acme.passphrase", "CANARY-secret");
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      System.out.println("RESULT application=" + spark.sparkContext().applicationId());
      spark.range(0, 3, 1, 1).write().format("hudi").options(options).mode("append").save(arguments[0]);

      options.put("hoodie.auto.commit", "false");
      options.put("hoodie.write.concurrency.mode", "OPTIMISTIC_CONCURRENCY_CONTROL");
      options.put("hoodie.write.lock.provider", "org.apache.hudi.client.transaction.lock.InProcessLockProvider");
      JavaSparkContext context = new JavaSparkContext(spark.sparkContext());
      Runnable loser = delete(context, arguments[0], options, "0");
      delete(context, arguments[0], options, "1").run();
      loser.run();
    }
  }

  /** Writes the deletion of a row with a client of its own, and returns what commits it. */
  private static Runnable delete(JavaSparkContext context, String table, Map<String, String> options, String key) {
    HoodieWriteConfig config = HoodieWriteConfig.newBuilder().withPath(table).withProps(options).build();
    SparkRDDWriteClient<?> client = new SparkRDDWriteClient<>(new HoodieSparkEngineContext(context), config);
    String instant = client.startCommit();
    JavaRDD<WriteStatus> written = client.delete(context.parallelize(Collections.singletonList(new HoodieKey(key, "")), 1), instant);
    written.count();
    return () -> {
      try {
        client.commit(instant, written);
      } finally {
        client.close();
      }
    };
  }
}
