import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One option as its owner declares it. The Go program beside this file reads the printed rows. */
final class Row {
  /** Stands for a default that cannot be worked out from source. */
  static final Object UNKNOWN = new Object();

  String owner = "";
  String field = "";
  String key = "";
  String type = "";
  /** Null if there is none. */
  Object fallback;
  Collection<String> choices = new ArrayList<>();
  Collection<String> older = new ArrayList<>();
  String since = "";
  String deprecated = "";
  /** Read only for the unit that it names. */
  String description = "";
  /** What a writer on Spark is built with when the key is not set. Null if that is nothing. */
  Object built;

  void print() {
    String given = fallback == null ? "" : fallback == UNKNOWN ? "?" : "=" + fallback;
    print(Stream.of("option", owner, key, type, given, String.join(",", choices), String.join(",", older), since, deprecated,
        field, description, built == null ? "" : "=" + built));
  }

  static void print(Stream<String> cells) {
    System.out.println(cells.map(Row::escape).collect(Collectors.joining("\t")));
  }

  private static String escape(String text) {
    return text.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n").replace("\r", "\\r");
  }

  /** Returns the names of an enum's constants, or none for another class. */
  static List<String> constants(Class<?> type) {
    return Stream.of(type.getFields()).filter(Field::isEnumConstant).map(Field::getName).collect(Collectors.toList());
  }

  /** Reads a field of any visibility, which may be declared by a superclass. */
  static Object field(Object of, String name) throws ReflectiveOperationException {
    for (Class<?> type = of.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name) && !Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          return field.get(of);
        }
      }
    }
    throw new NoSuchFieldException(name);
  }

  static Object call(Object on, String method) throws ReflectiveOperationException {
    return on.getClass().getMethod(method).invoke(on);
  }

  static List<String> texts(Object iterable) {
    List<String> texts = new ArrayList<>();
    ((Iterable<?>) iterable).forEach(item -> texts.add(item.toString()));
    return texts;
  }
}
