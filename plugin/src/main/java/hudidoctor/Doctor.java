package hudidoctor;

/** The plugin's state in one JVM. Hudi builds a new callback for each write, so they all find it here. */
final class Doctor {
  /** Hadoop interrupts its shutdown hooks after 30 s, and Spark needs some of that. */
  private static final long SHUTDOWN_MILLIS = 20_000;

  private static volatile Doctor ofSpark;
  private static Doctor plain;

  final Host host;
  private final Binary binary = new Binary();
  private final Worker worker;

  Doctor(Host host) {
    this.host = host;
    this.worker = new Worker(new Handover(host, binary));
  }

  /** Returns the instance of the running Spark application, or null. */
  static Doctor ofSpark() {
    return ofSpark;
  }

  static void setOfSpark(Doctor doctor) {
    ofSpark = doctor;
  }

  /** Returns the instance of the Spark application, or else one that lasts until the JVM exits. */
  static synchronized Doctor current() {
    Doctor doctor = ofSpark;
    if (doctor == null && plain == null) {
      plain = new Doctor(new PlainHost());
      Runtime.getRuntime().addShutdownHook(new Thread(plain::close, "hudi-doctor-shutdown"));
    }
    return doctor != null ? doctor : plain;
  }

  /** Returns at once. */
  void submit(Event event) {
    if (event.write.settings.reports(event.trigger())) {
      worker.submit(event);
    }
  }

  void close() {
    Log.guard("finish its reports", () -> worker.close(SHUTDOWN_MILLIS));
    Log.guard("remove its binary", binary::close);
  }
}
