package chunkwise.compat;

import java.util.Map;
import java.util.function.Supplier;

/** Exceptions whose inheritance mirrors chunkwise's dotted error classes. */
@SuppressWarnings("serial")
class Failure extends RuntimeException {
  private static final Map<String, Supplier<Failure>> BY_CLASS =
      Map.of(
          "data", Data::new,
          "data.parse", Parse::new,
          "data.constraint", Constraint::new,
          "data.constraint.unique", Unique::new,
          "transient", Transient::new,
          "transient.deadlock", Deadlock::new,
          "io", Io::new);

  static Failure of(String errorClass) {
    return BY_CLASS.get(errorClass).get();
  }

  static class Data extends Failure {}

  static class Parse extends Data {}

  static class Constraint extends Data {}

  static class Unique extends Constraint {}

  static class Transient extends Failure {}

  static class Deadlock extends Transient {}

  static class Io extends Failure {}
}
