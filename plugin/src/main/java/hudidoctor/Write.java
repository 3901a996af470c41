package hudidoctor;

import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A write to one table, with the writer's config. */
final class Write {
  private static final Pattern URL = Pattern.compile("(?:([A-Za-z][\\w+.-]+):(?=/))?(?://([^/]*))?(.*)", Pattern.DOTALL);

  /** The table's base path, spelled one way: a path on disk, or a URL. */
  final String table;

  /** Secrets included. */
  final Map<String, String> config;

  final Settings settings;

  Write(String table, Map<String, String> config, Settings settings) {
    this.table = table;
    this.config = config;
    this.settings = settings;
  }

  /** Resolves a base path as Hadoop does, given its fs.defaultFS. Credentials in an S3 URL are dropped. */
  static String locate(String basePath, String defaultFileSystem) {
    Matcher given = parse(basePath);
    Matcher root = given.group(1) == null ? parse(defaultFileSystem) : given;
    String scheme = root.group(1) == null ? "file" : root.group(1).toLowerCase(Locale.ROOT);
    String path = given.group(3).replaceAll("/+", "/").replaceAll("(?<=.)/$", "");
    if (scheme.equals("file")) {
      return new java.io.File(path).getAbsolutePath();
    }
    String url = (root.group(2) == null ? "" : root.group(2)) + (path.startsWith("/") ? "" : "/") + path;
    return scheme + "://" + url.replaceFirst("^[^/:@]*:[^@]*@", "");
  }

  private static Matcher parse(String location) {
    Matcher parts = URL.matcher(location);
    parts.matches(); // Any text matches.
    return parts;
  }

  String scheme() {
    String scheme = parse(table).group(1);
    return scheme == null ? "file" : scheme;
  }

  /** Returns the bucket of a table on S3, or null. */
  String bucket() {
    return scheme().matches("s3[an]?") ? parse(table).group(2) : null;
  }
}
