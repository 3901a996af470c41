package hudidoctor;

import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** Finds the fs.s3a settings with which a job reaches S3, and returns them without their prefix. */
final class S3Access {
  private static final String[] NAMES = {
    "endpoint", "endpoint.region", "connection.ssl.enabled", "access.key", "secret.key", "session.token",
    "requester.pays.enabled", "encryption.algorithm", "encryption.key", "server-side-encryption-algorithm",
    "server-side-encryption.key",
  };

  private S3Access() {}

  /** The settings of the table's bucket override the general ones, as in S3A. */
  static Map<String, String> of(Write write, Configuration hadoop) throws IOException {
    return find(hadoop, write.config, "fs.s3a.", "fs.s3a.bucket." + write.bucket() + ".");
  }

  static Map<String, String> general(Configuration hadoop) throws IOException {
    return find(hadoop, Collections.emptyMap(), "fs.s3a.");
  }

  private static Map<String, String> find(Configuration hadoop, Map<String, String> options, String... prefixes) throws IOException {
    Map<String, String> found = new HashMap<>();
    for (String prefix : prefixes) {
      for (String name : NAMES) {
        String value = value(prefix + name, hadoop, options);
        if (value != null && !value.trim().isEmpty()) {
          found.put(name, value.trim());
        }
      }
    }
    return found;
  }

  private static String value(String key, Configuration hadoop, Map<String, String> options) throws IOException {
    char[] stored = hadoop.getPassword(key); // This also asks Hadoop's credential providers.
    return stored != null ? new String(stored) : options.getOrDefault(key, options.get("hadoop." + key));
  }
}
