import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * Records what java.util.Properties makes of awkward input, and how it stores the result: one JSON object a line.
 *
 * <p>Run: java Record.java &gt; java.jsonl
 */
public final class Record {
  private static final String[] CHOSEN = {
    "a=b", "a = b ", "a:b", "a b", "a", "=b", "a==b", "a = = b", "a\\ b\\=c=d", "a=1\na=2", "#a=b\\\nc=d", "  ! x\ra=b",
    "a=b,\\\r\n   c", "a=b\\\n#c", "a=b\\\n\nc=d", "a=b\\\\\nc=d", "a=b\\", "\\", "\\\n", "\\\r\n", "\\\n#a",
    "a=\\ud83d\\ude00", "a=\\u00\\\n  e9", "a=\\u12", "a=\\u+123", "a=C:\\users", "a=caf\u00e9", "a=s3\\://b/t",
  };
  private static final String[] PIECES = {
    "a", "b", "t", "n", "u", "=", ":", " ", " ", "\t", "\f", "\\", "\\", "\\", "\n", "\n", "\r", "\r\n", "#", "!",
    "\\u0041", "\u00e9",
  };

  private Record() {}

  public static void main(String[] args) throws IOException {
    List<String> inputs = new ArrayList<>(List.of(CHOSEN));
    Random random = new Random(1);
    while (inputs.size() < 600) {
      StringBuilder input = new StringBuilder();
      for (int n = 1 + random.nextInt(14); n > 0; n--) {
        input.append(PIECES[random.nextInt(PIECES.length)]);
      }
      inputs.add(input.toString());
    }
    for (String input : inputs) {
      System.out.println("{\"input\":" + quote(input) + outcome(input) + "}");
    }
  }

  private static String outcome(String input) throws IOException {
    Properties properties = new Properties();
    try {
      properties.load(new ByteArrayInputStream(input.getBytes(StandardCharsets.ISO_8859_1)));
    } catch (IllegalArgumentException e) {
      return "";
    }
    StringJoiner entries = new StringJoiner(",", "{", "}");
    new TreeMap<>(properties).forEach((k, v) -> entries.add(quote((String) k) + ":" + quote((String) v)));
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    properties.store(stored, null);
    String undated = stored.toString(StandardCharsets.ISO_8859_1).split("\n", 2)[1];
    return ",\"entries\":" + entries + ",\"stored\":" + quote(undated);
  }

  private static String quote(String s) {
    StringBuilder out = new StringBuilder("\"");
    for (char c : s.toCharArray()) {
      if (c == '"' || c == '\\') {
        out.append('\\');
      }
      out.append(c < ' ' || c > '~' ? String.format("\\u%04x", (int) c) : String.valueOf(c));
    }
    return out.append('"').toString();
  }
}
