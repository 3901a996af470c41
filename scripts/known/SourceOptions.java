import com.sun.source.tree.ParameterizedTypeTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Prints the options that Hudi's source declares. A Spark bundle of Hudi's must be on the class path, for the constants that
 * this source lacks.
 *
 * <pre>SourceOptions FOLDER</pre>
 */
final class SourceOptions {
  private static final Pattern DECLARES = Pattern.compile("(ConfigProperty|ConfigOptions)\\s*\\.key\\(|= key\\(");
  private static final Pattern SCALA_IMPORT = Pattern.compile("(?m)^import ([\\w.]+)\\.(?:(\\w+)|\\{(.*)})$");
  /** An object's start, or one of its values with the lines that are indented below it. */
  private static final Pattern SCALA_MEMBER = Pattern.compile("(?m)^object (\\w+)|^  val (\\w+)[^=\\n]*=(.*(?:\\n   .*)*)");

  private SourceOptions() {}

  public static void main(String[] arguments) throws IOException {
    Constants constants = new Constants(Path.of(arguments[0]));
    for (Path file : constants.files) {
      String text = Files.readString(file);
      if (DECLARES.matcher(text).find()) {
        constants.parse(file.toString().endsWith(".scala") ? asJava(text) : text);
      }
    }
    for (Constants.Declared type : new TreeMap<>(constants.classes).values()) {
      for (Tree member : type.tree().getMembers()) {
        if (member instanceof VariableTree field && constants.value(field.getInitializer(), type) instanceof Row row) {
          row.owner = type.name();
          row.field = field.getName().toString();
          if (row.type.isEmpty() && field.getType() instanceof ParameterizedTypeTree generic) {
            row.type = generic.getTypeArguments().get(0).toString();
          }
          row.print();
        }
      }
    }
  }

  /** Rewrites the constants of Scala objects as fields of Java classes. Their builders read the same in both languages. */
  private static String asJava(String scala) {
    StringBuilder java = new StringBuilder("package org.apache.hudi;\n");
    for (Matcher imported = SCALA_IMPORT.matcher(scala); imported.find();) {
      for (String name : imported.group(2) == null ? imported.group(3).split(", ") : new String[] {imported.group(2)}) {
        if (name.matches("[A-Z]\\w*")) {
          java.append(name.matches("[A-Z_]+") ? "import static " : "import ").append(imported.group(1) + "." + name + ";\n");
        }
      }
    }
    java.append("class BeforeTheFirstObject {\n");
    for (Matcher member = SCALA_MEMBER.matcher(scala); member.find();) {
      if (member.group(1) != null) {
        java.append("}\nclass ").append(member.group(1)).append(" {\n");
        continue;
      }
      String value = member.group(3);
      for (Map.Entry<String, String> change : List.of(
          Map.entry("(?s)s?\"\"\".*?\"\"\"", "\"\""),
          Map.entry("(?<=[\\s(])s\"", "\""),
          Map.entry("classOf\\[([\\w.]+)]", "$1.class"),
          Map.entry("\\.(key|name|value|defaultValue|toString|getName|getCanonicalName)\\b(?![(\\w.\"])(?=\\s*([,)]|$))", ".$1()"))) {
        value = value.replaceAll(change.getKey(), change.getValue());
      }
      java.append(value.contains("=>") ? "" : "Object " + member.group(2) + " = " + value + "\n;\n");
    }
    return java.append("}\n").toString();
  }
}
