import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hudi.org.apache.hadoop.hbase.KeyValue;
import org.apache.hudi.org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hudi.org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hudi.org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;

/**
 * Writes one HFile for each codec, with the HBase that Hudi 0.15.0 bundles. Tiny blocks give it an index of three levels.
 *
 * <p>Run: java -cp "hudi-spark3.5-bundle_2.12-0.15.0.jar:$SPARK_HOME/jars/*" Write.java
 */
public final class Write {
  private Write() {}

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.setInt("hfile.index.block.max.size", 128);
    conf.setInt("hfile.index.block.min.entries", 2);
    for (String codec : new String[] {"NONE", "GZ", "SNAPPY", "LZ4"}) {
      Path path = Path.of(codec.toLowerCase(Locale.ROOT) + ".hfile");
      HFileContextBuilder context =
          new HFileContextBuilder().withBlockSize(256).withCompression(Compression.Algorithm.valueOf(codec));
      try (FSDataOutputStream out = new FSDataOutputStream(Files.newOutputStream(path), null);
          HFile.Writer writer =
              HFile.getWriterFactoryNoCache(conf).withOutputStream(out).withFileContext(context.build()).create()) {
        for (int i = 0; i < 200; i++) {
          // One value is larger than the 256 KiB that Hadoop compresses at a time.
          int times = i == 100 && !codec.equals("NONE") ? 40_000 : 1;
          writer.append(new KeyValue(bytes(String.format("key-%03d", i)), null, null, bytes(("value-" + i).repeat(times))));
        }
        writer.appendFileInfo(bytes("schema"), bytes("\"string\""));
      }
    }
  }

  private static byte[] bytes(String s) {
    return s.getBytes(StandardCharsets.UTF_8);
  }
}
