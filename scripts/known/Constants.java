import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/**
 * Works out the constant expressions of source that cannot be compiled here. A name is looked up in that source, and
 * then on the class path. What cannot be worked out is null.
 */
final class Constants {
  /** A class of the source. */
  record Declared(String name, ClassTree tree, CompilationUnitTree unit) {
    List<String> enumConstants() {
      List<String> names = new ArrayList<>();
      for (Tree member : tree.getMembers()) {
        if (member instanceof VariableTree field && field.getType().toString().contentEquals(tree.getSimpleName())) {
          names.add(field.getName().toString());
        }
      }
      return names;
    }
  }

  /** A class that is only named, as one of Flink's or Kafka's is. */
  private record Named(String name) {}

  final Map<String, Declared> classes = new HashMap<>();
  /** The files of Java and Scala. */
  final List<Path> files;
  /** The Java files by the name of their class, until that is first asked for. */
  private final Map<String, Path> unparsed = new HashMap<>();
  private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
  private final JavaFileManager fileManager = compiler.getStandardFileManager(null, null, null);

  Constants(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      files = all.filter(file -> file.toString().matches(".*\\.(java|scala)")).sorted().toList();
    }
    files.forEach(file -> unparsed.put(file.toString().replaceAll(".*/src/main/java/|\\.java$", "").replace('/', '.'), file));
  }

  /** Adds the classes of a file. */
  void parse(String java) throws IOException {
    JavaFileObject file = new SimpleJavaFileObject(URI.create("string:///Source.java"), JavaFileObject.Kind.SOURCE) {
      @Override
      public CharSequence getCharContent(boolean ignoreErrors) {
        return java;
      }
    };
    for (CompilationUnitTree unit : ((JavacTask) compiler.getTask(null, fileManager, null, null, null, List.of(file))).parse()) {
      unit.getTypeDecls().forEach(type -> declare(type, String.valueOf(unit.getPackageName()), unit));
    }
  }

  private void declare(Tree tree, String outer, CompilationUnitTree unit) {
    if (tree instanceof ClassTree type) {
      String name = outer + "." + type.getSimpleName();
      classes.put(name, new Declared(name, type, unit));
      unparsed.remove(name);
      type.getMembers().forEach(member -> declare(member, name, unit));
    }
  }

  Object value(ExpressionTree tree, Declared in) {
    if (tree instanceof LiteralTree literal) {
      return literal.getValue();
    } else if (tree instanceof ParenthesizedTree inner) {
      return value(inner.getExpression(), in);
    } else if (tree instanceof BinaryTree binary) {
      return binary(binary.getKind(), value(binary.getLeftOperand(), in), value(binary.getRightOperand(), in));
    } else if (tree instanceof IdentifierTree identifier) {
      return identifier(identifier.getName().toString(), in);
    } else if (tree instanceof MemberSelectTree select) {
      return member(value(select.getExpression(), in), select.getIdentifier().toString());
    } else if (tree instanceof MethodInvocationTree call) {
      return call(call, in);
    }
    return null;
  }

  private static Object binary(Tree.Kind kind, Object left, Object right) {
    if (left instanceof Number a && right instanceof Number b && !(a instanceof Double) && !(b instanceof Double)) {
      return kind == Tree.Kind.MULTIPLY ? (Object) (a.longValue() * b.longValue()) : null;
    }
    return kind == Tree.Kind.PLUS && left != null && right != null ? left.toString() + right : null;
  }

  private Object identifier(String name, Declared in) {
    List<Object> found = new ArrayList<>();
    found.add(member(in, name));
    for (ImportTree imported : in.unit().getImports()) {
      String path = imported.getQualifiedIdentifier().toString();
      if (path.endsWith("." + name)) {
        String owner = path.substring(0, path.lastIndexOf('.'));
        found.add(imported.isStatic() ? member(type(owner), name) : type(path));
        found.add(imported.isStatic() ? null : new Named(path));
      }
    }
    found.add(type(in.unit().getPackageName() + "." + name));
    found.add(type("java.lang." + name));
    return found.stream().filter(value -> value != null).findFirst().orElse(null);
  }

  /** Returns a class by its dotted name, which may be that of a nested one. */
  private Object type(String name) {
    try {
      if (unparsed.containsKey(name)) {
        parse(Files.readString(unparsed.remove(name)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (classes.containsKey(name)) {
      return classes.get(name);
    }
    try {
      return Class.forName(name);
    } catch (ClassNotFoundException | LinkageError e) {
      int dot = name.lastIndexOf('.');
      Object outer = dot > 0 ? type(name.substring(0, dot)) : null;
      if (outer instanceof Declared) {
        return classes.get(name);
      }
      return outer instanceof Class<?> loaded ? type(loaded.getName() + "$" + name.substring(dot + 1)) : null;
    }
  }

  private Object member(Object of, String name) {
    if (name.equals("class")) {
      return of;
    } else if (of instanceof Declared declared) {
      for (Tree member : declared.tree().getMembers()) {
        if (member instanceof VariableTree field && field.getName().contentEquals(name)) {
          return declared.tree().getKind() == Tree.Kind.ENUM ? name : value(field.getInitializer(), declared);
        }
      }
      return classes.get(declared.name() + "." + name);
    } else if (of instanceof Class<?> type) {
      try {
        Field field = type.getField(name);
        return field.get(null);
      } catch (ReflectiveOperationException | LinkageError e) {
        return type(type.getName() + "$" + name);
      }
    }
    return null;
  }

  private Object call(MethodInvocationTree call, Declared in) {
    Row option = option(call, in);
    if (option != null || !(call.getMethodSelect() instanceof MemberSelectTree select)) {
      return option;
    }
    String method = select.getIdentifier().toString();
    Object on = value(select.getExpression(), in);
    if (method.equals("valueOf") && on == String.class || method.equals("toString") && call.getArguments().size() == 1) {
      Object argument = value(call.getArguments().get(0), in);
      return argument == null ? null : argument.toString();
    } else if (on == null || !call.getArguments().isEmpty()) {
      return null;
    } else if (on instanceof Row row) {
      return method.equals("key") ? row.key : row.fallback;
    } else if (on instanceof Declared declared) {
      return method.matches("get(Canonical)?Name") ? declared.name() : null;
    } else if (on instanceof Named named) {
      return method.equals("getName") ? named.name() : null;
    } else if (on instanceof String && method.equals("name")) {
      return on;
    }
    try {
      return Row.call(on, method);
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }

  /** Reads the builder of a ConfigProperty or of Flink's ConfigOption, which starts with key(...). */
  private Row option(MethodInvocationTree call, Declared in) {
    ExpressionTree callee = call.getMethodSelect();
    String method = callee instanceof MemberSelectTree select ? select.getIdentifier().toString() : callee.toString();
    Row row = null;
    if (method.equals("key") && call.getArguments().size() == 1) {
      row = new Row();
    } else if (callee instanceof MemberSelectTree select && select.getExpression() instanceof MethodInvocationTree earlier) {
      row = option(earlier, in);
    }
    if (row == null) {
      return null;
    } else if (method.matches("withD(escription|ocumentation)")) {
      row.description = call.getArguments().toString();
    }
    List<Object> values = new ArrayList<>();
    call.getArguments().forEach(argument -> values.add(value(argument, in)));
    List<String> texts = values.stream().filter(value -> value != null).map(Object::toString).toList();
    switch (method) {
      case "key" -> row.key = String.join("", texts);
      case "defaultValue" -> row.fallback = values.get(0) == null ? Row.UNKNOWN : values.get(0);
      case "withAlternatives", "withFallbackKeys", "withDeprecatedKeys" -> row.older.addAll(texts);
      case "sinceVersion" -> row.since = String.join("", texts);
      case "deprecatedAfter" -> row.deprecated = String.join("", texts);
      case "withValidValues" -> row.choices = texts.size() == values.size() ? texts : row.choices;
      case "withDocumentation", "enumType" -> row.choices = row.choices.isEmpty() ? enumConstants(values.get(0)) : row.choices;
      case "asList" -> row.type = "List";
      default -> row.type = method.endsWith("Type") ? method.substring(0, method.length() - "Type".length()) : row.type;
    }
    return row;
  }

  private static List<String> enumConstants(Object type) {
    if (type instanceof Declared declared) {
      return declared.enumConstants();
    }
    return type instanceof Class<?> loaded ? Row.constants(loaded) : List.of();
  }
}
