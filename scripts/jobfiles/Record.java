import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import java.util.TreeSet;
import org.jasypt.encryption.pbe.StandardPBEStringEncryptor;
import org.jasypt.salt.SaltGenerator;
import org.jasypt.util.text.BasicTextEncryptor;
import org.jasypt.util.text.StrongTextEncryptor;

/** Records what Jasypt encrypts and what java.util.Properties reads. Text is in hex, so that no reader is trusted. */
public final class Record {
  private static final List<String> MASTERS = List.of("Hello", "x", " a long one, with spaces & ~!@#$%^*() that passes one MD5 block of 64 bytes ");
  private static final List<String> TEXTS = List.of("", "Bye", "8 bytes!", "p\u00e4ss\u5bc6\ud83d\udd11", "a)b${c}\\\td", "https://hooks.example.com/services/T000/B000/" + "X".repeat(60));

  private Record() {}

  /** The argument is the root of the checkout. */
  public static void main(String[] args) throws IOException {
    Files.write(Path.of(args[0], "internal/audit/jasypt/testdata/values.tsv"), values());
    Path folder = Path.of(args[0], "internal/audit/jobfile/testdata");
    Properties stored = new Properties();
    stored.setProperty("job.name", "caf\u00e9 \u5bc6");
    stored.setProperty("audit.roots", "s3://lake/a=b:c#d!e");
    stored.setProperty("hoodie.odd key", "C:\\lake\\new\ttab");
    ByteArrayOutputStream written = new ByteArrayOutputStream();
    stored.store(written, null);
    Files.write(folder.resolve("stored.job"), written.toString(StandardCharsets.ISO_8859_1).lines().skip(1).sorted().toList());
    Files.writeString(folder.resolve("typed.job"), "! Escapes and CRLF\r\n  job.name : d\\u00e9j\\u00e0 vu\r\n"
        + "audit.roots s3://lake/a,\\\r\n    s3://lake/b\r\n"
        + "job.description=# is data \\\r\n# here too\r\nhoodie.a\\=b=\\u0041\\q\r\nhoodie.twice=1\rhoodie.twice\t=\t2\nhoodie.empty\r\nhoodie.last=end\\\\", StandardCharsets.ISO_8859_1);
    List<String> read = new ArrayList<>();
    for (String name : List.of("stored.job", "typed.job")) {
      Properties properties = new Properties();
      try (InputStream in = Files.newInputStream(folder.resolve(name))) {
        properties.load(in);
      }
      for (String key : new TreeSet<>(properties.stringPropertyNames())) {
        read.add(String.join("\t", name, hex(key), hex(properties.getProperty(key))));
      }
    }
    Files.write(folder.resolve("read.tsv"), read);
  }

  private static List<String> values() {
    List<String> lines = new ArrayList<>();
    for (String master : MASTERS) {
      BasicTextEncryptor basic = new BasicTextEncryptor();
      basic.setPassword(master);
      StrongTextEncryptor strong = new StrongTextEncryptor();
      strong.setPassword(master);
      for (String text : TEXTS) {
        lines.add(String.join("\t", "basic", hex(master), hex(text), basic.encrypt(text)));
        lines.add(String.join("\t", "strong", hex(master), hex(text), strong.encrypt(text)));
      }
      StandardPBEStringEncryptor halves = new StandardPBEStringEncryptor();
      halves.setAlgorithm("PBEWithMD5AndTripleDES");
      halves.setPassword(master);
      halves.setSaltGenerator(new EqualHalves());
      lines.add(String.join("\t", "strong", hex(master), hex("Bye"), halves.encrypt("Bye")));
    }
    return lines;
  }

  private static String hex(String text) {
    return HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8));
  }

  /** A salt that the strong cipher treats apart. */
  private static final class EqualHalves implements SaltGenerator {
    @Override
    public byte[] generateSalt(int length) {
      return new byte[] {1, 2, 3, 4, 1, 2, 3, 4};
    }

    @Override
    public boolean includePlainSaltInEncryptionResults() {
      return true;
    }
  }
}
