import org.apache.hudi.DataSourceWriteOptions._
import org.apache.hudi.config.HoodieWriteConfig.TBL_NAME

val name = "trips"
val common: Map[String, String] = Map[String, String](
  DataSourceWriteOptions.RECORDKEY_FIELD.key() -> "id",
  TABLE_TYPE_OPT_KEY -> MOR_TABLE_TYPE_OPT_VAL, // not "hoodie.x.y" -> "z"
  "hoodie.cleaner.commits.retained" -> 500.toString,
  ("hoodie.index.type", "BLOOM")
)
/* "hoodie.clean.automatic" -> "false",
hoodie.clean.async=true */
df.write.format("hudi").
  options(common).
  option(TBL_NAME.key, name).
  option("hoodie.datasource.write.precombine.field", s"${prefix}_ts").
  save(path)
