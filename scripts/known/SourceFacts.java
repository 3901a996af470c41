import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ParameterizedTypeTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreeScanner;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;

/**
 * Prints the options, classes, methods and string constants of the Java source in some of Hudi's modules. Hudi's Spark
 * bundle must be on the class path, since that source refers to its constants.
 *
 * <pre>SourceFacts FOLDER...</pre>
 */
final class SourceFacts {
  private final Constants constants = new Constants();

  private SourceFacts() {}

  public static void main(String[] folders) throws IOException {
    List<Path> files = new ArrayList<>();
    for (String folder : folders) {
      try (Stream<Path> all = Files.walk(Path.of(folder))) {
        all.filter(file -> file.toString().matches(".*/src/main/.*\\.java")).sorted().forEach(files::add);
      }
    }
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    var sources = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8).getJavaFileObjectsFromPaths(files);
    SourceFacts facts = new SourceFacts();
    for (CompilationUnitTree unit : ((JavacTask) compiler.getTask(null, null, null, null, null, sources)).parse()) {
      unit.getTypeDecls().forEach(type -> facts.declare(type, String.valueOf(unit.getPackageName()), unit));
    }
    new TreeMap<>(facts.constants.classes).values().forEach(facts::print);
  }

  private void declare(Tree tree, String outer, CompilationUnitTree unit) {
    if (tree instanceof ClassTree type) {
      String name = outer + "." + type.getSimpleName();
      constants.classes.put(name, new Constants.Declared(name, type, unit));
      type.getMembers().forEach(member -> declare(member, name, unit));
    }
  }

  private void print(Constants.Declared type) {
    String inPackage = type.unit().getPackageName() + ".";
    Row.print(Stream.of("class", inPackage + type.name().substring(inPackage.length()).replace('.', '$')));
    if (type.tree().getKind() == Tree.Kind.ENUM) {
      type.enumConstants().forEach(name -> Row.print(Stream.of("enum", name)));
    }
    for (Tree member : type.tree().getMembers()) {
      if (member instanceof MethodTree method) {
        Row.print(Stream.of("method", method.getName().toString()));
      }
      if (member instanceof VariableTree field && constants.value(field.getInitializer(), type) instanceof Row row) {
        row.owner = type.name();
        if (row.type.isEmpty() && field.getType() instanceof ParameterizedTypeTree generic) {
          row.type = generic.getTypeArguments().get(0).toString();
        }
        row.print();
      } else if (!(member instanceof ClassTree)) {
        printTexts(member, type);
      }
    }
  }

  /** Prints a member's string constants in order, joined as the compiler would join them. */
  private void printTexts(Tree member, Constants.Declared in) {
    List<String> texts = new ArrayList<>(List.of("texts"));
    member.accept(new TreeScanner<Void, Void>() {
      @Override
      public Void visitBinary(BinaryTree sum, Void none) {
        if (sum.getKind() == Tree.Kind.PLUS && constants.value(sum, in) instanceof String text) {
          texts.add(text);
          return null;
        }
        return super.visitBinary(sum, none);
      }

      @Override
      public Void visitLiteral(LiteralTree literal, Void none) {
        if (literal.getValue() instanceof String text) {
          texts.add(text);
        }
        return null;
      }
    }, null);
    if (texts.size() > 1) {
      Row.print(texts.stream());
    }
  }
}
