import org.apache.avro.generic.GenericRecord;
import org.apache.hudi.common.model.PartialUpdateAvroPayload;
import org.apache.hudi.common.util.Option;

/** A payload that Hudi knows only by its class name. A null in an update leaves the stored value as it is. */
@SuppressWarnings({"rawtypes", "serial"}) // Hudi finds the constructors by these raw types.
public class KeepStoredValues extends PartialUpdateAvroPayload {
  public KeepStoredValues(GenericRecord record, Comparable orderingValue) {
    super(record, orderingValue);
  }

  public KeepStoredValues(Option<GenericRecord> record) {
    super(record);
  }
}
