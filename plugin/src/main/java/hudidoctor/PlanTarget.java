package hudidoctor;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.Path;

/** Reads from a SQL execution's plan which Hudi tables it works on, for when no write client has said so. */
final class PlanTarget {
  private static final Pattern SQL_WRITE =
      Pattern.compile("(InsertInto|MergeInto|Update|Delete)HoodieTableCommand|CreateHoodieTableAsSelectCommand");
  private static final String CALL = "CallProcedureHoodieCommand";
  private static final int MAX_DEPTH = 8;

  private PlanTarget() {}

  /** Is {@link #of} for an execution that has not ended. */
  static Write ofRunning(long execution, Host host) throws ReflectiveOperationException {
    Class<?> executions = Class.forName("org.apache.spark.sql.execution.SQLExecution");
    return of(executions.getMethod("getQueryExecution", long.class).invoke(null, execution), host);
  }

  /** Returns the write of a QueryExecution, or null. Its config holds only the options that the job gave. */
  static Write of(Object queryExecution, Host host) throws ReflectiveOperationException {
    Object plan = Reflect.get(queryExecution, "logical"); // The later forms are lazy, and would be worked out here.
    String kind = plan == null ? "" : name(plan);
    if (kind.equals("SaveIntoDataSourceCommand")) {
      return ofOptions(Reflect.get(plan, "dataSource"), Reflect.get(plan, "options"), host);
    } else if (kind.equals("WriteToMicroBatchDataSourceV1")) {
      return ofOptions(Reflect.get(plan, "sink"), Reflect.get(plan, "writeOptions"), host);
    } else if (SQL_WRITE.matcher(kind).matches()) {
      return ofCatalog(findTable(((scala.Product) plan).productElement(0), MAX_DEPTH), host);
    }
    return null;
  }

  /** Returns the table of one of Hudi's other commands, such as ALTER TABLE or CALL, or null. */
  static Write ofStatement(Object queryExecution, Host host) throws ReflectiveOperationException {
    Object plan = Reflect.get(queryExecution, "logical");
    if (plan == null || !plan.getClass().getName().contains(".hudi.command.")) {
      return null;
    }
    Object table = findTable(plan, MAX_DEPTH);
    return ofCatalog(table != null ? table : lookUp(queryExecution, plan), host);
  }

  /** Says whether a QueryExecution calls one of Hudi's procedures, which build write clients too. */
  static boolean isCall(Object queryExecution) throws ReflectiveOperationException {
    Object plan = Reflect.get(queryExecution, "logical");
    return plan != null && name(plan).equals(CALL);
  }

  /** Such a command often holds only its table's name. The catalog is asked for it, as it just was by the command. */
  private static Object lookUp(Object queryExecution, Object plan) {
    try {
      Object first = ((scala.Product) plan).productElement(0);
      Object session = Reflect.get(queryExecution, "sparkSession", "sessionState");
      if (name(plan).equals(CALL)) {
        Object arguments = Reflect.get(plan, "args");
        String key = (Boolean) Reflect.get(arguments, "isNamedArgs") ? "table" : "0";
        Integer at = (Integer) ((Map<?, ?>) Reflect.get(arguments, "map")).get(key);
        first = Reflect.call(Reflect.get(session, "sqlParser"), "parseTableIdentifier",
            Reflect.call(Reflect.get(arguments, "internalRow"), "getString", at));
      }
      return Reflect.call(Reflect.get(session, "catalog"), "getTableMetadata", first);
    } catch (ReflectiveOperationException | RuntimeException namesNoTable) {
      return null;
    }
  }

  /** Returns the Hudi tables that a query scans. Their configs hold only the plugin's own settings. */
  static List<Write> ofScans(Object queryExecution, Host host) throws ReflectiveOperationException {
    List<Write> tables = new ArrayList<>();
    for (Object leaf : Reflect.list(Reflect.get(queryExecution, "analyzed", "collectLeaves"))) {
      if (!name(leaf).equals("LogicalRelation")) {
        continue;
      }
      Object relation = Reflect.get(leaf, "relation");
      boolean files = name(relation).equals("HadoopFsRelation");
      Object hudi = files ? Reflect.get(relation, "location") : relation;
      if (hudi.getClass().getName().startsWith("org.apache.hudi.")) {
        Map<String, String> options = Reflect.map(Reflect.get(relation, files ? "options" : "optParams"));
        options.keySet().removeIf(key -> !key.startsWith(Settings.PREFIX));
        tables.add(host.write(Reflect.get(hudi, "metaClient", "getBasePath").toString(), options));
      }
    }
    return tables;
  }

  private static Write ofOptions(Object source, Object scalaOptions, Host host) throws ReflectiveOperationException {
    if (!source.getClass().getName().startsWith("org.apache.hudi.")) {
      return null;
    }
    Map<String, String> options = Reflect.map(scalaOptions);
    return options.containsKey("path") ? host.write(options.get("path"), options) : null;
  }

  private static Write ofCatalog(Object table, Host host) throws ReflectiveOperationException {
    URI location = (URI) Reflect.get(table, "storage", "locationUri");
    if (location == null) {
      return null;
    }
    Map<String, String> options = Reflect.map(Reflect.get(table, "storage", "properties"));
    options.putAll(Reflect.map(Reflect.get(table, "properties")));
    return host.write(new Path(location).toString(), options);
  }

  /** Each of Hudi's commands holds its target first, but at a depth that varies with the command and the release. */
  private static Object findTable(Object node, int depth) throws ReflectiveOperationException {
    if (node == null || name(node).equals("CatalogTable")) {
      return node;
    } else if (name(node).equals("HoodieCatalogTable")) {
      return Reflect.get(node, "table");
    } else if (depth > 0 && node instanceof scala.Product && !(node instanceof scala.collection.Iterable)) {
      scala.Product parts = (scala.Product) node;
      for (int i = 0; i < parts.productArity(); i++) {
        Object table = findTable(parts.productElement(i), depth - 1);
        if (table != null) {
          return table;
        }
      }
    }
    return null;
  }

  /** Class.getSimpleName throws for some Scala classes on Java 8. */
  private static String name(Object node) {
    String name = node.getClass().getName();
    return name.substring(name.lastIndexOf('.') + 1);
  }
}
