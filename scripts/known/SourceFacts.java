import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreeScanner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Prints the classes, methods and string constants of the Java source in some of Hudi's modules. Hudi's Spark
 * bundle must be on the class path, since that source refers to its constants.
 *
 * <pre>SourceFacts FOLDER</pre>
 */
final class SourceFacts {
  private final Constants constants;

  private SourceFacts(Constants constants) {
    this.constants = constants;
  }

  public static void main(String[] arguments) throws IOException {
    Constants constants = new Constants(Path.of(arguments[0]));
    for (Path file : constants.files) {
      if (file.toString().endsWith(".java")) {
        constants.parse(Files.readString(file));
      }
    }
    new TreeMap<>(constants.classes).values().forEach(new SourceFacts(constants)::print);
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
      boolean isOption = member instanceof VariableTree field && constants.value(field.getInitializer(), type) instanceof Row;
      if (!isOption && !(member instanceof ClassTree)) {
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
