import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Prints the options that jars declare, by loading their classes. The jars must be on the class path.
 *
 * <pre>JarOptions hudi|spark|flink|hadoop JAR...</pre>
 */
final class JarOptions {
  /** Hudi documents an option by an enum as "a.b.Enum: ...". */
  private static final Pattern DOCUMENTED_ENUM = Pattern.compile("(?m)^(org\\.apache\\.hudi\\.[\\w.$]+): ");

  private static final Pattern SPARK_CHOICES = Pattern.compile("should be one of (.*), but was");

  private JarOptions() {}

  public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
    List<String> jars = Arrays.asList(arguments).subList(1, arguments.length);
    switch (arguments[0]) {
      case "hudi":
        Map<?, ?> built = builtDefaults();
        declared(jars, "org.apache.hudi.common.config.ConfigProperty", (field, option) -> hudi(field, option, built));
        break;
      case "flink":
        declared(jars, "org.apache.flink.configuration.ConfigOption", JarOptions::flink);
        break;
      case "spark":
        spark(jars);
        break;
      default:
        hadoop();
    }
    System.exit(0); // A class may have started a thread.
  }

  private interface Reader {
    Row read(Field field, Object option) throws ReflectiveOperationException;
  }

  /** Prints each option that a static field or a Scala object holds. */
  private static void declared(List<String> jars, String optionClass, Reader reader) throws IOException, ReflectiveOperationException {
    for (Class<?> owner : load(jars, "L" + optionClass.replace('.', '/') + ";")) {
      Object module = owner.getName().endsWith("$") ? owner.getField("MODULE$").get(null) : null;
      for (Field field : owner.getDeclaredFields()) {
        if (field.getType().getName().equals(optionClass) && (module != null || Modifier.isStatic(field.getModifiers()))) {
          field.setAccessible(true);
          Object option = field.get(module);
          if (option != null) {
            Row row = reader.read(field, option);
            row.owner = owner.getName();
            row.field = field.getName();
            row.print();
          }
        }
      }
    }
  }

  /** Initialises the classes that mention a text. It names those that need a jar which is not here. */
  private static List<Class<?>> load(List<String> jars, String mention) throws IOException {
    List<Class<?>> classes = new ArrayList<>();
    for (String jar : jars) {
      try (ZipFile zip = new ZipFile(jar)) {
        for (ZipEntry entry : Collections.list(zip.entries())) {
          String name = entry.getName();
          if (!name.startsWith("org/apache/") || name.matches("org/apache/hudi/(org|com|software)/.*") || !name.endsWith(".class")
              || !new String(zip.getInputStream(entry).readAllBytes(), StandardCharsets.ISO_8859_1).contains(mention)) {
            continue;
          }
          try {
            Class<?> loaded = Class.forName(name.substring(0, name.length() - ".class".length()).replace('/', '.'));
            loaded.getDeclaredFields();
            classes.add(loaded);
          } catch (ClassNotFoundException | LinkageError e) {
            System.err.println("cannot load " + name + ": " + e);
          }
        }
      }
    }
    return classes;
  }

  /** Returns the options of a writer on Spark that was given none. Its builder overrides some of the declared defaults. */
  private static Map<?, ?> builtDefaults() throws ReflectiveOperationException {
    Object builder = Class.forName("org.apache.hudi.config.HoodieWriteConfig").getMethod("newBuilder").invoke(null);
    builder.getClass().getMethod("withPath", String.class).invoke(builder, "");
    Map<?, ?> built = (Map<?, ?>) Row.call(Row.call(builder, "build"), "getProps");
    built.values().removeIf(value -> value.equals("") || value.toString().startsWith("/")); // A folder is this machine's.
    return built;
  }

  private static Row hudi(Field field, Object option, Map<?, ?> built) throws ReflectiveOperationException {
    Row row = new Row();
    row.key = (String) Row.call(option, "key");
    row.fallback = Row.field(option, "defaultValue");
    row.built = built.get(row.key);
    row.description = (String) Row.call(option, "doc");
    row.older = Row.texts(Row.call(option, "getAlternatives"));
    row.since = orEmpty(Row.call(option, "getSinceVersion"));
    row.deprecated = orEmpty(Row.call(option, "getDeprecatedVersion"));
    if (row.key.equals("hoodie.table.version")) { // It is declared by an enum, and stored as that enum's number.
      row.fallback = Row.call(row.fallback, "versionCode");
    }
    Class<?> type = row.fallback == null ? argument(field) : row.fallback.getClass();
    if (row.fallback instanceof Enum) {
      type = ((Enum<?>) row.fallback).getDeclaringClass();
    }
    row.type = type.getSimpleName();
    row.choices = new TreeSet<>(Row.texts(Row.field(option, "validValues")));
    Matcher documented = DOCUMENTED_ENUM.matcher(row.description);
    if (row.choices.isEmpty()) {
      row.choices.addAll(Row.constants(documented.find() ? Class.forName(documented.group(1)) : type));
    }
    return row;
  }

  private static Class<?> argument(Field field) {
    if (field.getGenericType() instanceof ParameterizedType type && type.getActualTypeArguments()[0] instanceof Class<?> argument) {
      return argument;
    }
    return String.class;
  }

  private static String orEmpty(Object hudiOption) throws ReflectiveOperationException {
    return (Boolean) Row.call(hudiOption, "isPresent") ? Row.call(hudiOption, "get").toString() : "";
  }

  private static Row flink(Field field, Object option) throws ReflectiveOperationException {
    Row row = new Row();
    row.key = (String) Row.call(option, "key");
    Class<?> type = (Class<?>) Row.field(option, "clazz");
    row.type = (Boolean) Row.field(option, "isList") ? "List" : type.getSimpleName();
    row.choices = new TreeSet<>(Row.constants(type));
    for (Object older : (Iterable<?>) Row.call(option, "fallbackKeys")) {
      row.older.add((String) Row.call(older, "getKey"));
    }
    return row;
  }

  /** Spark registers each entry as its object is initialised. Its type shows in what it makes of a value. */
  private static void spark(List<String> jars) throws IOException, ReflectiveOperationException {
    load(jars, "org/apache/spark/internal/config/ConfigBuilder");
    Object entries = Class.forName("org.apache.spark.internal.config.ConfigEntry$").getField("MODULE$").get(null);
    for (Object entry : ((Map<?, ?>) Row.call(entries, "knownConfigs")).values()) {
      Row row = new Row();
      row.key = (String) Row.field(entry, "key");
      String older = Row.field(entry, "alternatives").toString();
      row.older = List.of(older.substring("List(".length(), older.length() - 1).split(", "));
      Object converter = Row.field(entry, "valueConverter");
      Object junk = convert(converter, "?");
      Matcher choices = SPARK_CHOICES.matcher(String.valueOf(junk));
      if (junk instanceof Throwable && choices.find()) {
        row.choices = new TreeSet<>(List.of(choices.group(1).split(", ")));
      }
      row.type = sparkType(converter, junk);
      row.print();
    }
  }

  private static String sparkType(Object converter, Object junk) throws ReflectiveOperationException {
    String complaint = junk instanceof Throwable ? String.valueOf(((Throwable) junk).getMessage()) : "";
    if (complaint.startsWith("Size must be")) {
      return "MemorySize";
    } else if (complaint.startsWith("Time must be")) {
      return "Duration";
    }
    for (String type : List.of("boolean", "int", "long", "double")) {
      if (complaint.contains("should be " + type + ",")) {
        return type;
      }
    }
    return String.valueOf(convert(converter, "a,b")).contains("(a, b)") ? "List" : "String";
  }

  /** Returns the value, or what was thrown. */
  private static Object convert(Object converter, String text) throws ReflectiveOperationException {
    try {
      return Class.forName("scala.Function1").getMethod("apply", Object.class).invoke(converter, text);
    } catch (java.lang.reflect.InvocationTargetException e) {
      return e.getCause();
    }
  }

  /** Hadoop declares no types, so its defaults stand for them. */
  private static void hadoop() throws ReflectiveOperationException {
    Object configuration = Class.forName("org.apache.hadoop.conf.Configuration").getConstructor(boolean.class).newInstance(false);
    for (String part : List.of("core", "hdfs", "mapred", "yarn")) {
      configuration.getClass().getMethod("addResource", String.class).invoke(configuration, part + "-default.xml");
    }
    for (Object entry : (Iterable<?>) configuration) {
      Row row = new Row();
      row.key = ((Map.Entry<?, ?>) entry).getKey().toString();
      row.type = "String";
      row.fallback = ((Map.Entry<?, ?>) entry).getValue();
      row.print();
    }
  }
}
